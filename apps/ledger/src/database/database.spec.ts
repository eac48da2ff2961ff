import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '@turnyard/service';
import {
  atEnd,
  clientOf,
  eventually,
  followHint,
  runProcess,
  scratch,
  startLedger,
  startPostgres,
  startService,
  testRuntime,
} from '@turnyard/testing';
import { sql } from 'kysely';
import { openDatabase } from './open';

const watchFsync = `
  const fs = require('node:fs');
  const real = fs.fsyncSync;
  fs.fsyncSync = (descriptor) => {
    real(descriptor);
    fs.appendFileSync(__dirname + '/synced', fs.readlinkSync('/proc/self/fd/' + descriptor) + '\\n');
  };
  require('node:module').syncBuiltinESMExports();`;

it('PGlite survives a killed first start, syncs its log before it answers, and takes one ledger', async () => {
  const directory = scratch({ 'watch.cjs': watchFsync, 'data/pglite.new/PG_VERSION': 'half made' });
  const env = { TURNYARD_DATA_DIR: join(directory, 'data') };
  const ledger = await startService('ledger', { ...env, NODE_OPTIONS: `--require ${directory}/watch.cjs` });
  const logSyncs = () =>
    readFileSync(join(directory, 'synced'), 'utf8').match(/pglite\/pg_wal\/\w{24}$/gm)?.length ?? 0;
  const before = logSyncs();
  const { token } = await clientOf(ledger.address).identity.exchangeToken({});
  expect(logSyncs()).toBeGreaterThan(before);

  await expect(startService('ledger', env)).rejects.toThrow('DATA_DIR_IN_USE');
  await ledger.kill('SIGKILL');
  const again = await startService('ledger', env);
  expect(await clientOf(again.address, token).identity.exchangeToken({})).toHaveProperty('token');
  expect(await again.kill()).toBe(0);
});

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});

it('replicas migrate one PostgreSQL together, and outlive its restart', async () => {
  const [first, second] = await Promise.all([startLedger(postgres.url), startLedger(postgres.url)]);
  const { token } = await clientOf(first.address).identity.exchangeToken({});
  await postgres.kill('SIGQUIT');
  const { identity } = clientOf(second.address, token);
  const refused = identity.exchangeToken({});
  await expect(refused).rejects.toMatchObject({ isRetryable: true });
  const late = startLedger(postgres.url, { TURNYARD_START_WAIT_SECONDS: '60' });
  await expect(startLedger(postgres.url, { TURNYARD_START_WAIT_SECONDS: '1' })).rejects.toThrow(
    /waiting to start[^]*ECONNREFUSED/,
  );
  await postgres.restart();
  await late;
  await followHint('UNAVAILABLE', refused, () => eventually(() => identity.exchangeToken({})));
});

it("takes a URL's options, and its own over them", async () => {
  const options = encodeURIComponent('-c work_mem=7MB -c synchronous_commit=off -c timezone=Asia/Tokyo');
  const databaseUrl = `${postgres.url}?options=${options}&application_name=mine`;
  const { db, byKey, close } = await openDatabase(testRuntime(), { databaseUrl, databaseConnections: 2 });
  atEnd(close);
  const names = ['work_mem', 'application_name', 'synchronous_commit', 'timezone', 'enable_seqscan'];
  const settings = sql`select current_setting(name) as value from unnest(${names}::text[]) name`;
  const settingsOf = async (each) => (await settings.execute(each)).rows.map(({ value }) => value);
  expect(await settingsOf(db)).toEqual(['7MB', 'mine', 'on', 'UTC', 'on']);
  expect(await settingsOf(byKey)).toEqual(['7MB', 'mine', 'on', 'UTC', 'off']);
});

it('names every wrong setting at once', async () => {
  const { code, stderr } = await runProcess(process.execPath, [builtFile('ledger.js'), '--port', 'many']);
  expect(code).toBe(2);
  expect(JSON.parse(stderr)).toMatchObject({
    error_code: 'INVALID_SETTING',
    message: expect.stringMatching(/--port[^]*TURNYARD_SECRET\): required/),
  });
});
