import { join } from 'node:path';
import {
  atEnd,
  clientOf,
  connectPostgres,
  scratch,
  seedPglite,
  startLedger,
  startPostgres,
  testRuntime,
} from '@turnyard/testing';
import { sql } from 'kysely';
import { openDatabase } from './open';
import { sendWithNext } from './pipelined';

it('refuses a turn, and stores none of it, if the statement that travels with its commit fails', async () => {
  const { url } = await startPostgres();
  const { spend, budgets } = clientOf((await startLedger(url)).address);
  const reply = JSON.stringify({ usage: { input_tokens: 10, output_tokens: 1 } });
  const record = () => spend.recordUsage({ session: 's', turn: 1, model: 'claude-sonnet-4-5', reply });
  await budgets.setBudget({ period: 'BUDGET_PERIOD_MONTH', limitTokens: 1000 });
  const database = await connectPostgres(url);
  const stored = async () =>
    (await database.query('select (select count(*) from usage)::int as turns, spent_tokens::int from budgets')).rows;

  await database.query('alter table budgets add constraint broken check (spent_tokens = 0)');
  await expect(record()).rejects.toMatchObject({ code: 'INTERNAL' });
  expect(await stored()).toEqual([{ turns: 0, spent_tokens: 0 }]);

  await database.query('alter table budgets drop constraint broken');
  await record();
  expect(await stored()).toEqual([{ turns: 1, spent_tokens: 11 }]);
});

describe("on PGlite's one session", () => {
  let db, byKey;
  beforeAll(async () => {
    const dataDir = scratch();
    await seedPglite(join(dataDir, 'pglite'));
    const opened = await openDatabase(testRuntime(), { dataDir, databaseConnections: 1 });
    atEnd(opened.close);
    ({ db, byKey } = opened);
  });

  it('stores nothing of a transaction in which an unread statement fails, and goes on', async () => {
    await sql`create table numbers (n integer check (n > 0))`.execute(db);
    const store = (...numbers) =>
      byKey.transaction().execute(async (tx) => {
        for (const n of numbers) await sendWithNext(tx, sql`insert into numbers values (${n})`);
      });
    await expect(store(1, -2, 3)).rejects.toThrow('violates check constraint');
    await store(4, 5);
    expect((await sql`select n from numbers`.execute(db)).rows).toEqual([{ n: 4 }, { n: 5 }]);
  });

  it("keeps a turn's way of planning from other statements", async () => {
    const mayScan = async (each) => (await sql`show enable_seqscan`.execute(each)).rows[0].enable_seqscan;
    expect(await Promise.all([db, byKey, byKey, db].map(mayScan))).toEqual(['on', 'off', 'off', 'on']);
  });
});
