import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, embeddedFiles, type Turnyard } from '@turnyard/sdk';
import { builtFile, createRuntime, type Runtime } from '@turnyard/service';
import { Registry } from 'prom-client';
import { seedPglite } from './pglite-template';
import { runProcess, startProcess, type Ran, type Started } from './processes';
import { atEnd, scratch } from './scratch';

type Env = Record<string, string>;
type CliOptions = { env?: Env; cwd?: string; input?: string | Uint8Array };

export const TEST_SECRET = 'the secret that the services of a test share';
export const TEST_ADMIN_KEY = 'ty_the-operator-key-of-a-test-0123456789';

/** A test's server lives for seconds, and optimising PGlite's code would be half of its CPU time. Benchmarks do optimise. */
const nodeFlags = process.env['JEST_WORKER_ID']
  ? ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering', '--wasm-lazy-validation']
  : [];

/** The flags that the chart gives a service's Node. */
export function heapFlagsOf(name: string): string[] {
  const youngMib = ['ledger', 'prompt-renderer'].includes(name) ? 32 : 8;
  return [`--min-semi-space-size=${youngMib}`, `--max-semi-space-size=${youngMib}`];
}

/** Runs the built CLI. */
export const cli = (args: string[], options: CliOptions = {}): Promise<Ran> =>
  runProcess(process.execPath, [builtFile('turnyard.js'), ...args], options);

/** An SDK client that is closed at the end. */
export function clientOf(address: string, token = TEST_ADMIN_KEY): Turnyard {
  const client = connect({ address, token });
  atEnd(client.close);
  return client;
}

export interface Listening extends Started {
  address: string;
  httpAddress: string;
}

export interface TestServer extends Listening {
  dataDir: string;
  token: string;
  /** Each service's own address. */
  services: Record<string, string>;
  /** A client with the operator's token. */
  turnyard: Turnyard;
  /** Runs the CLI against this server. */
  cli(args: string[], options?: CliOptions): Promise<Ran>;
  metrics(): Promise<string>;
}

/** Runs `turnyard serve`, on a new data directory unless one is given. TURNYARD_DATABASE_URL puts it on PostgreSQL. */
export async function startServer({
  dataDir,
  env,
  node = process.execPath,
}: { dataDir?: string; env?: Env; node?: string } = {}): Promise<TestServer> {
  if (!dataDir) {
    dataDir = scratch();
    if (!env?.['TURNYARD_DATABASE_URL']) await seedPglite(join(dataDir, 'ledger', 'pglite'));
  }
  const home = { TURNYARD_DATA_DIR: dataDir };
  const started = await startProcess(
    node,
    [...nodeFlags, builtFile('turnyard.js'), 'serve', '--port', '0', '--json'],
    /"status":"ready"/,
    { env: { ...home, ...env } },
  );
  const { address, httpAddress, services } = JSON.parse(started.readyLine) as TestServer;
  const token = readFileSync(embeddedFiles(dataDir).token, 'utf8').trim();
  return {
    ...started,
    address,
    httpAddress,
    services,
    dataDir,
    token,
    turnyard: clientOf(address, token),
    cli: (args, options) => cli(args, { ...options, env: { ...home, ...options?.env } }),
    metrics: async () =>
      (await fetch(`http://${httpAddress}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text(),
  };
}

/** Runs one service alone, on free ports, with the test's secret and key. */
export async function startService(name: string, env: Env): Promise<Listening> {
  const defaults = {
    TURNYARD_PORT: '0',
    TURNYARD_HTTP_PORT: '0',
    TURNYARD_SECRET: TEST_SECRET,
    TURNYARD_ADMIN_KEY: TEST_ADMIN_KEY,
  };
  const started = await startProcess(
    process.execPath,
    [...nodeFlags, ...heapFlagsOf(name), builtFile(`${name}.js`)],
    /"msg":"ready"/,
    {
      env: { ...defaults, ...env },
    },
  );
  const { address, httpAddress } = JSON.parse(started.readyLine) as Listening;
  return { ...started, address, httpAddress };
}

/** Runs a ledger alone: on PostgreSQL if there is a URL, and otherwise on PGlite. */
export async function startLedger(databaseUrl?: string, env: Env = {}): Promise<Listening> {
  if (databaseUrl) return startService('ledger', { TURNYARD_DATABASE_URL: databaseUrl, ...env });
  const dataDir = scratch();
  await seedPglite(join(dataDir, 'pglite'));
  return startService('ledger', { TURNYARD_DATA_DIR: dataDir, ...env });
}

/** A runtime with the test's secret, with which a test calls internal RPCs as a service would. */
export function testRuntime(ledgerAddress = ''): Runtime {
  const runtime = createRuntime({
    name: 'test',
    secret: TEST_SECRET,
    ledgerAddress,
    logLevel: 'silent',
    metrics: new Registry(),
  });
  atEnd(runtime.close);
  return runtime;
}
