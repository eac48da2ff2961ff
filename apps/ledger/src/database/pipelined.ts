// A trip to PostgreSQL costs more than a turn's statements do, so those whose answer nobody reads travel with the next.
import { sql, type PostgresPool, type PostgresPoolClient, type RawBuilder } from 'kysely';
import type { Pool, PoolClient } from 'pg';
import { createPreparer, type Run } from './prepared';
import type { Database } from './tables';

export type Lender = Pick<Pool, 'options'> & { connect(): Promise<PoolClient>; end(): Promise<void> };

const MARK = '/* with the next */';

/** Only in a transaction. On a pipelined connection, it is the next statement or the commit that throws if this fails. */
export async function sendWithNext(tx: Database, statement: RawBuilder<unknown>): Promise<void> {
  await sql`${sql.raw(MARK)}${statement}`.execute(tx);
}

function holdingBack({ connection: { stream } }: PoolClient, run: Run): Run {
  const unanswered: Promise<unknown>[] = [];

  return async (text, values) => {
    if (text === 'begin' || text.startsWith(MARK)) {
      if (unanswered.length === 0) stream.cork();
      const answer = run(text, values);
      answer.catch(() => undefined);
      unanswered.push(answer);
      return {};
    }
    const answers = [...unanswered.splice(0), run(text, values)];
    stream.uncork();
    return (await Promise.all(answers)).at(-1);
  };
}

/** Runs prepared statements on a pool that was made with `pipeline`. */
export function pipelined(pool: Lender): PostgresPool {
  const prepare = createPreparer();
  const lent = new WeakMap<PoolClient, PostgresPoolClient>();
  const wrap = (client: PoolClient) =>
    ({
      query: holdingBack(client, prepare(client)),
      release: (isBroken?: boolean) => client.release(isBroken),
    }) as PostgresPoolClient;
  return {
    options: pool.options,
    connect: async () => lent.getOrInsertComputed(await pool.connect(), wrap),
    end: () => pool.end(),
  };
}
