// Policy and approvals as their users meet them, in embedded mode.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { ApprovalState, Outcome } from '@turnyard/sdk';
import { eventually, followHint, scratch, startServer } from '@turnyard/testing';
import { parsePolicy, policyOf } from '@turnyard/tools';
import { auditOf, newWorkspace, toolsIn } from '../calls/tools.fixture';
import { serveHttp } from '../git/server.fixture';
import { startSmtp } from '../outward/servers.fixture';
import { held, mail, waitIn } from './approvals.fixture';

const KEY = Buffer.from('the key that signs the announcements');
const RULES = [
  { tool: 'send_mail', recipient_domains: ['example.com'], decision: 'allow' },
  { tool: 'send_mail', recipient_domains: ['evil.test'], decision: 'deny' },
  { tool: 'exec_in_container', decision: 'ask' },
];
const posts: { headers; body }[] = [];
let server, env, smtp, agent, tools, workspace;

const ask = (name, args) => held(server.turnyard, tools, name, args);
const setPolicy = (document) => server.turnyard.policy.setPolicy({ policy: policyOf(parsePolicy(document)) });
const failsWith = (promise, code) => expect(promise).rejects.toMatchObject({ code });

beforeAll(async () => {
  smtp = await startSmtp();
  // It fails the first announcement that it gets.
  const url = await serveHttp(async (request, response) => {
    const count = posts.push({ headers: request.headers, body: await readAll(request) });
    response.writeHead(count === 1 ? 500 : 204).end();
  });
  env = {
    ...smtp.env,
    TURNYARD_MAIL_SERVERS: JSON.stringify([smtp.setting]),
    TURNYARD_WEBHOOKS: JSON.stringify([{ tenant: '*', url, secret: `whsec_${KEY.toString('base64')}` }]),
  };
  server = await startServer({ env });
  await setPolicy({ rules: RULES });
});

beforeEach(async () => {
  ({ workspace } = await newWorkspace(server.turnyard));
  agent = await server.turnyard.asAgent({ workspace });
  tools = toolsIn(agent, workspace);
});
afterEach(() => agent.close());

test('a signed webhook announces a request, until it is taken', async () => {
  const { id } = await ask('send_mail', mail('announced'));
  await eventually(() => expect(posts).toHaveLength(2));
  const { headers, body } = posts[1]!;
  const signature = createHmac('sha256', KEY).update(`${id}.${headers['webhook-timestamp']}.${body}`).digest('base64');
  expect(headers).toMatchObject({ 'webhook-id': id, 'webhook-signature': `v1,${signature}` });
  expect(JSON.parse(body)).toMatchObject({
    type: 'approval.requested',
    data: { id, tenant: 'default', workspace, summary: 'Mail to ada@example.org: announced' },
  });
});

test('the policy allows, asks and denies, and the audit has each decision and outcome', async () => {
  await tools.ok('send_mail', mail('allowed', 'ada@example.com'));
  const denial = await tools.fails(
    'POLICY_DENIED',
    'send_mail',
    mail('denied', 'ada@example.com', { cc: ['eve@evil.test'] }),
  );
  expect(denial).toMatchObject({ message: expect.stringContaining('eve@evil.test'), isRetryable: false });
  await followHint('POLICY_DENIED', denial, () => tools.ok('find_files', { pattern: '*' }));
  const request = await ask('send_mail', mail('asked'));
  await request.succeeds();
  expect(['allowed', 'denied', 'asked'].map((subject) => smtp.mails(subject).length)).toEqual([1, 0, 1]);

  const asked = {
    subject: expect.stringMatching(/^agent#/),
    approval: request.id,
    argumentsJson: JSON.stringify(mail('asked')),
  };
  const records = await auditOf(server.turnyard, { workspace, tool: 'send_mail' });
  expect(records).toMatchObject([
    { decision: 'allow', outcome: Outcome.SUCCEEDED },
    { decision: 'deny', errorCode: 'POLICY_DENIED' },
    { ...asked, decision: 'ask', outcome: Outcome.HELD },
    { ...asked, decision: 'approved', approver: 'operator#1', outcome: Outcome.SUCCEEDED },
  ]);
  const { stdout } = await server.cli(['audit', '--approval', request.id, '--decision', 'approved']);
  expect(stdout.trim().split('\n').slice(1)).toEqual([expect.stringMatching(/approved by operator#1 +succeeded/)]);
});

test('the policy holds over MCP too', async () => {
  const params = { name: 'send_mail', arguments: mail('over MCP', 'eve@evil.test') };
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const response = await fetch(`http://${server.httpAddress}/mcp`, {
    method: 'POST',
    headers: { ...headers, authorization: `Bearer ${server.token}` },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  });
  expect(await response.text()).toContain('POLICY_DENIED');
});

test('an agent can neither decide, set the policy, see the requests of another, nor ask twice', async () => {
  const { id: approval, shown, approve } = await ask('send_mail', mail('guarded'));
  await failsWith(agent.approvals.approve({ approval }), 'PERMISSION_DENIED');
  await failsWith(agent.approvals.reject({ approval }), 'PERMISSION_DENIED');
  await failsWith(agent.policy.setPolicy({ policy: {} }), 'PERMISSION_DENIED');
  await failsWith(server.turnyard.approvals.approve({ approval, digest: 'another' }), 'INVALID_ARGUMENT');
  await (await newWorkspace(server.turnyard)).fails('APPROVAL_NOT_FOUND', 'wait_for_approval', { approval });

  expect((await ask('send_mail', mail('guarded'))).id).toBe(approval);
  expect((await agent.approvals.listApprovals({})).approvals).toMatchObject([{ id: approval }]);
  const pending = await tools.fails('APPROVAL_PENDING', 'wait_for_approval', { approval, timeout_seconds: 0 });
  expect((await shown()).state).toBe(ApprovalState.PENDING);
  await approve();
  await followHint('APPROVAL_PENDING', pending, () => tools.ok('wait_for_approval', waitIn(pending)));
  await followHint('APPROVAL_NOT_FOUND', tools.call('wait_for_approval', { approval: 'none' }), () =>
    tools.ok('wait_for_approval', { approval }),
  );
});

test('a null for an argument that was left out asks for nothing new', async () => {
  const first = await ask('send_mail', mail('once'));
  expect((await ask('send_mail', mail('once', undefined, { cc: null }))).id).toBe(first.id);
});

test('a person reads, approves and rejects on the command line, and the agent hears the reason', async () => {
  const [good, bad] = [
    await ask('send_mail', mail('good')),
    await ask('send_mail', mail('bad', undefined, { body: 'To: x \u202eevil\ufe01' })),
  ];
  const approvals = (...args) => server.cli(['approvals', ...args]);
  const waiting = tools.fails('APPROVAL_REJECTED', 'wait_for_approval', { approval: bad.id });
  const [list, shown] = await Promise.all([approvals('list', '--workspace', workspace), approvals('show', bad.id)]);
  expect(list.stdout).toMatch(new RegExp(`${bad.id} +pending.*bad\n${good.id}`));
  expect(shown.stdout).toContain('\n| To: x \\u{202e}evil\\u{fe01}');
  const [approved] = await Promise.all([
    approvals('approve', good.id, '--digest', (await good.shown()).digest),
    approvals('reject', bad.id, '--reason', 'Too curt.'),
  ]);
  expect(approved).toMatchObject({ code: 0, stdout: expect.stringContaining('took "good"') });
  expect(await waiting).toMatchObject({ message: expect.stringContaining('Too curt.'), isRetryable: false });

  await failsWith(server.turnyard.approvals.reject({ approval: good.id }), 'APPROVAL_CLOSED');
  expect([(await approvals('wait', bad.id)).code, smtp.mails('bad')]).toEqual([1, []]);
  expect(await auditOf(server.turnyard, { workspace, decision: 'rejected' })).toMatchObject([
    { approver: 'operator#1' },
  ]);
  const askAgain = async (subject, body) => (await ask('send_mail', mail(subject, undefined, { body }))).succeeds();
  await followHint('APPROVAL_REJECTED', waiting, () => askAgain('kinder', 'Dear Ada, good morning.'));
  await followHint('APPROVAL_CLOSED', bad.approve(), () => askAgain('bad', 'To: x \u202eevil\ufe01'));
});

test('any tool can be held, and runs only in the workspace that it was asked for', async () => {
  const request = await ask('exec_in_container', { command: 'echo ran | tee out' });
  await tools.fails('FILE_NOT_FOUND', 'read_file_segments', { file_path: 'out' });
  expect(await request.succeeds()).toBe('Exit 0. Output:\nran\n');
  expect(await auditOf(server.turnyard, { workspace, decision: 'approved' })).toMatchObject([
    { changedPaths: ['out'] },
  ]);

  tools = toolsIn(server.turnyard, workspace);
  const late = await ask('exec_in_container', { command: 'touch late' });
  await server.turnyard.workspaces.delete(workspace);
  await server.turnyard.workspaces.create(workspace);
  await late.fails('WORKSPACE_NOT_FOUND');
});

test("a plan tightens the policy and cannot loosen it, and its session's requests outlive all but a stop", async () => {
  const policy = [
    { tool: 'write_file', decision: 'deny' },
    { tool: 'send_mail', recipient_domains: ['example.com'], decision: 'ask' },
    { tool: '*', decision: 'allow' },
  ];
  const plan = {
    name: 'tight',
    model: 'claude-sonnet-4-5',
    tools: ['write_file', 'send_mail'],
    policy,
    stages: [{ name: 'one', instructions: 'Go.' }],
  };
  await server.turnyard.plans.putPlan({ source: { text: JSON.stringify(plan) } });
  const ends = { finished: 'SESSION_STATE_FINISHED', stopped: 'SESSION_STATE_STOPPED' };
  const outcomes = Object.entries(ends).map(async ([subject, state]) => {
    const { id: session } = await server.turnyard.startSession({ plan: 'tight', workspace });
    const refusal = async (name, args) => (await server.turnyard.tools.call({ session, name, args })).error;
    expect((await server.turnyard.tools.list({ session })).at(-1).name).toBe('wait_for_approval');
    expect((await refusal('write_file', { file_path: 'a', content: '' })).message).toContain("The plan's policy");
    expect((await refusal('send_mail', mail(subject, 'eve@evil.test'))).message).toContain("The tenant's policy");
    const wait = waitIn(await refusal('send_mail', mail(subject, 'ada@example.com')));
    await server.turnyard.sessions.endSession({ session, state });
    await server.turnyard.approvals.approve(wait);
    return [
      (await agent.approvals.waitApproval({ ...wait, timeoutSeconds: 50 })).errorCode,
      smtp.mails(subject).length,
    ];
  });
  expect(await Promise.all(outcomes)).toEqual([
    ['', 1],
    ['SESSION_ENDED', 0],
  ]);
});

test('a new policy holds at once, also for what is pending, and its requests expire', async () => {
  const pending = await ask('send_mail', mail('overtaken', 'ada@example.net'));
  const files = scratch({
    'bad.yaml': 'rules: [{tool: send_mail, decision: never}]',
    'good.yaml':
      '\uFEFFexpire_after_seconds: 1\r\nrules:\r\n- {tool: send_mail, recipient_domains: [example.net], decision: deny}\r\n',
  });
  const set = (file) => server.cli(['policy', 'set', join(files, file)]);
  expect(await Promise.all([set('bad.yaml'), set('good.yaml')])).toMatchObject([
    { code: 1, stderr: expect.stringContaining('rules[0].decision') },
    { code: 0, stdout: expect.stringContaining('expire_after_seconds: 1') },
  ]);
  await tools.ok('exec_in_container', { command: 'true' });
  const brief = await ask('send_mail', mail('expired'));
  const [, expired] = await Promise.all([
    pending.fails('POLICY_DENIED'),
    tools.fails('APPROVAL_EXPIRED', 'wait_for_approval', { approval: brief.id }),
  ]);
  await failsWith(brief.approve(), 'APPROVAL_CLOSED');
  await setPolicy({ rules: RULES });
  await followHint('APPROVAL_EXPIRED', expired, async () => (await ask('send_mail', mail('expired'))).succeeds());
  await eventually(async () =>
    expect(await auditOf(server.turnyard, { workspace, decision: 'expired' })).toHaveLength(1),
  );
  expect([smtp.mails('expired').length, (await auditOf(server.turnyard, { tool: 'set_policy' })).length]).toEqual([
    1, 3,
  ]);
});

test('a pending request survives kill -9, and is not announced again', async () => {
  const { id: approval } = await ask('send_mail', mail('survivor'));
  await server.kill('SIGKILL');
  server = await startServer({ env, dataDir: server.dataDir });
  await server.turnyard.approvals.approve({ approval });
  await toolsIn(server.turnyard, workspace).ok('wait_for_approval', { approval });
  expect(smtp.mails('survivor')).toHaveLength(1);
  expect(posts.filter(({ body }) => body.includes('announced'))).toHaveLength(2);
});
