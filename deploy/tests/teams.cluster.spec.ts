// The two teams of helm/examples/teams.yaml, from the install to a first turn.
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { helm, kubectl, shared, TEAM_CREDENTIALS } from '@turnyard/cluster';
import { startScriptedModel } from '@turnyard/scripted-model';
import { builtFile } from '@turnyard/service';
import { atEnd, eventually, runProcess, scratch, startProcess } from '@turnyard/testing';
import { parse } from 'yaml';

const plan = `
name: first
model: claude-sonnet-4-5
stages: [{ name: only, instructions: Sign your name., milestones: [{ goal: It is signed., command: test -s signed }] }]`;

let release;
const tokens = { payments: TEAM_CREDENTIALS['payments-lead'] };
const as = (team) => release.connect({ token: tokens[team] });
const exec = (team, workspace, command) =>
  as(team).tools.call({ workspace, name: 'exec_in_container', args: { command } });
const accountToken = async (account, audience) =>
  (await kubectl(['create', 'token', account, '-n', release.namespace, '--audience', audience])).trim();

beforeAll(async () => {
  release = await shared();
  await kubectl(['create', 'serviceaccount', 'runner', '-n', release.namespace]);
  atEnd(() => kubectl(['delete', 'serviceaccount', 'runner', '-n', release.namespace]));
  tokens.research = await accountToken('runner', 'turnyard');
});

test.each([
  ['payments', 'a key from a Secret'],
  ['research', "its pods' service account"],
])('%s runs a first turn with %s', async (team) => {
  const calls = [{ name: 'exec_in_container', arguments: { command: `echo ${team} >>signed` } }];
  const model = await startScriptedModel(({ index }) => (index === 0 ? { calls } : { text: 'Signed.' }));
  atEnd(model.close);
  const env = { TURNYARD_TOKEN: tokens[team], ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'scripted' };
  for (const args of [
    ['workspace', 'create', 'ours'],
    ['run', `${scratch({ 'plan.yaml': plan })}/plan.yaml`, '--workspace', 'ours'],
  ]) {
    const { code, stdout, stderr } = await release.cli(args, env);
    expect([code, code && stdout + stderr]).toEqual([0, 0]);
  }
});

test('each team has its own files under the same name, and its own budget', async () => {
  expect((await exec('payments', 'ours', 'cat signed')).text).toMatch(/^(?![^]*research)[^]*payments/);
  expect((await exec('research', 'ours', 'cat signed')).text).toMatch(/^(?![^]*payments)[^]*research/);
  const budgetsOf = async (team) => (await release.cli(['budget', 'show'], { TURNYARD_TENANT: team })).stdout;
  expect(await budgetsOf('payments')).toContain('500');
  expect(await budgetsOf('research')).not.toContain('500');
});

test('a token for another audience, or of another account, opens nothing', async () => {
  const codeOf = async (...args) =>
    release
      .connect({ token: await accountToken(...args) })
      .tools.list()
      .catch(({ code }) => code);
  expect(await codeOf('runner', 'elsewhere')).toBe('UNAUTHENTICATED');
  expect(await codeOf('default', 'turnyard')).toBe('PERMISSION_DENIED');
});

test('a team is held to its own limit of sandboxes, and to its profiles', async () => {
  await as('payments').workspaces.create('second');
  expect((await exec('payments', 'second', 'true')).error).toMatchObject({ errorCode: 'TENANT_LIMIT_REACHED' });
  await expect(as('payments').workspaces.create('cad', { profile: 'openscad' })).rejects.toMatchObject({
    code: 'PERMISSION_DENIED',
  });
  await as('payments').sandboxes.reset('ours');
  expect((await exec('payments', 'second', 'true')).error).toBeUndefined();
});

test('a mail waits for approval, and the webhook is signed with a Secret that only the gateway has', async () => {
  const inRelease = (...args) => kubectl(['-n', release.namespace, ...args]);
  const listener = `require('http').createServer((request, response) => request.toArray().then((body) => {
    console.log(JSON.stringify({ ...request.headers, body: body.join('') }));
    response.end();
  })).listen(8080)`;
  atEnd(() => inRelease('delete', 'pod,service', 'webhook', '--now'));
  await inRelease(
    'run',
    'webhook',
    '--image=node:26-trixie-slim',
    '--expose',
    '--port=8080',
    '--command',
    '--',
    'node',
    '-e',
    listener,
  );
  await eventually(
    () => release.exec('tool-gateway', ['timeout', '2', 'bash', '-c', '</dev/tcp/webhook/8080']),
    60_000,
  );

  const args = { to: ['someone@elsewhere.invalid'], subject: 'Hello', body: 'Hello.' };
  const { error } = await as('payments').tools.call({ workspace: 'ours', name: 'send_mail', args });
  expect(error).toMatchObject({ errorCode: 'APPROVAL_PENDING' });
  const heard = await eventually(async () => JSON.parse(await inRelease('logs', 'webhook')), 60_000);
  const signed = `${heard['webhook-id']}.${heard['webhook-timestamp']}.${heard.body}`;
  const signature = createHmac('sha256', TEAM_CREDENTIALS['webhook-secret']).update(signed).digest('base64');
  expect(heard['webhook-signature']).toBe(`v1,${signature}`);

  const { items } = JSON.parse(await inRelease('get', 'deployments,daemonsets,configmaps', '-o', 'json'));
  const naming = items.filter((each) => JSON.stringify(each).includes('webhook-secret'));
  expect(naming.map(({ metadata }) => metadata.name)).toEqual(['turnyard-tool-gateway']);
});

test('a pod that is set up as the docs say calls as its team', async () => {
  const { namespace, tls } = release;
  const [, yaml] = /```yaml\n([^`]+)```/.exec(readFileSync('docs/install.md', 'utf8'));
  const spec = { ...parse(yaml.replace('turnyard.turnyard', `turnyard.${namespace}`)), restartPolicy: 'Never' };
  const [ledger] = await release.pods('ledger');
  Object.assign(spec.containers[0], { image: ledger.spec.containers[0].image, args: ['workspace', 'list'] });
  const items = [
    { kind: 'ConfigMap', metadata: { namespace, name: 'turnyard-ca' }, data: { 'ca.crt': tls.ca } },
    { kind: 'Pod', metadata: { namespace, name: 'agent' }, spec },
  ]
    .map((item) => JSON.stringify({ apiVersion: 'v1', ...item }))
    .join('');
  await kubectl(['create', '-f', '-'], items);
  atEnd(() => kubectl(['delete', '-f', '-'], items));
  await eventually(async () => expect(await kubectl(['logs', 'agent', '-n', namespace])).toContain('ours'), 60_000);
});

test("a team that is made as the install's notes say works, until its suspension ends its pod", async () => {
  const notes = await helm(['get', 'notes', 'turnyard', '-n', release.namespace]);
  const [forward, ...commands] = notes.match(/(?<=^ {2})(kubectl|export|turnyard) .+/gm);
  await startProcess('sh', ['-c', `exec ${forward.replace(/&$/, '')}`], /^Forwarding/);
  const script = [`turnyard() { node '${builtFile('turnyard.js')}' "$@"; }`, ...commands].join('\n');
  // Another spec may have left a failed profile behind, for which `status` exits with 1.
  const { stdout } = await runProcess('sh', ['-c', script], { cwd: scratch() });
  expect(stdout).toContain('Driver: kubernetes');
  [tokens.mine] = /ty_\S+/.exec(stdout);
  await as('mine').workspaces.create('ours');
  const [pod] = /sbx-\w+/.exec((await exec('mine', 'ours', 'hostname')).text);
  expect((await release.cli(['tenant', 'suspend', 'my-team'])).code).toBe(0);
  await eventually(
    async () => expect(await kubectl(['get', 'pods', '-n', release.sandboxNamespace])).not.toContain(pod),
    60_000,
  );
});
