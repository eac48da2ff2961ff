import { createHash } from 'node:crypto';
import { eventually, followHint, startLedger, TEST_ADMIN_KEY } from '@turnyard/testing';
import * as fc from 'fast-check';
import { ENGINES, refusal, replyOf, startReplicas } from './replicas.fixture';

const PNG = { mediaType: 'image/png', data: Buffer.from('iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ', 'base64') };
const bodyOf = (prompt) => JSON.parse(prompt.body.toString());
const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

describe.each(ENGINES)('turns on %s', (engine) => {
  let stack, api;
  const usageOf = async (session) => (await api.spend.listUsage({ session })).usages;

  beforeAll(async () => {
    stack = await startReplicas(engine, 2);
    api = stack.as();
  });

  it("takes an existing agent's own system prompt, tools, images and parameters", async () => {
    const session = await api.create({
      system: 'Be {brief}.',
      messages: [{ text: 'What is \0 this?', images: [PNG] }],
      parametersJson: '{"temperature":0.5}',
      maxOutputTokens: 77,
    });
    const prompt = await api.render(session, 0, { parametersJson: '{"tool_choice":{"type":"any"}}' });
    expect(bodyOf(prompt)).toMatchObject({
      system: [{ text: 'Be {brief}.' }],
      tools: [{ name: 'look' }],
      messages: [{ content: [{ source: { data: PNG.data.toString('base64') } }, { text: 'What is \0 this?' }] }],
      temperature: 0.5,
      tool_choice: { type: 'any' },
      max_tokens: 77,
    });
    expect(prompt.sha256).toBe(createHash('sha256').update(prompt.body).digest('hex'));
    const reply = await api.record(prompt, 'A dot.');
    expect(reply).toMatchObject({ text: 'A dot.', continues: false, usage: { costUsd: '0.0045' } });
    await followHint('NOTHING_TO_ANSWER', api.render(session), async () => {
      await api.sessions.appendMessages({ session, messages: [{ text: 'Go on.' }] });
      return api.render(session);
    });
  });

  it('gives every replica the same bytes and one reservation for a turn', async () => {
    const session = await api.create();
    const all = await Promise.all(
      [0, 1, 0, 1].map((replica) => api.render(session, replica, { parametersJson: `{"top_k":${replica + 1}}` })),
    );
    await api.sessions.appendMessages({ session, messages: [{ text: 'Late.' }] });
    for (const each of [...all, await api.render(session, 1)]) expect(each).toEqual(all[0]);
    expect(await usageOf(session)).toMatchObject([{ turn: 1, reservation: all[0].reservation }]);
    await followHint('WRONG_TURN', api.render(session, 0, { turn: 2 }), async () =>
      api.record(await api.render(session), 'Yes.'),
    );
  });

  it('keeps the exact bytes of every turn, through masking, cuts and changes of replica', async () => {
    const session = await api.create({ capTokens: 4000, keepResults: 2 });
    const prompts = [];
    for (let turn = 0; turn < 25; turn++)
      prompts.push(await api.turn(session, `é${turn} `.repeat(150), turn % 3 ? 0 : 1));
    expect(prompts.some(({ rewrite }) => rewrite)).toBe(true);
    for (const prompt of prompts) expect(await api.prompts.getPrompt({ session, turn: prompt.turn })).toEqual(prompt);
    expect(await api.render(session, 1, { turn: 3 })).toEqual(prompts[2]);
    const last = await followHint('PROMPT_NOT_FOUND', api.prompts.getPrompt({ session, turn: 26 }), () =>
      api.prompts.getPrompt({ session }),
    );
    expect(last).toEqual(prompts.at(-1));
  });

  it('never parts a call from its result, in whatever order things arrive', async () => {
    const session = await api.create();
    const prompt = await api.render(session);
    const say = () => api.sessions.appendMessages({ session, messages: [{ text: 'Also this.' }], requestId: 'once' });
    await say();
    const { ownCalls } = await api.record(prompt, ['a', 'b']);
    await api.sessions.appendMessages({ session, results: [{ callId: 'b', text: 'second', images: [PNG] }] });
    const next = await followHint('RESULTS_MISSING', api.render(session), async ({ message }) => {
      expect(message).toMatch(/1\.1 \(look\)\.$/);
      expect((await api.sessions.getReply({ session })).ownCalls).toEqual([ownCalls[0]]);
      await api.sessions.appendMessages({ session, results: [{ callId: ownCalls[0].id, text: 'first' }] });
      await say();
      return api.render(session);
    });
    expect(bodyOf(next).messages.at(-1).content).toMatchObject([
      { tool_use_id: 'a' },
      { tool_use_id: 'b' },
      { text: 'Also this.' },
    ]);
  });

  it('adds nothing of a request that has one bad part', async () => {
    const session = await api.create();
    for (const bad of [
      { results: [{ callId: 'nobody', text: 'x' }] },
      { messages: [{ text: 'Fine.' }, { text: ' ' }] },
      { messages: [{ images: [{ ...PNG, mediaType: 'image/jpeg' }] }] },
    ])
      await expect(
        api.sessions.appendMessages({ session, messages: [{ text: 'Fine.' }], ...bad }),
      ).rejects.toMatchObject(refusal('INVALID_ARGUMENT'));
    expect((await api.sessions.listEntries({ session })).entries).toHaveLength(1);
  });

  it('counts a repeated reply once, and refuses a second answer to a turn', async () => {
    const session = await api.create();
    const prompt = await api.render(session);
    const [first, again] = await Promise.all([api.record(prompt, 'Yes.'), api.record(prompt, 'Yes.')]);
    expect(again.usage.costUsd).toBe(first.usage.costUsd);
    expect(await usageOf(session)).toHaveLength(1);
    await expect(api.record(prompt, 'No.')).rejects.toMatchObject(refusal('WRONG_TURN', /another reply/));
    await expect(api.sessions.failTurn(prompt)).rejects.toMatchObject(refusal('WRONG_TURN', /has a reply/));
    await expect(api.record({ session, turn: 2 }, 'No.')).rejects.toMatchObject(
      refusal('WRONG_TURN', /not been rendered/),
    );
  });

  it('settles a failed turn by what is known of it, and goes on with the same request', async () => {
    const session = await api.create();
    const first = await api.render(session);
    await api.sessions.failTurn(first);
    await expect(api.render(session, 0, { turn: 1 })).rejects.toMatchObject(refusal('WRONG_TURN', /has failed/));
    const broken = events(
      { type: 'message_start', message: { ...JSON.parse(replyOf([])), stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Hal' } },
    );
    const ended = broken + events({ type: 'message_delta', delta: { stop_reason: 'end_turn' } });
    const second = { ...(await api.render(session)), replyJson: broken };
    const third = await followHint('INVALID_REPLY', api.sessions.recordReply(second), async ({ remediationHint }) => {
      expect(remediationHint).toMatch(/FailTurn.*render again/);
      await api.sessions.failTurn(second);
      return api.render(session, 1);
    });
    await api.sessions.failTurn({ ...third, replyJson: '<html>', mayBeBilled: true });
    expect(await usageOf(session)).toMatchObject([
      { turn: 2, state: 'USAGE_STATE_UNREPORTED' },
      { turn: 3, state: 'USAGE_STATE_UNREPORTED' },
    ]);
    expect(await api.render(session)).toMatchObject({ turn: 4, sha256: first.sha256 });
    for (let repeat = 0; repeat < 2; repeat++) await api.sessions.failTurn({ session, turn: 3, replyJson: ended });
    expect((await usageOf(session)).filter(({ turn }) => turn === 3)).toMatchObject([{ state: 'USAGE_STATE_BROKEN' }]);
    expect(await api.sessions.getSession({ session })).toMatchObject({ awaitsReply: true });
  });

  it("does not let one session's bad call fail those that share its transaction", async () => {
    const prompts = await Promise.all(Array.from({ length: 6 }, async () => api.render(await api.create())));
    const outcomes = await Promise.allSettled(
      prompts.map((prompt, index) => api.record(index === 2 ? { ...prompt, session: 'a\0' } : prompt, 'Done.')),
    );
    expect(outcomes.map(({ status }) => status === 'fulfilled')).toEqual([true, true, false, true, true, true]);
  });

  it('warns once near a budget, at the end of the prompt, then refuses and says so to operators', async () => {
    const session = await api.create({ budgetTokens: 100_000, maxOutputTokens: 100 });
    async function spend(output_tokens) {
      const prompt = await api.render(session);
      await api.record(prompt, ['a'], { input_tokens: prompt.tokens, output_tokens });
      await api.sessions.appendMessages({ session, results: [{ callId: 'a', text: 'ok' }] });
      return prompt;
    }
    await spend(85_000);
    expect(
      bodyOf(await spend(1))
        .messages.at(-1)
        .content.at(-1).text,
    ).toMatch(/budget/);
    await spend(15_000);
    expect((await api.sessions.listEntries({ session })).entries.filter(({ notice }) => notice)).toHaveLength(1);
    for (const replica of [0, 1])
      await expect(api.render(session, replica)).rejects.toMatchObject(refusal('BUDGET_EXCEEDED'));
    expect((await api.prompts.listRefusals({})).refusals[0]).toMatchObject({ session, count: 2 });
    expect(await stack.metrics()).toContain('turnyard_prompt_refusals_total{error_code="BUDGET_EXCEEDED"} 1');
    expect(await api.sessions.getSession({ session })).toMatchObject({ turn: 3, awaitsReply: false });
  });

  it.each([false, true])('reserves anew for a turn that an admin has resolved (charged: %s)', async (charge) => {
    const session = await api.create();
    const first = await api.render(session);
    await api.budgets.resolveReservation({ session, turn: 1, charge });
    await api.budgets.setBudget({ session, limitTokens: 1 });
    await expect(api.render(session)).rejects.toMatchObject(refusal('BUDGET_EXCEEDED'));
    await api.budgets.deleteBudget({ session });
    const again = await api.render(session, 1);
    expect(again).toMatchObject({ turn: 2, sha256: first.sha256 });
    expect((await api.record(again, 'Yes.')).usage).toMatchObject({ state: 'USAGE_STATE_RECORDED', costUsd: '0.0045' });
  });

  it("reserves at fast mode's price for a turn that asks for it", async () => {
    const reserved = async (speed) => {
      const session = await api.create({ model: 'claude-opus-5-5' });
      return Number((await api.render(session, 0, { parametersJson: JSON.stringify({ speed }) })).reservation.costUsd);
    };
    expect((await reserved('fast')) / (await reserved('standard'))).toBeCloseTo(2);
  });

  it('renders nothing once stopped, but still takes the cost of a reply that was on its way', async () => {
    const session = await api.create();
    const prompt = await api.render(session);
    await api.sessions.endSession({ session, state: 'SESSION_STATE_STOPPED' });
    await expect(api.render(session)).rejects.toMatchObject(refusal('SESSION_ENDED', /stopped/));
    expect((await api.record(prompt, 'Late.')).usage.costUsd).toBe('0.0045');
    expect(await api.sessions.endSession({ session })).toMatchObject({ state: 'SESSION_STATE_STOPPED' });
  });

  it('makes one session of a repeated request, and names what is wrong with a bad one', async () => {
    await Promise.all([api.create({ session: 'mine' }), api.create({ session: 'mine' })]);
    expect((await api.sessions.listEntries({ session: 'mine' })).entries).toHaveLength(1);
    await followHint('SESSION_EXISTS', api.create({ session: 'mine', system: 'Other.' }), () =>
      api.create({ system: 'Other.' }),
    );
    for (const [request, code, message] of [
      [{ session: '../x' }, 'INVALID_ARGUMENT', /id/],
      [{ model: '' }, 'INVALID_ARGUMENT', /plan or a model/],
      [{ model: '', plan: 'none' }, 'PLAN_NOT_FOUND'],
      [{ workspace: 'none' }, 'WORKSPACE_NOT_FOUND'],
      [{ tools: ['handof'] }, 'INVALID_ARGUMENT', /Did you mean handoff/],
      [{ tools: ['note'] }, 'INVALID_ARGUMENT', /needs a plan/],
      [{ parametersJson: '[]' }, 'INVALID_ARGUMENT', /parameters_json/],
      [{ model: 'home-made', budgetUsd: '1' }, 'MODEL_UNPRICED'],
    ])
      await expect(api.create(request)).rejects.toMatchObject(refusal(code, message));
  });

  it('pages a transcript, and loads one that is larger than a page on a cold replica', async () => {
    const session = await api.create({ capTokens: 4000 });
    for (let turn = 0; turn < 3; turn++) await api.turn(session, 'ok');
    const image = { ...PNG, data: Buffer.concat([PNG.data, Buffer.alloc(9 << 20)]) };
    await api.sessions.appendMessages({ session, messages: [{ images: [image] }, { text: 'The last.' }] });
    const first = await api.sessions.listEntries({ session, skip: 6 });
    expect(first.entries).toHaveLength(2);
    expect(await api.sessions.listEntries({ session, pageToken: first.nextPageToken })).toMatchObject({
      entries: [{ user: { text: 'The last.' } }],
      nextPageToken: '',
    });
    expect((await api.render(session, 1)).body.includes('The last.')).toBe(true);
  });

  if (engine !== 'PostgreSQL') return;
  const keyOf = `(select key from sessions where tenant = 'default' and session = $1)`;

  it('stores no more for turn 60 than for turn 10, in segments or in their list', async () => {
    const session = await api.create({ keepResults: 1000 });
    for (let turn = 10; turn < 70; turn++) await api.turn(session, `${turn} `.repeat(100), turn % 2);
    const { rows } = await stack.database.query(
      `select array(select length(record) from prompts where session_key = ${keyOf} order by turn) as lists,
        (select sum(length(text))::int from segments where session_key = ${keyOf}) as texts`,
      [session],
    );
    expect(rows[0].lists[59]).toBeLessThan(rows[0].lists[9] * 1.2);
    expect(rows[0].texts).toBeLessThan((await api.prompts.getPrompt({ session })).body.length * 1.2);
  });

  it('gives back the bytes of every turn of any session, whichever replicas rendered them', async () => {
    const text = fc
      .tuple(fc.oneof(fc.constantFrom('same ', '\0', '"\\'), fc.string({ unit: 'binary' })), fc.nat(200))
      .map(([unit, times]) => unit.repeat(times));
    const turns = fc.array(fc.tuple(text, fc.nat(1)), { minLength: 8, maxLength: 14 });
    const rewrites = new Set();
    const property = fc.property(fc.integer({ min: 3000, max: 20_000 }), turns, async (capBytes, steps) => {
      const session = await api.create({ capBytes, keepResults: 1 });
      const sent = [];
      for (const [result, replica] of steps) sent.push(await api.turn(session, result, replica));
      for (const prompt of sent) {
        rewrites.add(prompt.rewrite);
        expect(await api.prompts.getPrompt({ session, turn: prompt.turn })).toEqual(prompt);
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 6, endOnFailure: true });
    expect(rewrites).toEqual(new Set(['', 'masked', 'cap']));
  });

  it('goes on whole after its old prompts are pruned under a warm replica', async () => {
    const session = await api.create();
    for (const text of ['one', 'two']) await api.turn(session, text);
    await stack.database.query(`update prompts set created_at = '2020-01-01' where session_key = ${keyOf}`, [session]);
    await startLedger(stack.postgres.url, { TURNYARD_PROMPT_RETENTION_DAYS: '1' });
    await eventually(() =>
      expect(api.prompts.getPrompt({ session })).rejects.toMatchObject(refusal('PROMPT_NOT_FOUND', /pruned/)),
    );
    for (const replica of [0, 1])
      expect(await api.turn(session, 'more', replica)).toEqual(await api.prompts.getPrompt({ session }));
  });

  it('notices a stored segment that has changed, until it is restored', async () => {
    const session = await api.create();
    const prompt = await api.render(session);
    await stack.database.query('create table backup as table segments');
    await stack.database.query(`update segments set text = text || ' ' where session_key = ${keyOf}`, [session]);
    const restored = await followHint('PROMPT_CORRUPT', api.prompts.getPrompt({ session }), async () => {
      await stack.database.query('delete from segments; insert into segments table backup; drop table backup');
      return api.prompts.getPrompt({ session });
    });
    expect(restored).toEqual(prompt);
  });

  it('shares nothing between tenants that use the same id and text', async () => {
    await api.tenants.createTenant({ tenant: { name: 'other' } });
    const other = stack.as(`@other:${TEST_ADMIN_KEY}`);
    const session = await api.create({ session: 'twin' });
    await api.turn(session, 'secret');
    await expect(other.render(session)).rejects.toMatchObject(refusal('SESSION_NOT_FOUND'));
    await other.create({ session });
    expect((await other.render(session)).sha256).toBe((await api.prompts.getPrompt({ session })).sha256);
    const { rows } = await stack.database.query(
      `select count(*)::int from segments g join sessions s on key = session_key where session = 'twin' group by g.tenant`,
    );
    expect(rows).toEqual([rows[0], rows[0]]);
    await followHint('SESSION_NOT_FOUND', other.render('mine'), async () => {
      const { sessions } = await other.sessions.listSessions({});
      expect(sessions).toHaveLength(1);
      return other.render(sessions[0].id);
    });
  });

  it('drops what it holds of a session when the database comes back without it', async () => {
    const session = await api.create({ messages: [{ text: 'Lost.' }] });
    await api.turn(session, 'ok');
    for (const table of ['sessions', 'usage'])
      await stack.database.query(`update ${table} set session = 'gone' where session = $1`, [session]);
    await stack.postgres.kill('SIGINT');
    await stack.postgres.restart();
    await eventually(() => api.create({ session }));
    const prompt = await api.render(session);
    expect(bodyOf(prompt).messages).toMatchObject([{ content: [{ text: 'Begin.' }] }]);
    expect(await api.prompts.getPrompt({ session })).toEqual(prompt);
  });
});
