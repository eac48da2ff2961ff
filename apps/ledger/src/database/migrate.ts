import { sql } from 'kysely';
import { Migrator, type Migration } from 'kysely/migration';
import identity from './migrations/0001-identity';
import placement from './migrations/0002-placement';
import sandboxes from './migrations/0003-sandboxes';
import sessions from './migrations/0004-sessions';
import knowledge from './migrations/0005-knowledge';
import spend from './migrations/0006-spend';
import calls from './migrations/0007-calls';
import gates from './migrations/0008-gates';
import type { Database } from './tables';

/** The SQL of each migration. One that has been released never changes: add the next. */
const scripts = {
  '0001-identity': identity,
  '0002-placement': placement,
  '0003-sandboxes': sandboxes,
  '0004-sessions': sessions,
  '0005-knowledge': knowledge,
  '0006-spend': spend,
  '0007-calls': calls,
  '0008-gates': gates,
};

/** Applies what is missing, in one transaction and under a lock, so replicas may start together. */
export async function migrate(db: Database): Promise<void> {
  const migrations = Object.fromEntries(
    Object.entries(scripts).map(([name, script]): [string, Migration] => [
      name,
      { up: async (each) => void (await sql.raw(script).execute(each)) },
    ]),
  );
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => migrations } }).migrateToLatest();
  if (error) throw error as Error;
}
