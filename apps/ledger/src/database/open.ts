import { TurnyardError } from '@turnyard/errors';
import { every, type Runtime } from '@turnyard/service';
import { Kysely, PostgresDialect, type PostgresPool } from 'kysely';
import pg from 'pg';
import { migrate } from './migrate';
import { openPglite, shareSession } from './pglite';
import { pipelined } from './pipelined';
import { PLAN_ONCE } from './prepared';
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

function openPool({ log }: Runtime, config: pg.PoolConfig): pg.Pool {
  // An unheard error event ends the process. A query in progress gets the error too.
  return new pg.Pool({ ...config, types })
    .on('error', () => undefined)
    .on('connect', (client) => client.on('error', (err) => log.warn({ err }, 'database connection lost')));
}

const over = (pool: PostgresPool): Database => new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });

const URL_OPTIONS = /(?<=[?&])options=[^&#]*/g;

/** The driver would take a URL's `options` in place of the ledger's. Of two values for a setting, the last holds. */
function connectionOf(url: string, settings: string[]): pg.ClientConfig {
  const given = new URLSearchParams(url.match(URL_OPTIONS)?.join('&')).getAll('options');
  const options = [...given, ...settings.map((setting) => `-c ${setting}`)].join(' ');
  return { connectionString: url.replace(URL_OPTIONS, ''), options };
}

async function choose(
  runtime: Runtime,
  { databaseUrl, databaseConnections, dataDir }: DatabaseOptions,
): Promise<Databases & { close(): Promise<unknown> }> {
  if (databaseUrl) {
    // Whatever the server's default is, a commit is on disk before it is acknowledged.
    const settings = ['synchronous_commit=on', 'timezone=UTC'];
    const half = { connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };
    const forRest = { ...half, max: Math.ceil(databaseConnections / 2) };
    const db = over(openPool(runtime, { ...forRest, ...connectionOf(databaseUrl, settings) }));
    const forTurns = { ...half, max: Math.floor(databaseConnections / 2), pipeline: true };
    const planOnce = connectionOf(databaseUrl, [...settings, ...PLAN_ONCE]);
    const byKey = over(pipelined(openPool(runtime, { ...forTurns, ...planOnce })));
    return { db, byKey, close: () => byKey.destroy() };
  }
  if (!dataDir) throw new TurnyardError('INVALID_SETTING', 'The ledger needs --database-url or --data-dir.');
  const { config, close } = await openPglite(dataDir);
  const withSettings = shareSession(openPool(runtime, { ...config, pipeline: true }));
  const db = over(withSettings(PLAN_ONCE.map((setting) => setting.replace(/=.*/, '=default'))));
  return { db, byKey: over(pipelined(withSettings(PLAN_ONCE))), close };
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
