import { limits } from '@turnyard/limits';
import { sql } from 'kysely';
import type { Database } from '../database/tables';
import { firstIdAt } from './record-id';

/** Short statements, as on PGlite every other query waits for them. */
const ROWS_A_STATEMENT = 200;

/** Clears the text of old results and outputs, which holds what was in people's files. Their audit records stay. */
export async function expireResults(db: Database, stopping: AbortSignal): Promise<void> {
  const oldest = firstIdAt(new Date(Date.now() - limits.keptResultDays * 86_400_000));
  const some = sql`limit ${ROWS_A_STATEMENT} for update skip locked`;
  const statements = [
    sql`update calls set result = null
      where ctid = any(array(select ctid from calls where result is not null and id < ${oldest} order by id ${some}))`,
    sql`delete from outputs where ctid = any(array(select ctid from outputs where call < ${oldest} ${some}))`,
  ];
  for (const statement of statements) while (!stopping.aborted && (await statement.execute(db)).numAffectedRows);
}
