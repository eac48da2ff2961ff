// One story, in order: a production install, its backup, and a default install that takes over from it.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { core, createNamespace, helm, install, kubectl, readValues } from '@turnyard/cluster';
import { eventually, runProcess, scratch } from '@turnyard/testing';
import { ADMIN_KEY, prepareProduction } from './production.fixture';
import { handshake, refreshSecrets } from './tls.fixture';

let release, production, session;
const backups = scratch();

const exec = (command) =>
  release.turnyard.tools.call({ workspace: 'kept', name: 'exec_in_container', args: { command } });
const hearOfLoss = async () => expect((await exec('true')).error).toMatchObject({ errorCode: 'SANDBOX_LOST' });

async function sh(command) {
  const { error, text } = await exec(command);
  expect(error).toBeUndefined();
  return text;
}

/** Runs the block of docs/operations.md that holds `word`, in another namespace. */
async function followDocs(word, namespace) {
  const blocks = [...readFileSync('docs/operations.md', 'utf8').matchAll(/```sh\n([^`]+)```/g)];
  const script = blocks.find(([, block]) => block.includes(word))[1].replaceAll('-n turnyard', `-n ${namespace}`);
  const { code, stderr } = await runProcess('sh', ['-ec', script], { cwd: backups });
  expect([code, code && stderr]).toEqual([0, 0]);
}

const uninstall = () => helm(['uninstall', 'turnyard', '-n', release.namespace, '--wait']);

test("production values use the operator's stores, keys and certificate, and bring none of their own", async () => {
  const namespace = await createNamespace();
  production = await prepareProduction(namespace);
  const values = readValues('helm/examples/production.yaml');
  values.tls.trust = production.trust;
  release = await install(namespace, values);

  const names = await kubectl(['get', 'statefulsets,secrets,horizontalpodautoscalers', '-n', namespace, '-o', 'name']);
  expect(names).not.toMatch(/statefulset|secret\/turnyard(-tls|-ca)?\n/);
  expect(names).toContain('autoscaling/turnyard-ledger');
  expect(release.token).toBe(ADMIN_KEY);
  expect((await release.turnyard.sandboxes.status()).faults).toEqual([]);
  await release.turnyard.workspaces.create('kept');
  await sh('echo first >file');
  session = await release.turnyard.startSession({ model: 'claude-sonnet-4-5', messages: [{ text: 'Remember me.' }] });
  await session.render();
});

test('a renewed certificate is served without a restart', async () => {
  const { serialNumber } = new X509Certificate(await production.renew());
  await refreshSecrets(release.namespace);
  const [ledger] = await release.pods('ledger');
  for (const host of [release.address.split(':')[0], ledger.status.podIP]) {
    await eventually(
      async () => expect(await handshake({ host, port: 7410, ...release.tls })).toMatchObject({ serialNumber }),
      120_000,
    );
  }
  expect(await sh('cat file')).toContain('first');
});

test('a backup, made and restored as the docs say, gives a working install on new disks', async () => {
  await followDocs('pg_dump', production.stores);
  await uninstall();
  await kubectl(['delete', 'statefulsets', '--all', '-n', production.stores, '--wait=false']);

  release = await install(await createNamespace());
  await followDocs('pg_restore', release.namespace);
  // These pods stop with no time to drain, so a call could still be sent to one.
  await eventually(async () => {
    const { items } = await core.listNamespacedPod({ namespace: release.namespace });
    expect(items.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name)).toEqual([]);
    await Promise.all([release.turnyard.workspaces.checkpoints('kept'), release.turnyard.sandboxes.status()]);
  }, 120_000);
  const restored = await eventually(() => release.turnyard.sessions.getSession({ session: session.id }));
  expect(restored).toMatchObject({ id: session.id });
  expect((await release.cli(['prompt', 'show', session.id])).stdout).toContain('Remember me.');
  await hearOfLoss();
  expect(await sh('echo second >>file; cat file')).toContain('first\nsecond');
});

test('the bundled PostgreSQL comes back from a crash, whatever its lock files say', async () => {
  const server = await release.exec('postgresql', ['sh', '-c', 'head -1 $PGDATA/postmaster.pid']);
  // It would refuse these as it would the id of a live process, which a test cannot foresee.
  const crash = `truncate -s0 $PGDATA/postmaster.pid /var/run/postgresql/.s.PGSQL.5432.lock; kill -9 ${server}`;
  await release.exec('postgresql', ['sh', '-c', crash]).catch(() => undefined);
  await eventually(async () => {
    const [{ status }] = await release.pods('postgresql');
    expect(status.containerStatuses[0]).toMatchObject({ restartCount: 1, ready: true });
    expect(await release.turnyard.sessions.getSession({ session: session.id })).toMatchObject({ id: session.id });
  });
});

test('an uninstall ends the sandboxes, and the next install has the same key, records and files', async () => {
  await sh('echo third >>file');
  const { namespace, sandboxNamespace, token, tls } = release;
  await uninstall();
  expect((await core.listNamespacedPod({ namespace: sandboxNamespace })).items).toEqual([]);

  release = await install(namespace);
  expect(release).toMatchObject({ token, tls });
  expect(await release.turnyard.sessions.getSession({ session: session.id })).toMatchObject({ id: session.id });
  await hearOfLoss();
  expect(await sh('cat file')).toContain('first\nsecond\nthird');
});

test('helm test runs a turn, and no pod has had to restart', async () => {
  expect(await helm(['test', 'turnyard', '-n', release.namespace, '--logs'])).toContain('A turn ran');
  const { items } = await core.listNamespacedPod({ namespace: release.namespace });
  expect(items.filter(({ status }) => status.containerStatuses[0].restartCount > 0)).toEqual([]);
});

test('a service that is still starting stops when it is told to', async () => {
  const inRelease = (...args) => kubectl([...args, '-n', release.namespace]);
  await inRelease('set', 'env', 'deployment/turnyard-ledger', 'TURNYARD_DATABASE_URL=postgres://127.0.0.1:1/none');
  const waiting = await eventually(async () => {
    const logs = await inRelease('logs', '-l', 'app.kubernetes.io/component=ledger', '--prefix');
    return /^\[(pod\/[^/]+).*waiting to start/m.exec(logs)[1];
  }, 90_000);
  expect(await inRelease('delete', waiting, '--timeout=60s')).toContain('deleted');
});
