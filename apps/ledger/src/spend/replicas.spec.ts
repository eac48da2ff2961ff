import { usd } from '@turnyard/pricing';
import {
  clientOf,
  connectPostgres,
  eventually,
  startLedger,
  startPostgres,
  startService,
  TEST_ADMIN_KEY,
} from '@turnyard/testing';
import { MODEL, pricesFile, replyOf } from './replies.fixture';

let url, env, database, replicas, spend, budgets;

async function startReplica() {
  const ledger = await startLedger(url, env);
  // These sessions have no workspace, so the gateway is never called.
  const renderer = await startService('prompt-renderer', {
    TURNYARD_LEDGER_ADDRESS: ledger.address,
    TURNYARD_GATEWAY_ADDRESS: ledger.address,
  });
  return { ...clientOf(ledger.address), renderer: clientOf(renderer.address).renderer, address: ledger.address };
}

beforeAll(async () => {
  ({ url } = await startPostgres());
  env = { TURNYARD_PRICES_FILE: pricesFile() };
  replicas = await Promise.all([startReplica(), startReplica()]);
  [{ spend, budgets }] = replicas;
  database = await connectPostgres(url);
});

async function open(session, plan) {
  await replicas[0].renderer.createSession({
    session,
    plan,
    model: MODEL,
    maxOutputTokens: 1000,
    messages: [{ text: 'Go.' }],
  });
  return session;
}

/** Renders on one replica, and has the other record a reply that uses the whole of its worst case. */
async function worstTurn(session, index = 0) {
  const { turn, reservation } = await replicas[index % 2].renderer.render({ session });
  const reply = replyOf({ written: reservation.tokens - 1000, output: 1000 });
  reply.usage.cache_creation = { ephemeral_1h_input_tokens: reservation.tokens - 1000 };
  const { sessions } = replicas[(index + 1) % 2];
  await sessions.recordReply({ session, turn, replyJson: JSON.stringify(reply) });
  await sessions.appendMessages({ session, messages: [{ text: 'More.' }] });
  return reservation;
}

const folded = () =>
  eventually(async () => expect((await database.query('select from unfolded_usage')).rowCount).toBe(0));

it('lets 100 parallel sessions on two replicas use up a budget that is set as they run, and no more', async () => {
  const sessions = await Promise.all(
    Array.from({ length: 100 }, (_, index) => open(`s${index}`, `crowd-${index % 2}`)),
  );
  await budgets.setBudget({ plan: 'crowd-0', period: 'BUDGET_PERIOD_DAY', limitUsd: '1.5' });
  const taken = [];
  const running = sessions.map(async (session, index) => {
    for (let step = index >> 1; ; step++) {
      try {
        taken.push(await worstTurn(session, step));
      } catch (error) {
        if (error.code !== 'BUDGET_EXCEEDED') throw error;
        return;
      }
      // By now, fewer turns have started than the limit allows.
      if (taken.length === 1) await budgets.setBudget({ period: 'BUDGET_PERIOD_MONTH', limitUsd: '8' });
    }
  });
  await Promise.all(running);

  const dearest = Math.max(...taken.map(({ costUsd }) => Number(costUsd)));
  const listed = (await budgets.listBudgets({})).budgets;
  expect(listed).toHaveLength(2);
  for (const { plan, limitUsd, spentUsd, spentTokens, reservedUsd } of listed) {
    const { total } = await replicas[1].spend.spend({ plan });
    expect([spentUsd, spentTokens, reservedUsd]).toEqual([total.costUsd, total.tokens.total, '0']);
    expect(usd(spentUsd)).toBeLessThanOrEqual(usd(limitUsd));
    expect(limitUsd - spentUsd).toBeLessThan(1.1 * dearest);
  }
  expect((await spend.spend({})).total.turns).toBe(taken.length);
  await budgets.deleteBudget({ period: 'BUDGET_PERIOD_MONTH' });
});

it('counts once a reply that both replicas are sent at once', async () => {
  await budgets.setBudget({ plan: 'twice', period: 'BUDGET_PERIOD_DAY', limitTokens: 1e6 });
  const replies = Array.from({ length: 50 }, () => JSON.stringify(replyOf({ input: 1 })));
  await Promise.all(
    replies.flatMap((reply) => replicas.map((each) => each.spend.recordUsage({ reply, plan: 'twice' }))),
  );
  expect((await spend.spend({ plan: 'twice' })).total.turns).toBe(50);
  expect((await budgets.listBudgets({ plan: 'twice' })).budgets).toMatchObject([{ spentTokens: 50 }]);
});

it("starts a day's budget again, and settles yesterday's turn in yesterday", async () => {
  const [late, next] = [await open('late', 'daily'), await open('next', 'daily')];
  const { reservation } = await replicas[0].renderer.render({ session: late });
  await budgets.setBudget({ plan: 'daily', period: 'BUDGET_PERIOD_DAY', limitTokens: reservation.tokens });
  await expect(worstTurn(next)).rejects.toMatchObject({ code: 'BUDGET_EXCEEDED', isRetryable: true });

  await database.query(`
    update budgets set first_day = (first_day::date - 1)::text where plan = 'daily';
    update reservations set time = time - interval '24 hours' where plan = 'daily'`);
  await worstTurn(next);
  await worstTurn(late);
  const { tokens } = reservation;
  expect((await budgets.listBudgets({ plan: 'daily' })).budgets).toMatchObject([
    { spentTokens: tokens, reservedTokens: 0 },
  ]);
  expect((await spend.spend({ plan: 'daily', groupBy: ['day'] })).rows).toMatchObject([{ turns: 1 }, { turns: 1 }]);
});

it('keeps tenants apart, but for the operator who groups by tenant', async () => {
  const [{ tenants: made, address }] = replicas;
  await made.createTenant({ tenant: { name: 'other' } });
  const { keys } = clientOf(address, `@other:${TEST_ADMIN_KEY}`);
  const other = clientOf(address, (await keys.createKey({ name: 'admin', role: 'ROLE_ADMIN' })).token);
  await other.spend.recordUsage({
    reply: JSON.stringify(replyOf({ input: 4 })),
    session: 'late',
    turn: 1,
    plan: 'daily',
  });
  const tenants = async (client) => (await client.spend({ groupBy: ['tenant'] })).rows.map(({ keys }) => keys[0]);
  expect([await tenants(other.spend), await tenants(spend)]).toEqual([['other'], ['default', 'other']]);
  expect((await spend.spend({ plan: 'daily' })).total.turns).toBe(2);
  expect((await other.spend.listUsage({ session: 'late' })).usages).toMatchObject([{ tokens: { total: 4 } }]);
  expect((await other.budgets.listBudgets({})).budgets).toEqual([]);
});

it("keeps an unpriced turn's worst case in a budget that is set later, folded or not", async () => {
  const session = await open('advised', 'advised');
  const { turn, reservation } = await replicas[0].renderer.render({ session });
  const reply = replyOf({ input: 10 });
  const advice = { type: 'advisor_message', model: 'home-made', input_tokens: 5, output_tokens: 5 };
  const usage = { ...reply.usage, iterations: [{ type: 'message', ...reply.usage }, advice] };
  await replicas[0].sessions.recordReply({ session, turn, replyJson: JSON.stringify({ ...reply, usage }) });
  const spent = async (scope) => (await budgets.setBudget({ ...scope, limitUsd: '1' })).budget.spentUsd;
  expect(await spent({ session })).toBe(reservation.costUsd);
  await folded();
  expect(await spent({ session })).toBe(reservation.costUsd);
  expect(await spent({ plan: 'advised', period: 'BUDGET_PERIOD_MONTH' })).toBe(reservation.costUsd);
  expect((await spend.spend({ session })).total).toMatchObject({ costUsd: undefined, unpricedTurns: 1 });
});

it('reports the same before and after records are folded, and after prompts and records are pruned', async () => {
  await worstTurn(await open('kept', 'pruned'));
  const reports = (client) =>
    Promise.all(
      [['model', 'plan', 'day'], ['session'], ['section'], ['label:none']].map((groupBy) => client.spend({ groupBy })),
    );
  const before = await reports(spend);
  await folded();
  expect(await reports(spend)).toEqual(before);

  await database.query(`
    update usage set time = time - interval '9 days' where session <> 'kept';
    update prompts set created_at = created_at - interval '9 days'`);
  const pruner = clientOf(
    (await startLedger(url, { TURNYARD_USAGE_RETENTION_DAYS: '7', TURNYARD_PROMPT_RETENTION_DAYS: '7' })).address,
  );
  await eventually(async () => {
    const { rows, prunedBeforeDay } = await pruner.spend.spend({ groupBy: ['turn'] });
    expect([rows.map(({ keys }) => keys), prunedBeforeDay.length]).toEqual([[['kept', '1']], 10]);
  });
  await expect(pruner.prompts.getPrompt({ session: 's0', turn: 1 })).rejects.toMatchObject({
    code: 'PROMPT_NOT_FOUND',
  });
  expect(await reports(pruner.spend)).toEqual(before);
});
