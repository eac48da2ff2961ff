// Every host that these tests name is the one pod that they start.
import { core, kubectl, podExec, shared } from '@turnyard/cluster';
import { atEnd, eventually } from '@turnyard/testing';
import { newWorkspace } from '../workspace.fixture';
import { connectionsOf, INSTALL, registryFiles, serveFiles, USE } from './registries.fixture';

/** The profiles in deploy/tests/shared-values.yaml name it. */
const namespace = 'test-egress';
const [REGISTRY, OTHER] = ['registry', 'other'].map((name) => `${name}.${namespace}.svc.cluster.local:8080`);
const fetching = (url) => `python3 -c 'import urllib.request as u; u.urlopen("${url}", timeout=2)'`;

let release, packages, registryIp;
beforeAll(async () => {
  release = await shared();
  const files = JSON.stringify(registryFiles(`http://${REGISTRY}/npm/`));
  const labels = { app: 'registry' };
  const script = `require('http').createServer((${serveFiles})(${files})).listen(8080)`;
  const container = { name: 'registry', image: 'node:26-trixie-slim', command: ['node', '-e', script] };
  const items = [
    { kind: 'Namespace', metadata: { name: namespace } },
    {
      kind: 'Pod',
      metadata: { name: 'registry', namespace, labels },
      spec: { terminationGracePeriodSeconds: 0, containers: [container] },
    },
    ...['registry', 'other'].map((name) => ({
      kind: 'Service',
      metadata: { name, namespace },
      spec: { clusterIP: 'None', selector: labels },
    })),
  ].map((item) => ({ apiVersion: 'v1', ...item }));
  atEnd(() => core.deleteNamespace({ name: namespace }));
  // A new namespace takes no pod until it has its service account.
  await eventually(() => kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items })));
  await kubectl(['wait', '-n', namespace, 'pod/registry', '--for=condition=Ready', '--timeout=60s']);
  registryIp = (await core.readNamespacedPod({ namespace, name: 'registry' })).status.podIP;
  await eventually(() => fetch(`http://${registryIp}:8080/`));
  packages = await newWorkspace(release.turnyard, 'packages');
}, 300_000);

test('npm and pip install through the proxy, and the packages outlast a reset', async () => {
  await packages.sh(INSTALL);
  await packages.reset();
  expect(await packages.sh(USE)).toBe('from npm\nfrom pip');
  expect(new Set(await connectionsOf(release.turnyard, packages.name))).toEqual(new Set([`${REGISTRY} OK`]));
}, 180_000);

test("a sandbox gets neither past the proxy nor to another profile's host", async () => {
  const direct = await packages.exec(`no_proxy='*' ${fetching(`http://${registryIp}:8080/npm/yard-pad`)}`);
  expect(direct.output).toMatch(/timed out|refused|unreachable/);
  expect((await packages.exec(fetching(`http://${OTHER}/npm/yard-pad`))).error).toMatchObject({
    errorCode: 'EGRESS_REFUSED',
    message: expect.stringContaining(`the proxy refused ${OTHER}`),
    isRetryable: false,
  });
  expect((await connectionsOf(release.turnyard, packages.name)).at(-1)).toBe(`${OTHER} EGRESS_REFUSED`);
});

test('a listed name that leads into the cluster is refused, since its address is not listed', async () => {
  const { name, exec } = await newWorkspace(release.turnyard, 'names-only');
  expect((await exec(fetching(`http://${OTHER}/npm/yard-pad`))).code).toBe('EGRESS_REFUSED');
  const { records } = await release.turnyard.audit.listAuditRecords({ workspace: name, tool: 'connect' });
  expect(records).toMatchObject([{ argumentsJson: expect.stringContaining('has a private address') }]);
});

test('the relay speaks only TLS, and the container beside it cannot read its secrets', async () => {
  const [{ metadata, status }] = await release.pods('egress');
  const ask = `exec 3<>/dev/tcp/${status.podIP}/3128; printf 'GET http://${REGISTRY}/ HTTP/1.1\\r\\n\\r\\n' >&3`;
  expect(await packages.sh(`${ask} && echo sent && timeout 20 cat <&3 2>/dev/null | grep -ac HTTP; :`)).toBe('sent\n0');

  const search = ['sh', '-c', 'cat /proc/[0-9]*/environ 2>/dev/null | grep -ac TURNYARD_SECRE[T]; :'];
  const found = ['egress', 'squid'].map((container) => podExec(release.namespace, metadata.name, container, search));
  expect(await Promise.all(found)).toEqual(['1\n', '0\n']);
});
