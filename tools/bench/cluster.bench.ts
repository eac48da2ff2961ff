// Sandboxes on the cluster that KUBECONFIG names, against Kubernetes' own ways to do the same.
import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import { core, createNamespace, install, podExec } from '@turnyard/cluster';
import { SandboxState } from '@turnyard/sdk';
import { eventually, scratch } from '@turnyard/testing';
import { Agent, setGlobalDispatcher } from 'undici';
import { timeDownloads } from './downloads';
import { timeFeatures } from './features';
import { reportIdleSandbox, reportServices } from './footprint';
import { median, race, report, timeMs } from './measure';

const FILES = 8000;
const STARTS = 7;
const workspace = 'bench';

/** Real source files, and the very rg that grep_search runs. */
function sourceTree(): string {
  const root = scratch();
  const paths = readdirSync('node_modules/', { recursive: true, encoding: 'utf8' }).filter((path) =>
    /^[^.].*\/[^/]+\.d\.ts$|\/index\.js$/.test(path),
  );
  assert(paths.length >= FILES);
  for (const path of paths.slice(0, FILES))
    cpSync(join('node_modules', path), join(root, path.replaceAll('node_modules', 'nested')));
  cpSync(rgPath, join(root, 'rg'));
  return root;
}

const namespace = await createNamespace();
const site = `site.${namespace}.svc.cluster.local:8080`;
const egress = { hosts: [site], addresses: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10'] };
const online = { image: 'node:26-trixie', cpuRequest: 0.01, warm: 0, egress };
const release = await install(namespace, { sandboxes: { profiles: { online } } });
const { turnyard, sandboxNamespace } = release;
await reportServices(release);
// Early, so that the services have compiled their code by the time that sandboxes are timed, as in an install in use.
setGlobalDispatcher(new Agent({ connect: release.tls }));
await timeFeatures({ ...release, tlsName: release.tls.servername }, `https://${release.address}`);
await turnyard.sandboxes.reset('features');
assert.equal((await release.cli(['workspace', 'create', workspace, '--from', sourceTree()])).code, 0);

async function call(name: string, args: object, where = workspace): Promise<string> {
  const { error, text } = await turnyard.tools.call({ workspace: where, name, args });
  assert(!error, text);
  return text;
}

const sandboxIn = (state: SandboxState) =>
  eventually(async () => {
    const found = (await turnyard.sandboxes.list()).find((each) => each.state === state);
    assert(found);
    return found;
  }, 60_000);

/** A bare pod of the sandboxes' image, with no init container and no volume. */
async function startPod(name: string, command: string[], runtimeClassName?: string): Promise<void> {
  const containers = [{ name, image: online.image, command }];
  const spec = { runtimeClassName, terminationGracePeriodSeconds: 0, containers };
  await core.createNamespacedPod({ namespace, body: { metadata: { name, labels: { name } }, spec } });
  await eventually(
    async () => assert((await core.readNamespacedPod({ namespace, name })).status?.containerStatuses?.[0]?.ready),
    120_000,
  );
}

async function coldPodMs(name: string): Promise<number> {
  const ms = await timeMs(() => startPod(name, ['sleep', 'inf'], 'gvisor'));
  await core.deleteNamespacedPod({ namespace, name });
  return ms;
}

async function firstOutputMs(): Promise<number> {
  await turnyard.sandboxes.reset(workspace);
  await sandboxIn(SandboxState.SPARE);
  // Lets the node finish with the pods that have just ended.
  await sleep(1500);
  const start = performance.now();
  let ms: number | undefined;
  for await (const { output } of turnyard.tools.stream({
    workspace,
    name: 'exec_in_container',
    args: { command: 'echo up' },
  }))
    if (output) ms ??= performance.now() - start;
  assert(ms);
  await sandboxIn(SandboxState.SPARE);
  return ms;
}

async function claims(): Promise<{ sum: number; count: number }> {
  const [metrics = ''] = await release.metrics('sandbox-scheduler');
  const read = (part: string) =>
    Number(
      new RegExp(`^turnyard_sandbox_claim_duration_seconds_${part}\\{.*start="warm".*\\} (.+)`, 'm').exec(metrics)?.[1],
    );
  return { sum: read('sum'), count: read('count') };
}

await firstOutputMs();
const starts: { warm: number; cold: number; claim: number }[] = [];
for (let round = 0; round < STARTS; round++) {
  const [cold, before, warm, after] = [
    await coldPodMs(`cold-${round}`),
    await claims(),
    await firstOutputMs(),
    await claims(),
  ];
  assert.equal(after.count, before.count + 1);
  starts.push({ warm, cold, claim: (after.sum - before.sum) * 1000 });
}
const start = (part: 'warm' | 'cold' | 'claim') => median(starts.map((each) => each[part]));

const pod = await core.readNamespacedPod({
  namespace: sandboxNamespace,
  name: (await sandboxIn(SandboxState.CLAIMED)).id,
});
const inPod = (command: string[]) =>
  podExec(sandboxNamespace, pod.metadata?.name ?? '', pod.spec?.containers[0]?.name ?? '', command);
// An agent's commands are apart, with the model's turn between them.
await turnyard.workspaces.create('empty');
await call('exec_in_container', { command: 'true' }, 'empty');
await sandboxIn(SandboxState.SPARE);
const times = { ours: [] as number[], large: [] as number[], api: [] as number[] };
for (let round = 0; round < 41; round++) {
  await sleep(150);
  times.ours.push(await timeMs(() => call('exec_in_container', { command: '/bin/true' }, 'empty')));
  await sleep(150);
  times.large.push(await timeMs(() => call('exec_in_container', { command: '/bin/true' })));
  await sleep(150);
  times.api.push(await timeMs(() => inPod(['/bin/true'])));
}
const execApi = { name: 'the Kubernetes exec API', value: median(times.api) };

const pattern = 'createWriteStream\\w*\\(';
const grep = await race(7, {
  ours: async () => assert.match(await call('grep_search', { pattern }), /createWriteStream/),
  inside: async () =>
    assert.match(await call('exec_in_container', { command: `./rg -n '${pattern}' .` }), /createWriteStream/),
});

const coldPod = { name: 'a cold pod, create to Ready', value: start('cold') };
report({
  what: `no pod to first output, ${FILES} files`,
  unit: 'ms',
  ours: start('warm'),
  peer: coldPod,
  atMost: 1 / 20,
});
report({ what: 'claiming a warm pod', unit: 'ms', ours: start('claim'), peer: execApi, atMost: 1 / 4 });
report({
  what: '/bin/true through exec_in_container, in an empty workspace',
  unit: 'ms',
  ours: median(times.ours),
  peer: execApi,
  atMost: 0.4,
});
report({
  what: `the same in ${FILES} files, which are then scanned for changes`,
  unit: 'ms',
  ours: median(times.large),
  peer: execApi,
  atMost: 0.4,
});
report({
  what: `grep_search, ${FILES} files`,
  unit: 'ms',
  ours: grep.ours,
  peer: { name: 'rg inside the pod', value: grep.inside },
  atMost: 1 / 8,
});

const serve =
  "require('http').createServer(({ url }, to) => to.end(Buffer.alloc(parseInt(url.slice(1))))).listen(8080)";
await Promise.all([startPod('site', ['node', '-e', serve]), startPod('direct', ['sleep', 'inf'], 'gvisor')]);
await reportIdleSandbox(await sandboxIn(SandboxState.SPARE), 'direct');
const service = { metadata: { name: 'site' }, spec: { clusterIP: 'None', selector: { name: 'site' } } };
await core.createNamespacedService({ namespace, body: service });
await turnyard.workspaces.create('online', { profile: 'online' });
const direct = (command: string) => podExec(namespace, 'direct', 'direct', ['sh', '-c', command]);
await eventually(() => direct(`curl -fsS http://${site}/0`));
await timeDownloads(site, (command) => call('exec_in_container', { command }, 'online'), direct);
