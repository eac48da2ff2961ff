import { eventually, scratch, startPostgres, startServer } from '@turnyard/testing';
import { parsePolicy, policyOf } from '@turnyard/tools';
import pg from 'pg';

const ROWS = 20_000;
/** A turn and the polling beside it read up to 150 pages of a table. A scan for each statement reads thousands. */
const MOST_PAGES = 600;

/** What makes the nth copy of a row another row. */
const UNIQUE = {
  sessions: "'key', 1000 + n, 'session', n",
  workspaces: "'id', n, 'name', n, 'node', null",
  approvals: "'id', md5(n::text)",
  entries: "'session_key', 1000 + n",
  usage: "'id', 1000 + n, 'session', n",
  budgets: "'id', 1000 + n, 'session', n",
};

const COPIES = Object.entries(UNIQUE)
  .map(
    ([table, fields]) => `insert into ${table} overriding system value
        select copy.* from (select first from ${table} first limit 1) one, generate_series(1, ${ROWS}) n,
          jsonb_populate_record(first, jsonb_build_object(${fields})) copy`,
  )
  .join(';');

async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

it("a turn's plans, made while the tables were empty, stay good as they grow", async () => {
  const { url } = await startPostgres();
  await query(url, 'alter system set autovacuum = off');
  await query(url, 'select pg_reload_conf()');
  const server = await startServer({ env: { TURNYARD_DATABASE_URL: url, TURNYARD_DATABASE_CONNECTIONS: '2' } });
  const { workspaces, policy, budgets, tools, approvals, startSession } = server.turnyard;
  await workspaces.create('w', { from: scratch({ file: 'text' }) });
  await budgets.setBudget({ period: 'BUDGET_PERIOD_MONTH', limitUsd: '1000' });
  await policy.setPolicy({ policy: policyOf(parsePolicy({ rules: [{ tool: 'write_file', decision: 'ask' }] })) });
  const session = await startSession({ model: 'claude-sonnet-4-5', workspace: 'w', messages: [{ text: 'Go.' }] });

  async function takeTurn() {
    const prompt = await session.render();
    const input = { file_path: `file-${prompt.turn}`, content: 'text' };
    const content = [{ type: 'tool_use', id: 'toolu_1', name: 'write_file', input }];
    const usage = { input_tokens: 1000, output_tokens: 10 };
    const { calls } = await session.record(prompt, { content, stop_reason: 'tool_use', usage });
    const [{ error }] = await tools.batch({ session: session.id, calls });
    const { approval } = JSON.parse(error.remediationHint.match(/{.*}/)[0]);
    await approvals.approve({ approval });
    expect((await approvals.waitApproval({ approval, timeoutSeconds: 30 })).state).toBe('APPROVAL_STATE_SUCCEEDED');
  }

  await takeTurn();
  await query(url, `${COPIES}; select pg_stat_force_next_flush()`);
  await query(url, 'select pg_stat_reset()');
  await takeTurn();

  // A connection's counts are in once it has ended.
  await server.kill();
  await eventually(async () =>
    expect(await query(url, "select from pg_stat_activity where backend_type = 'client backend'")).toHaveLength(1),
  );
  const pages = 'heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read';
  const read = await query(
    url,
    `select relname, (${pages})::int as pages from pg_statio_user_tables where ${pages} > 0`,
  );
  expect(read.map(({ relname }) => relname)).toEqual(expect.arrayContaining(Object.keys(UNIQUE)));
  expect(read.filter(({ pages }) => pages > MOST_PAGES)).toEqual([]);
});
