import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { decimal, usd } from '@turnyard/pricing';
import { pages } from '@turnyard/sdk';
import { followHint, scratch, startServer } from '@turnyard/testing';
import { parse } from 'csv-parse/sync';
import { createLedger } from '../ledger';
import { MODEL, pricesFile, replyOf, sessionOn, takeTurn } from './replies.fixture';

let server, turnyard, spend, budgets;

beforeAll(async () => {
  server = await startServer({ env: { TURNYARD_PRICES_FILE: pricesFile() } });
  ({ turnyard } = server);
  ({ spend, budgets } = turnyard);
});

const record = async (usage, more = {}, client = turnyard) =>
  (await client.spend.recordUsage({ reply: JSON.stringify(replyOf(usage)), ...more })).usage;
const totalOf = async (filter) => (await spend.spend(filter)).total;
const budgetOf = async (session) => (await budgets.listBudgets({ session })).budgets[0];
const refused = (code, text = '') => ({ code, message: expect.stringContaining(text) });

describe('usage without a rendered prompt', () => {
  it('keeps the raw usage and the price, and counts a repeat once', async () => {
    const reply = replyOf({ input: 10, read: 1000 });
    const request = { reply: JSON.stringify(reply), session: 'own' };
    const answers = await Promise.all(Array.from({ length: 5 }, () => spend.recordUsage(request)));
    const { usages } = await spend.listUsage({ session: 'own' });
    expect(answers.map(({ usage }) => usage)).toEqual(answers.map(() => usages[0]));
    expect(usages).toMatchObject([
      {
        costUsd: '0.00033',
        tokens: { total: 1010 },
        prices: [{ source: 'override', rates: { cache_read_mtok: '0.3' } }],
      },
    ]);
    expect(JSON.parse(usages[0].rawUsageJson)).toEqual(reply.usage);
    expect(await totalOf({ session: 'own' })).toMatchObject({ turns: 1, costUsd: '0.00033' });
    expect(await server.metrics()).toMatch(/^turnyard_turns_total\{.*"claude-test"\} 1$/m);
  });

  it("counts a reply once that was also recorded as a session's turn", async () => {
    const session = await sessionOn(turnyard);
    const reply = replyOf({ input: 10 });
    const { usage } = await session.record(await session.render(), reply);
    expect(await record({}, { reply: JSON.stringify(reply), session: session.id })).toEqual(usage);
    await record({ input: 1 }, { session: session.id });
    expect(await totalOf({ session: session.id })).toMatchObject({ turns: 2, tokens: { total: 11 } });
  });

  it('adds up exactly where floats would not', async () => {
    await Promise.all(Array.from({ length: 30 }, () => record({ read: 1 }, { plan: 'tiny' })));
    expect((await totalOf({ plan: 'tiny' })).costUsd).toBe('0.000009');
  });

  it('shows an unknown model as unpriced', async () => {
    expect((await record({ input: 5, model: 'home-made' })).costUsd).toBeUndefined();
    const total = await totalOf({ model: 'home-made' });
    expect([total.costUsd, total.unpricedTurns, total.tokens.total]).toEqual([undefined, 1, 5]);
    expect((await server.cli(['spend', '--model', 'home-made'])).stdout).toMatch(/^home-made[^$\n]*1 unpriced$/m);
  });

  it('refuses other counts for the same request', async () => {
    await record({ input: 1 }, { requestId: 'once' });
    await followHint('USAGE_CONFLICT', record({ input: 2 }, { requestId: 'once' }), () =>
      record({ input: 2 }, { requestId: 'twice' }),
    );
  });

  it('refuses a stream that lacks its usage, and takes all of its events', async () => {
    const chunk = { id: 'chatcmpl-1', object: 'chat.completion.chunk', model: 'gpt-4o', choices: [] };
    const events = [chunk, { ...chunk, usage: { prompt_tokens: 5, completion_tokens: 2 } }];
    const send = (some) => record({}, { reply: JSON.stringify(some) });
    const { tokens } = await followHint('USAGE_MISSING', send(events.slice(0, 1)), () => send(events));
    expect(tokens.total).toBe(7);
  });

  const bedrock = JSON.stringify({ usage: { inputTokens: 1, outputTokens: 1 } });
  it.each([
    [{ reply: '{"choices":[]}' }, refused('USAGE_MISSING')],
    [{ reply: bedrock, model: MODEL }, refused('INVALID_ARGUMENT', 'request_id')],
    [{ reply: bedrock, requestId: 'r' }, refused('INVALID_ARGUMENT', 'no model')],
    [{ turn: 1 }, refused('INVALID_ARGUMENT', 'session')],
    [{ labels: { a: '\0' } }, refused('INVALID_ARGUMENT', 'NUL')],
    [{ labels: { a: 'x'.repeat(limits.spendNameBytes + 1) } }, refused('LIMIT_EXCEEDED')],
  ])('names what is wrong with %j', (request, error) => expect(record({}, request)).rejects.toMatchObject(error));

  it.each(['utf8', 'utf16le'])('is recorded from a file of events in %s by the CLI', async (encoding) => {
    const events = [
      { message: replyOf({ input: 1000 }) },
      { usage: { output_tokens: 7 } },
      { usage: { output_tokens: 12 } },
    ];
    const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
    const input = Buffer.from(`\uFEFF${text}`, encoding);
    const { stdout } = await server.cli(['spend', 'record', '-', '--label', 'team=a'], { input });
    expect(stdout).toBe('Recorded 1,012 tokens of claude-test: $0.003180\n');
  });

  it('refuses a prices file with a misspelt rate, before it opens the database', async () => {
    const file = join(scratch(), 'prices.json');
    writeFileSync(file, '[{"model": "m", "input_mtok": 1, "output_mtok": 1, "cache_mtok": 1}]');
    const dataDir = scratch();
    await expect(createLedger({}, { pricesFile: file, dataDir })).rejects.toThrow('cache_mtok');
    expect(readdirSync(dataDir)).toEqual([]);
  });
});

describe('a report', () => {
  it('is the same in pages, and refuses a page of another', async () => {
    for (const turn of [1, 2, 10])
      for (const session of ['a', 'B']) await record({ output: turn }, { session, turn, plan: 'paged' });
    const request = { plan: 'paged', groupBy: ['turn', 'day'] };
    const whole = await spend.spend(request);
    expect(whole.rows.map(({ keys }) => keys.slice(0, 2).join())).toEqual(['B,1', 'B,2', 'B,10', 'a,1', 'a,2', 'a,10']);
    const parts = [];
    for await (const page of pages(spend.spend, { ...request, pageSize: 4 })) parts.push(page);
    expect([parts.flatMap(({ rows }) => rows), parts[0].total]).toEqual([whole.rows, whole.total]);
    await expect(
      spend.spend({ groupBy: ['turn', 'plan'].reverse(), pageToken: parts[0].nextPageToken }),
    ).rejects.toMatchObject(refused('INVALID_ARGUMENT', 'page_token'));
  });

  it.each([
    [{ groupBy: ['modle'] }, 'modle'],
    [{ firstDay: '2026-02-30' }, '2026-02-30'],
    [{ firstDay: '2026-02-02', lastDay: '2026-02-01' }, 'after'],
  ])('refuses %j', (request, text) =>
    expect(spend.spend(request)).rejects.toMatchObject(refused('INVALID_ARGUMENT', text)),
  );

  it("keeps a client's text from becoming a formula in CSV", async () => {
    const values = ['\t=1', ' =1', '+1', '-1', '=HYPERLINK("x")', '@A1', 'a;=1', 'two\nlines, "quoted"'];
    for (const value of values) await record({ written: 1000 }, { plan: 'csv', labels: { "who'": value } });
    const { stdout } = await server.cli(['spend', '--plan', 'csv', '--by', "label:who'", '--csv']);
    const rows = parse(stdout, { columns: true, delimiter: [',', ';'] });
    expect(rows.map((row) => [row["label:who'"], row.cost_usd])).toEqual(
      values.map((value, index) => [index < 6 ? `'${value}` : value, '0.00375']),
    );
  });

  it("says what each section and tool cost over all turns, and what the cache's misses cost", async () => {
    const ownTools = [{ name: 'lookup', description: 'Looks up.', run: () => 'A long answer. '.repeat(500) }];
    const session = await sessionOn(turnyard, { system: 'Be brief.', ownTools });
    await takeTurn(session, { written: 100, output: 10, call: { name: 'lookup' } });
    const warm = await takeTurn(session, { read: 100, written: 2000, output: 10 });
    const cold = await takeTurn(session, { written: 2110, output: 10 });
    expect(warm.usage.cacheMissUsd).toBe('0');
    expect(Number(cold.usage.cacheMissUsd)).toBeCloseTo(2100 * 3.45e-6, 3);

    const by = (group) => spend.spend({ session: session.id, groupBy: [group] });
    const [turns, sections, tools] = await Promise.all(['turn', 'section', 'tool'].map(by));
    expect(turns.rows.map(({ costUsd }) => costUsd)).toEqual(['0.000525', '0.00768', '0.0080625']);
    expect(sections.total.costUsd).toBe(decimal(usd(turns.total.costUsd) - usd('0.00045')));
    expect(tools.rows).toMatchObject([{ keys: ['lookup'], turns: 2 }]);
    expect(tools.total.costUsd / sections.total.costUsd).toBeGreaterThan(0.9);
  });

  it("shows a narrowed token only its own, and lets it charge no other's session", async () => {
    const [mine, other] = [await sessionOn(turnyard), await sessionOn(turnyard)];
    await takeTurn(mine, { input: 7 });
    await takeTurn(other, { input: 9 });
    const [inSession, inWorkspace] = [
      await turnyard.asAgent({ session: mine.id }),
      await turnyard.asAgent({ workspace: 'w' }),
    ];
    await record({ input: 3 }, {}, inWorkspace);
    expect((await inSession.spend.spend({ groupBy: ['tenant'] })).total.tokens.total).toBe(7);
    expect((await inWorkspace.spend.spend({})).total.tokens.total).toBe(3);
    expect((await inWorkspace.spend.listUsage({ session: other.id })).usages).toEqual([]);
    for (const attempt of [
      () => record({ input: 1 }, { session: other.id }, inWorkspace),
      () => inWorkspace.budgets.listBudgets({ session: other.id }),
    ])
      await expect(attempt()).rejects.toMatchObject(refused('SESSION_NOT_FOUND'));
    await expect(inSession.budgets.setBudget({ session: mine.id, limitTokens: 1e9 })).rejects.toMatchObject(
      refused('PERMISSION_DENIED'),
    );
    for (const client of [inSession, inWorkspace]) client.close();
  });
});

describe('a budget', () => {
  it('holds one reservation for a repeated Render, which the usage settles', async () => {
    const session = await sessionOn(turnyard, { budgetUsd: '1' });
    const prompt = await session.render();
    expect(await session.render()).toEqual(prompt);
    const { tokens, costUsd } = prompt.reservation;
    expect(usd(costUsd)).toBe(BigInt(tokens - 100) * usd('0.000006') + usd('0.0015'));
    expect(await budgetOf(session.id)).toMatchObject({ spentUsd: '0', reservedUsd: costUsd, reservedTokens: tokens });
    const before = await totalOf({ session: session.id });
    expect([before.unreportedTurns, before.reservedUsd, before.costUsd]).toEqual([1, costUsd, undefined]);

    const reply = replyOf({ input: 10, output: 10 });
    for (let sent = 0; sent < 2; sent++) await session.record(prompt, reply);
    expect(await budgetOf(session.id)).toMatchObject({ spentUsd: '0.00018', reservedUsd: '0', reservedTokens: 0 });
    expect(await totalOf({ session: session.id })).toMatchObject({ turns: 1, unreportedTurns: 0 });
  });

  it('tells the agent once at 80%, at the end of the prompt, and refuses at the limit until it is raised', async () => {
    const session = await sessionOn(turnyard, { budgetTokens: 1_000_000 });
    const warnings = ({ prompt }) => prompt.body.toString().split('Wrap up').length - 1;
    const blocks = ({ prompt }) =>
      JSON.parse(prompt.body).messages.flatMap(({ content }) => [content].flat().map((each) => each.text ?? each));
    await takeTurn(session, { input: 780_000 });
    const below = await takeTurn(session, { input: 20_000 });
    const [told, after] = [await takeTurn(session, { input: 1 }), await takeTurn(session, { input: 199_990 })];
    expect([below, told, after].map(warnings)).toEqual([0, 1, 1]);
    expect(blocks(told).slice(0, blocks(below).length)).toEqual(blocks(below));

    const over = session.render();
    await expect(over).rejects.toMatchObject({ ...refused('BUDGET_EXCEEDED', '999991 tokens'), isRetryable: false });
    expect(await totalOf({ session: session.id })).toMatchObject({ unreportedTurns: 0 });
    const { turn } = await followHint('BUDGET_EXCEEDED', over, async () => {
      const { stdout } = await server.cli(['budget', 'set', '--session', session.id, '--tokens', '2000000']);
      expect(stdout).toMatch(/2,000,000 +999,991 +0$/m);
      return session.render();
    });
    expect(turn).toBe(5);
  });

  it('of no tokens refuses the first turn', async () => {
    const session = await sessionOn(turnyard, { budgetTokens: 0 });
    await expect(session.render()).rejects.toMatchObject(refused('BUDGET_EXCEEDED', 'is 0 tokens'));
  });

  it('in money is refused up front on a model with no price', async () => {
    const unknown = { model: 'claude-home-made', plan: 'capped' };
    const session = await followHint('MODEL_UNPRICED', sessionOn(turnyard, { ...unknown, budgetUsd: '1' }), () =>
      sessionOn(turnyard, { ...unknown, budgetTokens: 1e6 }),
    );
    await expect(budgets.setBudget({ session: session.id, limitUsd: '1' })).rejects.toMatchObject(
      refused('MODEL_UNPRICED'),
    );
    await budgets.setBudget({ plan: 'capped', period: 'BUDGET_PERIOD_DAY', limitUsd: '1' });
    await expect(session.render()).rejects.toMatchObject(refused('MODEL_UNPRICED'));
    const remove = (period) => budgets.deleteBudget({ plan: 'capped', period });
    await followHint('BUDGET_NOT_FOUND', remove('BUDGET_PERIOD_MONTH'), async () => {
      expect((await server.cli(['budget', 'show'])).stdout).toMatch(/capped.*day/);
      return remove('BUDGET_PERIOD_DAY');
    });
    expect((await session.render()).reservation.costUsd).toBeUndefined();
  });

  it('counts the worst case of a turn in which a model with no price took part', async () => {
    const session = await sessionOn(turnyard, { budgetUsd: '1' });
    const prompt = await session.render();
    const reply = replyOf({ input: 10, output: 1 });
    const advice = { type: 'advisor_message', model: 'home-made', input_tokens: 5, output_tokens: 5 };
    const iterations = [{ type: 'message', input_tokens: 10, output_tokens: 1 }, advice];
    const { usage } = await session.record(prompt, { ...reply, usage: { ...reply.usage, iterations } });
    expect(usage.costUsd).toBeUndefined();
    expect(await budgetOf(session.id)).toMatchObject({ spentUsd: prompt.reservation.costUsd, reservedUsd: '0' });
  });

  it("releases a failed turn, and counts a broken stream's usage", async () => {
    const session = await sessionOn(turnyard, { budgetUsd: '1' });
    await session.fail(await session.render());
    expect(await budgetOf(session.id)).toMatchObject({ spentUsd: '0', reservedUsd: '0' });
    const partial = [{ type: 'message_start', message: replyOf({ input: 1000, output: 1 }) }];
    expect((await session.fail(await session.render(), { partial })).usage.state).toBe('USAGE_STATE_BROKEN');
    expect(await budgetOf(session.id)).toMatchObject({ spentUsd: '0.003015', reservedUsd: '0' });
  });

  it('holds a turn whose usage never arrives until it is released, charged or reported', async () => {
    const session = await sessionOn(turnyard, { budgetTokens: 1e6 });
    const held = [];
    for (let attempt = 0; attempt < 3; attempt++) {
      const prompt = await session.render();
      held.push(prompt.reservation.tokens);
      await session.record(prompt, { ...replyOf({}), usage: undefined });
      await session.say('Go on.');
    }
    const { stdout } = await server.cli(['budget', 'show', '--session', session.id, '--json']);
    expect(JSON.parse(stdout).unreported.map(({ reservation }) => reservation.tokens)).toEqual(held);

    await budgets.resolveReservation({ session: session.id, turn: 1 });
    await record({ input: 5 }, { session: session.id, turn: 2 });
    const charged = await followHint(
      'RESERVATION_NOT_FOUND',
      budgets.resolveReservation({ session: session.id, turn: 2 }),
      async () => {
        expect((await budgets.listReservations({ session: session.id })).usages).toMatchObject([{ turn: 3 }]);
        return server.cli(['budget', 'resolve', session.id, '--charge']);
      },
    );
    expect(charged.stdout).toMatch(/^Turn 3: charged/);
    expect(await budgetOf(session.id)).toMatchObject({ spentTokens: 5 + held[2], reservedTokens: 0 });
    await expect(record({}, { session: session.id, turn: 4 })).rejects.toMatchObject(
      refused('INVALID_ARGUMENT', 'rendered'),
    );
  });

  it("follows its plan's file until an admin sets it", async () => {
    async function startWith(budget) {
      const plan = {
        name: 'filed',
        model: MODEL,
        tools: [],
        budgets: { plan: budget },
        stages: [{ name: 's', instructions: 'Do it.' }],
      };
      await turnyard.plans.putPlan({ source: { file: 'plan.json', text: JSON.stringify(plan) } });
      await Promise.all([1, 2, 3].map(() => turnyard.startSession({ plan: 'filed' })));
      return (await budgets.listBudgets({ plan: 'filed' })).budgets.map(
        ({ period, limitUsd }) => `${period} ${limitUsd}`,
      );
    }
    expect(await startWith({ usd: 2.5, per: 'day' })).toEqual(['BUDGET_PERIOD_DAY 2.5']);
    expect(await startWith({ usd: '30.10' })).toEqual(['BUDGET_PERIOD_MONTH 30.1']);
    await budgets.setBudget({ plan: 'filed', period: 'BUDGET_PERIOD_MONTH', limitUsd: '5' });
    expect(await startWith({ usd: 1000 })).toEqual(['BUDGET_PERIOD_MONTH 5']);
  });

  it.each([
    [{ limitUsd: '1' }, 'period'],
    [{ period: 'BUDGET_PERIOD_DAY' }, 'limit'],
    [{ period: 'BUDGET_PERIOD_DAY', limitUsd: '-1' }, 'amount'],
    [{ period: 'BUDGET_PERIOD_DAY', limitUsd: '1,50' }, 'amount'],
  ])('refuses %j', (request, text) =>
    expect(budgets.setBudget(request)).rejects.toMatchObject(refused('INVALID_ARGUMENT', text)),
  );
});

it('caps the number of series, and loses no turn by it', async () => {
  const plans = Array.from({ length: limits.spendSeries + 20 }, (_, index) => `plan-${index}`);
  await Promise.all(plans.map((plan) => record({ input: 1 }, { plan })));
  const counts = [...(await server.metrics()).matchAll(/^turnyard_turns_total\{.*\} (\d+)$/gm)].map(
    ([, count]) => +count,
  );
  expect(counts.length).toBeLessThanOrEqual(limits.spendSeries + 1);
  expect(counts.reduce((a, b) => a + b)).toBe((await totalOf({})).turns);
});
