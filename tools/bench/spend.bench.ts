// Pricing, recording, and a month's reports over a million turns on PostgreSQL. SPEND_TURNS sets another number.
import { calcPrice, extractUsage, findProvider, type Provider } from '@pydantic/genai-prices';
import { costOf, createPriceList, readUsage } from '@turnyard/pricing';
import {
  cli,
  clientOf,
  connectPostgres,
  eventually,
  startLedger,
  startPostgres,
  TEST_ADMIN_KEY,
} from '@turnyard/testing';
import { race, report, timeMs } from './measure';

const TURNS = Number(process.env['SPEND_TURNS'] ?? 1_000_000);
const TURNS_IN_A_SESSION = 50;

const model = 'claude-sonnet-4-5';
const replyOf = (id: number) => ({
  id: `msg_${id}`,
  model,
  usage: {
    input_tokens: 10 + id,
    cache_read_input_tokens: 20_000,
    cache_creation_input_tokens: 900,
    output_tokens: 200,
  },
});

const priceList = createPriceList();
const anthropic = findProvider({ providerId: 'anthropic' }) as Provider;
const thousand = (work: (index: number) => unknown) => () => Array.from({ length: 1000 }, (_, index) => work(index));
const pricing = await race(10, {
  ours: thousand((id) => costOf(priceList, readUsage([replyOf(id)])!, { provider: '', models: [], time: new Date() })),
  peer: thousand((id) => calcPrice(extractUsage(anthropic, replyOf(id)).usage, model)),
});
report({
  what: 'read and price one reply',
  unit: 'µs',
  ours: pricing.ours,
  peer: { name: 'genai-prices, in floats', value: pricing.peer },
});

const { url } = await startPostgres();
const ledger = await startLedger(url);
const { spend, budgets } = clientOf(ledger.address);
const database = await connectPostgres(url);

// The records go in as SQL, to save minutes. The ledger folds them into its totals as it does any others.
await database.query(
  `with made as (
    insert into usage (tenant, session, workspace, plan, model, labels, turn, request_id, state, time, input, cache_read,
      cache_write, cache_write_hour, output, reasoning, total, cost, cache_miss, section_names, section_tokens,
      section_costs, raw_usage, prices)
    select 'default', md5(session::text), '', 'plan-' || session % 20, 'model-' || session % 3,
      jsonb_build_object('team', 'team-' || session % 7), n % $2 + 1, '', 'USAGE_STATE_RECORDED',
      timestamptz '2026-03-01Z' + interval '31 days' * n / $1, 10, 20000, 900, 0, 200, 0, 21110, 0.012405, 0.0001,
      '{tools,system,knowledge,history,tool:read_file_segments,tool:exec_in_container}',
      '{1000,2000,1000,4000,9000,3910}', '{0.0003,0.0006,0.0003,0.0012,0.0047,0.002305}', $3, '[]'
    from generate_series(0, $1::int - 1) n, lateral (select n / $2::int as session) own
    returning id
  ) insert into unfolded_usage select id from made`,
  [TURNS, TURNS_IN_A_SESSION, JSON.stringify(replyOf(0).usage)],
);
await database.query('analyze');
const foldMs = await timeMs(() =>
  eventually(async () => {
    const { rows } = await database.query('select from unfolded_usage where id = $1', [TURNS]);
    if (rows.length > 0) throw new Error('The records are not all folded.');
  }, 600_000),
);
report({ what: 'fold a turn into the totals, in the background', unit: 'µs', ours: (1000 * foldMs) / TURNS });
await database.query('vacuum analyze unfolded_usage, spend_totals');

const month = { firstDay: '2026-03-01', lastDay: '2026-03-31' };
const over = `a month of ${TURNS.toLocaleString('en-US')} turns`;
const scanMs = await timeMs(() =>
  database.query(
    'select model, count(*), sum(input), sum(cache_read), sum(output), sum(cost) from usage group by model',
  ),
);
for (const groupBy of ['model', 'plan,day', 'label:team', 'tool', 'session', 'turn']) {
  const ask = () => spend.spend({ ...month, groupBy: groupBy.split(',') });
  const { rows, total } = await ask();
  if (groupBy !== 'tool' && total?.turns !== TURNS)
    throw new Error(`By ${groupBy}, ${total?.turns} turns are counted.`);
  const { ours } = await race(3, { ours: ask });
  report({ what: `${over} by ${groupBy}: ${rows.length} rows`, unit: 'ms', ours, atMost: 1000 });
  if (groupBy === 'model')
    report({ what: 'the same', unit: 'ms', ours, peer: { name: 'SQL over the records', value: scanMs } });
}
const env = { TURNYARD_ADDRESS: ledger.address, TURNYARD_TOKEN: TEST_ADMIN_KEY };
const command = await race(3, { ours: () => cli(['spend', '--month', '2026-03', '--by', 'plan,model'], { env }) });
report({ what: `${over} by \`turnyard spend\``, unit: 'ms', ours: command.ours, atMost: 1000 });

await database.query('create table plain (id serial primary key, reply text)');
let id = 0;
const record = () => spend.recordUsage({ reply: JSON.stringify(replyOf(id++)), plan: 'plan-1' });
for (const state of ['no budget', 'a budget']) {
  if (state === 'a budget') await budgets.setBudget({ period: 'BUDGET_PERIOD_MONTH', limitUsd: '1000000' });
  const { ours, peer } = await race(200, {
    ours: record,
    peer: () => database.query('insert into plain (reply) values ($1)', [JSON.stringify(replyOf(id))]),
  });
  report({
    what: `RecordUsage, one at a time, ${state}`,
    unit: 'ms',
    ours,
    peer: { name: 'one bare insert', value: peer },
  });
  const together = await race(10, { ours: () => Promise.all(Array.from({ length: 200 }, record)) });
  report({ what: `RecordUsage, each of 200 at once, ${state}`, unit: 'ms', ours: together.ours / 200 });
}
