import { join } from 'node:path';
import { kubeConfig, kubectl, createNamespace } from '@turnyard/cluster';
import { atEnd, cli, eventually, freePort, scratch } from '@turnyard/testing';

async function doctor(args = [], env = {}) {
  const { code, stdout } = await cli(['doctor', '--cluster', '--json', ...args], { env });
  const { findings } = JSON.parse(stdout);
  const lacking = findings.filter(({ ok }) => !ok).map(({ check, message }) => [check, message]);
  return { code, checks: findings.map(({ check }) => check), lacking: Object.fromEntries(lacking) };
}

function configWith({ cluster, user }) {
  const config = {
    clusters: [{ name: 'it', cluster }],
    users: [{ name: 'it', user }],
    contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
    'current-context': 'it',
  };
  return { KUBECONFIG: join(scratch({ config: JSON.stringify(config) }), 'config') };
}

async function runtimeClass(handler) {
  const name = `test-${handler}-${process.pid}`;
  const body = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name }, handler };
  await kubectl(['create', '-f', '-'], JSON.stringify(body));
  atEnd(() => kubectl(['delete', 'runtimeclass', name]));
  return name;
}

test('a cluster that has everything passes, and keeps no namespace of the doctor', async () => {
  const { code, checks, lacking } = await doctor();
  expect(lacking).toEqual({});
  expect(checks).toEqual(expect.arrayContaining(['gVisor', 'NetworkPolicy', 'StorageClass']));
  expect(code).toBe(0);
  expect(await kubectl(['get', 'namespaces'])).not.toMatch(/turnyard-doctor-\S+\s+Active/);
});

test('a RuntimeClass that runs runc, and a policy with no effect, are both named', async () => {
  const running = doctor(['--runtime-class', await runtimeClass('runc')]);
  await eventually(async () =>
    expect(await kubectl(['delete', 'networkpolicy', '-n', await doctorsNamespace(), 'denied'])).toContain('deleted'),
  );
  expect(await running).toMatchObject({
    code: 1,
    lacking: {
      gVisor: expect.stringContaining('not run in gVisor'),
      NetworkPolicy: expect.stringContaining('reached'),
    },
  });
});

const doctorsNamespace = async () => /(turnyard-doctor-\S+)\s+Active/.exec(await kubectl(['get', 'namespaces']))[1];

test('a missing RuntimeClass is named with those that exist', async () => {
  expect((await doctor(['--runtime-class', 'gvsior'])).lacking).toEqual({
    RuntimeClass: expect.stringMatching(/no "gvsior".*gvisor/),
  });
});

test('a handler that the node lacks is named', async () => {
  expect((await doctor(['--runtime-class', await runtimeClass('absent')])).lacking).toEqual({
    'test pods': expect.stringContaining('"absent"'),
  });
});

test('missing rights are named', async () => {
  const namespace = await createNamespace();
  const token = (await eventually(() => kubectl(['create', 'token', 'default', '-n', namespace]))).trim();
  const { server, caFile, caData } = kubeConfig.getCurrentCluster();
  const cluster = { server, 'certificate-authority': caFile, 'certificate-authority-data': caData };
  const { lacking } = await doctor([], configWith({ cluster, user: { token } }));
  expect(lacking.rights).toContain('namespaces, persistentvolumes');
  expect(lacking.RuntimeClass).toMatch(/^runtimeclasses.* is forbidden/);
});

test('a cluster that does not answer is named', async () => {
  const server = `https://127.0.0.1:${await freePort()}`;
  const { code, lacking } = await doctor([], configWith({ cluster: { server }, user: { token: 'none' } }));
  expect({ code, lacking }).toEqual({
    code: 1,
    lacking: { Kubernetes: expect.stringContaining(`${server}: connect ECONNREFUSED`) },
  });
});
