// Planning the statements of a turn would take PostgreSQL longer than running them, so they have connections that plan once.
import { sql, type RawBuilder } from 'kysely';
import pg from 'pg';

/** They find every row by its key, so a plan that was made while the tables were small must do so too. */
export const PLAN_ONCE = [
  'plan_cache_mode=force_generic_plan',
  'enable_seqscan=off',
  'enable_hashjoin=off',
  'enable_mergejoin=off',
  'jit=off',
];

/** The text of a statement may depend on how many rows it writes, and each plan takes the server's memory. */
const MOST_PARAMETERS = 100;
const MOST_STATEMENTS = 200;

/** A newer ledger has added a column to a table that the statement reads whole. It works if it is run again. */
export const isOutdatedPlan = (error: unknown): boolean =>
  (error as { routine?: string }).routine === 'RevalidateCachedQuery';

export type Run = (text: string, values: unknown[]) => Promise<unknown>;

/** Gives the way to run prepared statements on each connection of a pool. */
export function createPreparer(): (client: pg.PoolClient) => Run {
  const names = new Map<string, string>();
  let named = 0;

  function nameOf(text: string, { length }: unknown[]): string | undefined {
    if (!names.has(text) && length > 0 && length <= MOST_PARAMETERS && names.size < MOST_STATEMENTS)
      names.set(text, `turnyard_${++named}`);
    return names.get(text);
  }

  return (client) => {
    const submit = client.query.bind(client);
    return (text, values) =>
      new Promise((resolve, reject) => {
        const query = new pg.Query(text, values, (error, result) => {
          if (!error) return resolve(result);
          if (isOutdatedPlan(error)) names.clear();
          reject(error);
        });
        // The driver would copy an object of options, descriptor by descriptor.
        submit(Object.assign(query, { name: nameOf(text, values) }));
      });
  };
}

/** A check on rows that are found by their key. While a table is small, an index on this would seem as good a way in. */
export const unindexed = (condition: RawBuilder<unknown>) => sql<boolean>`(${condition}) is true`;
