import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startProcess, type Started } from './processes';
import { atEnd, scratch } from './scratch';

export interface StartedDatabase extends Started {
  url: string;
  /** Starts it again, after `kill`, on the same port and files. */
  restart(): Promise<StartedDatabase>;
}

async function restartable(url: string, start: () => Promise<Started>): Promise<StartedDatabase> {
  return { ...(await start()), url, restart: () => restartable(url, start) };
}

/** Debian keeps the server's programs off the PATH. */
function postgresProgram(name: string): string {
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  return versions.map((version) => join('/usr/lib/postgresql', version, 'bin', name)).findLast(existsSync) ?? name;
}

const NOBODY = 65534;

/** A new PostgreSQL server on a free port. */
export async function startPostgres(): Promise<StartedDatabase> {
  const directory = scratch();
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: directory } : undefined;
  if (user) chownSync(directory, NOBODY, NOBODY);
  execFileSync(
    postgresProgram('initdb'),
    ['-D', directory, '-U', 'turnyard', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'],
    { ...user, stdio: 'pipe' },
  );
  const port = await freePort();
  const args = ['-D', directory, '-h', '127.0.0.1', '-p', String(port), '-k', ''];
  return restartable(`postgres://turnyard@127.0.0.1:${port}/postgres`, () =>
    startProcess(postgresProgram('postgres'), args, /ready to accept connections/, { ...user, lastSignal: 'SIGQUIT' }),
  );
}

/** A connection that is closed at the end. Most tests need none, so the driver is loaded only here. */
export async function connectPostgres(url: string) {
  const { default: pg } = await import('pg');
  const client = new pg.Client(url);
  await client.connect();
  atEnd(() => client.end());
  return client;
}

/** A new Redis server on a free port. It saves nothing. */
export async function startRedis(): Promise<StartedDatabase> {
  const port = await freePort();
  const args = [
    '--bind',
    '127.0.0.1',
    '--port',
    String(port),
    '--save',
    '',
    '--dir',
    scratch(),
    '--maxmemory-policy',
    'noeviction',
  ];
  return restartable(`redis://127.0.0.1:${port}`, () =>
    startProcess('redis-server', args, /Ready to accept connections/),
  );
}
