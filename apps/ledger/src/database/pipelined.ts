// A trip to PostgreSQL costs more than a turn's statements do, so those whose answer nobody reads travel with the next.
import { sql, type RawBuilder } from 'kysely';
import type { PoolClient } from 'pg';
import type { Run } from './prepared';
import type { Database } from './tables';

const MARK = '/* with the next */';

/** Only in a transaction. On a pipelined connection, it is the next statement or the commit that throws if this fails. */
export async function sendWithNext(tx: Database, statement: RawBuilder<unknown>): Promise<void> {
  await sql`${sql.raw(MARK)}${statement}`.execute(tx);
}

/** For a connection that was made with `pipeline`. */
export function pipelined({ connection: { stream } }: PoolClient, run: Run): Run {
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
