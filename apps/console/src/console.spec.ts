import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request as forward } from 'node:http';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { eventually, scratch, startIssuer, startServer, startService } from '@turnyard/testing';
import { startBrowser, startSite } from './browser.fixture';

const MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>';
let server, turnyard, open, home, page, session, issuer;

const shows = (locator, text) => eventually(async () => expect(await locator.innerText()).toContain(text));
const stateOf = async (approval) => (await turnyard.approvals.getApproval({ approval })).state;
const keyOf = async (role) => (await turnyard.keys.createKey({ name: role, role: `ROLE_${role}` })).token;

async function ask(name, args, workspace = 'w') {
  expect((await turnyard.tools.call({ workspace, name, args })).error.errorCode).toBe('APPROVAL_PENDING');
  return (await turnyard.approvals.listApprovals({})).approvals[0].id;
}

async function signIn(token) {
  const opened = await open(home);
  await opened.getByLabel('Token').fill(token);
  await opened.keyboard.press('Enter');
  return opened;
}

const post = (name, body, headers = {}) =>
  fetch(`${home}/console/api/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'turnyard-token': server.token, ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });

beforeAll(async () => {
  // Nothing that would leave is approved here. To git, this server is a repository with no branch.
  const port = await startSite(({ url }, response) => response.writeHead(url.includes('/info/refs') ? 200 : 404).end());
  const settingOf = (entry) => JSON.stringify([{ tenant: 'default', ...entry }]);
  issuer = await startIssuer();
  const oidc = [{ issuer: issuer.url, claim: 'groups', value: 'leads', role: 'approver' }];
  const tenants = JSON.stringify({
    issuers: [{ url: issuer.url, audience: 'turnyard' }],
    tenants: { default: { oidc } },
  });
  const env = {
    TURNYARD_TENANTS_FILE: join(scratch({ tenants }), 'tenants'),
    TURNYARD_MAIL_SERVERS: settingOf({ url: `smtp://127.0.0.1:${port}`, from: 'agent@example.com' }),
    TURNYARD_CALENDARS: settingOf({ url: `http://127.0.0.1:${port}/work/`, organizer: 'agent@example.com' }),
    TURNYARD_GIT_REMOTES: settingOf({ url: `http://127.0.0.1:${port}/app.git` }),
  };
  [server, open] = await Promise.all([startServer({ env }), startBrowser()]);
  ({ turnyard } = server);
  home = `http://${server.httpAddress}`;
  await turnyard.workspaces.create('w', { from: scratch({ 'a.txt': 'one\ntwo\n' }) });
  await turnyard.policy.setPolicy({ policy: { rules: [{ tool: 'write_file', decision: 'ask' }] } });
  const tools = ['edit_file', 'note', 'bug'];
  session = await turnyard.startSession({
    model: 'claude-sonnet-4-5',
    plan: 'p',
    workspace: 'w',
    tools,
    messages: [{ text: `é語 ${MARKUP}` }],
  });
  await session.fail(await session.render());
  const calls = [
    ['edit_file', { file_path: 'a.txt', target_content: 'two', replacement_content: MARKUP }],
    ['edit_file', { file_path: 'gone.txt', target_content: 'a', replacement_content: 'b' }],
    ['note', { text: `A note ${MARKUP}` }],
    ['bug', { text: 'A bug' }],
  ].map(([name, input], index) => ({ type: 'tool_use', id: `toolu_${index}`, name, input }));
  const content = [{ type: 'text', text: `Said ${MARKUP}` }, ...calls];
  const reply = {
    type: 'message',
    role: 'assistant',
    content,
    stop_reason: 'tool_use',
    usage: { input_tokens: 1000, output_tokens: 100 },
  };
  await session.runCalls(await session.record(await session.render(), reply));
  page = await signIn(await keyOf('APPROVER'));
}, 120_000);

afterEach(async () => {
  expect(page.faults).toEqual([]);
  expect(await page.locator('main img, main script').count()).toBe(0);
});

it('shows all of a request, and approves or rejects it by keyboard alone', async () => {
  await shows(page.locator('main'), 'Nothing waits');
  const write = await ask('write_file', { file_path: 'new.txt', content: 'approved' });
  const mail = await ask('send_mail', { to: ['you@example.com'], subject: MARKUP, body: 'Pay \u202E001\nlast line' });
  const cards = page.getByRole('article');
  await shows(cards.nth(0), '"content": "approved"');
  for (const text of ['you@example.com', MARKUP, 'Pay U+202E001\nlast line']) await shows(cards.nth(1), text);

  async function tabTo(name) {
    for (let presses = 0; presses < 10; presses++) {
      await page.keyboard.press('Tab');
      if (
        await page.evaluate(
          (wanted) => (document.activeElement.ariaLabel ?? document.activeElement.textContent) === wanted,
          name,
        )
      )
        return;
    }
    throw new Error(`Tab does not reach ${name}`);
  }
  await tabTo('Approve');
  await page.keyboard.press('Enter');
  await shows(cards.nth(0), 'succeeded');
  expect(await stateOf(mail)).toBe('APPROVAL_STATE_PENDING');
  await tabTo('Reason for a rejection');
  await page.keyboard.type('Not now');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await shows(cards.nth(1), 'rejected');
  expect(await turnyard.approvals.getApproval({ approval: mail })).toMatchObject({
    reason: 'Not now',
    approver: expect.stringMatching(/^APPROVER#/),
  });
  expect(await stateOf(write)).toBe('APPROVAL_STATE_SUCCEEDED');
  await shows(page.getByRole('table'), 'rejected');
});

it("shows a push's commits with their diffs, and all of an event", async () => {
  await turnyard.workspaces.create('repository', { from: scratch({ 'page.html': `${MARKUP}\n` }) });
  const command =
    'git init -q . && git add . && git -c user.name=Agent -c user.email=a@example.com commit -qm "Add a page" && git rev-parse HEAD';
  const { text } = await turnyard.tools.call({ workspace: 'repository', name: 'exec_in_container', args: { command } });
  const [start, end] = ['2030-05-06T10:00:00Z', '2030-05-06T11:00:00Z'];
  const asked = [
    await ask('git_push', { branch: 'topic' }, 'repository'),
    await ask('create_calendar_event', {
      title: MARKUP,
      start,
      end,
      location: 'Room 2',
      attendees: ['you@example.com'],
    }),
  ];
  const cards = page.getByRole('article');
  for (const each of [/[\da-f]{40}/.exec(text)[0], 'topic', 'Add a page', 'page.html', `+${MARKUP}`])
    await shows(cards.nth(2), each);
  for (const each of [MARKUP, '2030', 'Room 2', 'you@example.com']) await shows(cards.nth(3), each);
  // Someone else decides.
  for (const approval of asked) await turnyard.approvals.reject({ approval });
  await shows(cards.nth(3), 'rejected');
});

it("shows a session's turns, envelopes, exact prompt and costs", async () => {
  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('link', { name: session.id }).click();
  await shows(page.getByLabel('Turn 1'), 'No reply');
  const turn = page.getByLabel('Turn 2');
  await shows(turn, `Said ${MARKUP}`);
  await turn.getByText('FILE_NOT_FOUND').click();
  await shows(turn, 'remediation_hint');
  await turn.getByText('Exact prompt').click();
  await shows(turn.getByRole('row', { name: 'output' }), '$0.0015');
  await shows(page.locator('.totals'), '$0.0045');

  const [download] = await Promise.all([page.waitForEvent('download'), turn.getByText('Download').click()]);
  const { sha256 } = await turnyard.prompts.getPrompt({ session: session.id, turn: 2 });
  expect(
    createHash('sha256')
      .update(readFileSync(await download.path()))
      .digest('hex'),
  ).toBe(sha256);

  const paintedShare = (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, index) => index % 4 === 3 && value === 255).length / (data.length / 4);
  };
  await eventually(async () => expect(await page.locator('canvas').evaluate(paintedShare)).toBeGreaterThan(0.03));
});

it('tells a cost that is not reported from one with no price', async () => {
  const waiting = await turnyard.startSession({ model: 'claude-sonnet-4-5', messages: [{ text: 'Go.' }] });
  await waiting.render();
  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('link', { name: waiting.id }).click();
  await shows(page.locator('.totals'), 'not reported');
});

it("shows notes and bugs, and a workspace's diff", async () => {
  await page.getByRole('link', { name: 'Notes and bugs', exact: true }).click();
  for (const text of [`A note ${MARKUP}`, 'A bug']) await shows(page.locator('main'), text);
  await page.getByRole('link', { name: 'Workspaces' }).click();
  await page.getByRole('link', { name: 'w', exact: true }).click();
  await shows(page.locator('.added').first(), `+${MARKUP}`);
  await shows(page.locator('.removed'), '-two');
  await shows(page.locator('main'), 'new.txt');
  await page.getByLabel('Changes').selectOption({ index: 1 });
  await eventually(async () =>
    expect(await page.locator('summary').allInnerTexts()).toEqual([expect.stringContaining('a.txt')]),
  );
});

it('refuses a wrong token, gives a viewer no button, and signs out one whose key is revoked', async () => {
  await ask('write_file', { file_path: 'viewed.txt', content: '' });
  const viewer = await signIn('ty_wrong');
  await shows(viewer.getByRole('alert'), 'UNAUTHENTICATED');
  await viewer.getByLabel('Token').fill(await keyOf('VIEWER'));
  await viewer.getByRole('button', { name: 'Sign in' }).click();
  await shows(viewer.getByRole('article'), 'An approver or an admin decides');
  expect(await viewer.getByRole('article').getByRole('button').count()).toBe(0);
  await turnyard.keys.revokeKey({ name: 'VIEWER' });
  await shows(viewer.getByRole('alert'), 'revoked');
  await viewer.close();
});

it("runs alone behind an auth proxy, where no other site can use the browser's standing", async () => {
  const approval = await ask('write_file', { file_path: 'proxied.txt', content: '' });
  const alone = await startService('console', { TURNYARD_API_ADDRESS: server.address });
  const posted = [];
  const idToken = await issuer.sign({ sub: 'lead', groups: ['leads'] });
  const proxy = await startSite((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${idToken}` };
    const passed = forward(
      `http://${alone.httpAddress}${request.url}`,
      { method: request.method, headers },
      (answer) => {
        if (request.url.endsWith('/approve')) posted.push(answer.statusCode);
        answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      },
    );
    request.pipe(passed.on('error', () => response.destroy()));
  });
  const target = `http://127.0.0.1:${proxy}/console/`;
  const other = await startSite((_request, response) =>
    response.setHeader('content-type', 'text/html').end(`<iframe src="${target}"></iframe>`),
  );

  // One site that is foreign, and one that differs only by its port.
  for (const host of ['localhost', '127.0.0.1']) {
    const foreign = await open(`http://${host}:${other}/`);
    await foreign.evaluate(
      ([url, body]) =>
        Promise.allSettled([
          fetch(url, { method: 'POST', mode: 'no-cors', body }),
          fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body }),
        ]),
      [`${target}api/approve`, JSON.stringify({ approval })],
    );
    expect(foreign.frames()[1].url()).not.toContain('/console/');
    await foreign.close();
  }
  expect(posted).toEqual([403, 403, 403, 403]);
  expect((await post('approve', { approval }, { 'sec-fetch-site': 'cross-site' })).status).toBe(403);
  expect(await stateOf(approval)).toBe('APPROVAL_STATE_PENDING');

  const own = await open(`${target}#/approvals/${approval}`);
  await own.getByRole('button', { name: 'Approve' }).click();
  await shows(own.getByRole('article'), 'succeeded');
  await expect(own.evaluate(() => (document.body.innerHTML = '<b>'))).rejects.toThrow('TrustedHTML');
  await own.close();
});

it("checks a proxy's X-Forwarded-Access-Token itself, and trusts no header that only names a user", async () => {
  const callerBy = async (headers) => (await post('getCaller', {}, { 'turnyard-token': '', ...headers })).json();
  const signedFor = async (aud) => ({ 'x-forwarded-access-token': await issuer.sign({ aud, groups: ['leads'] }) });
  expect(await callerBy(await signedFor('turnyard'))).toMatchObject({ role: 'ROLE_APPROVER' });
  for (const headers of [await signedFor('another'), { 'x-forwarded-user': 'operator' }])
    expect(await callerBy(headers)).toMatchObject({ error_code: 'UNAUTHENTICATED' });
});

it('refuses what the page would never send, and holds to its limits', async () => {
  const codeOf = async (...args) => (await (await post(...args)).json()).error_code;
  expect(await codeOf('createKey', {})).toBe('UNIMPLEMENTED');
  expect(await codeOf('constructor', {})).toBe('UNIMPLEMENTED');
  for (const body of ['{', { pageSize: 'many' }]) expect(await codeOf('listSessions', body)).toBe('INVALID_ARGUMENT');
  expect(await codeOf('listSessions', '{}'.padEnd(limits.consoleRequestBytes))).toBeUndefined();
  expect(await codeOf('listSessions', '{}'.padEnd(limits.consoleRequestBytes + 1))).toBe('LIMIT_EXCEEDED');
  expect((await fetch(`${home}/console/..%2fledger.js`)).status).toBe(404);

  await turnyard.workspaces.create('large');
  async function diffOf(bytes) {
    const args = { command: `head -c ${bytes} /dev/zero | tr '\\0' x >file` };
    await turnyard.tools.call({ workspace: 'large', name: 'exec_in_container', args });
    const { patch, isCut } = await (await post('diffWorkspace', { workspace: 'large' })).json();
    return [patch.length, isCut];
  }
  const fits = limits.consoleDiffBytes - (await diffOf(1))[0] + 1;
  expect(await diffOf(fits)).toEqual([limits.consoleDiffBytes, false]);
  expect(await diffOf(fits + 1)).toEqual([limits.consoleDiffBytes, true]);
});
