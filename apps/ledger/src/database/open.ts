import { TurnyardError } from '@turnyard/errors';
import { every, type Runtime } from '@turnyard/service';
import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { migrate } from './migrate';
import { openPglite } from './pglite';
import { pipelined } from './pipelined';
import { createPreparer, PLAN_ONCE } from './prepared';
import type { Database, Tables } from './tables';
import { upkeep } from './upkeep';

const CONNECT_TIMEOUT_MS = 10_000;
const UPKEEP_EVERY_MS = 60_000;

// Counts and ids stay far below 2^53. Money is numeric, which stays a string.
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

export interface DatabaseOptions {
  databaseUrl?: string;
  databaseConnections: number;
  dataDir?: string;
}

export interface Databases {
  db: Database;
  /** The same database, for the statements of a turn. Each must find its rows by an index, whatever its parameters. */
  byKey: Database;
}

function connect({ log }: Runtime, config: pg.PoolConfig, onConnect?: (client: pg.PoolClient) => void): Database {
  const pool = new pg.Pool({ ...config, types });
  // An unheard error event ends the process. A query in progress gets the error too.
  pool
    .on('error', () => undefined)
    .on('connect', (client) => {
      client.on('error', (err) => log.warn({ err }, 'database connection lost'));
      onConnect?.(client);
    });
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
}

async function choose(
  runtime: Runtime,
  { databaseUrl, databaseConnections, dataDir }: DatabaseOptions,
): Promise<Databases & { close(): Promise<unknown> }> {
  if (databaseUrl) {
    // Whatever the server's default is, a commit is on disk before it is acknowledged.
    const options = '-c synchronous_commit=on -c timezone=UTC';
    const half = { connectionString: databaseUrl, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };
    const db = connect(runtime, { ...half, max: Math.ceil(databaseConnections / 2), options });
    const forTurns = { ...half, max: Math.floor(databaseConnections / 2), options: `${options} ${PLAN_ONCE}` };
    const prepare = createPreparer();
    const byKey = connect(runtime, { ...forTurns, pipeline: true }, (client) =>
      Object.assign(client, { query: pipelined(client, prepare(client)) }),
    );
    return { db, byKey, close: () => byKey.destroy() };
  }
  if (!dataDir) throw new TurnyardError('INVALID_SETTING', 'The ledger needs --database-url or --data-dir.');
  const { config, close } = await openPglite(dataDir);
  const db = connect(runtime, config);
  return { db, byKey: db, close };
}

/** Opens PostgreSQL, or else PGlite, and brings its tables up to date. */
export async function openDatabase(
  runtime: Runtime,
  options: DatabaseOptions,
): Promise<Databases & { close(): Promise<void> }> {
  const { db, byKey, ...source } = await choose(runtime, options);
  let stopUpkeep: (() => Promise<void>) | undefined;
  async function close(): Promise<void> {
    await stopUpkeep?.();
    await db.destroy();
    await source.close();
  }
  try {
    await migrate(db);
  } catch (cause) {
    await close();
    const hint = 'Check --database-url, that the database is up, and that no newer Turnyard has migrated it.';
    throw new TurnyardError('UNAVAILABLE', `The database cannot be used: ${(cause as Error).message}`, { hint, cause });
  }
  if (!options.databaseUrl) stopUpkeep = every(runtime, UPKEEP_EVERY_MS, 'upkeep', () => upkeep(db));
  return { db, byKey, close };
}
