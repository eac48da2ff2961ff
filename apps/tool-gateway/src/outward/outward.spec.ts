// The three tools against real servers: aiosmtpd, git's HTTP backend and Radicale.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { clientOf, followHint, scratch, startServer } from '@turnyard/testing';
import { auditOf, newWorkspace, toolsIn } from '../calls/tools.fixture';
import { held, mail } from '../gates/approvals.fixture';
import { serveGit } from '../git/server.fixture';
import { sh, treeOf } from '../workspaces/trees.fixture';
import { PASSWORD, startRadicale, startSmtp } from './servers.fixture';

let server, smtp, radicale, repositories, gitUrl, tools;
const ask = (name, args) => held(server.turnyard, tools, name, args);

beforeAll(async () => {
  repositories = treeOf(
    {},
    `git init -qb main seed; cd seed; echo 1 > a; git add a; git commit -qm first; cd ..
    git clone -q --bare seed app.git; git init -q --bare empty.git`,
  );
  [smtp, radicale, gitUrl] = await Promise.all([startSmtp(), startRadicale(), serveGit(repositories, PASSWORD)]);
  const remote = (name, path, password = PASSWORD) => ({ name, tenant: 'default', url: `${gitUrl}/${path}`, password });
  const remotes = [remote('origin', 'app.git'), remote('empty', 'empty.git'), remote('locked', 'app.git', 'wrong')];
  server = await startServer({
    env: {
      ...smtp.env,
      TURNYARD_MAIL_SERVERS: JSON.stringify([smtp.setting]),
      TURNYARD_CALENDARS: JSON.stringify([radicale.setting]),
      TURNYARD_GIT_REMOTES: JSON.stringify([...remotes, { name: 'shared', url: `${gitUrl}/app.git` }]),
      TURNYARD_LOG_LEVEL: 'debug',
    },
  });
  tools = await newWorkspace(server.turnyard);
});

describe('send_mail', () => {
  test('sends what was shown, whatever its text pretends to be', async () => {
    const subject = 'Grüße 😀 =?utf-8?q?hidden=0D=0ABcc:_eve@evil.test?= ' + 'long '.repeat(30) + 'end';
    const body = `Bcc: eve@evil.test\r\n\r\n.\r\nRCPT TO:<eve@evil.test>\n.\r${'é'.repeat(2000)} \nend\n`;
    const args = mail(subject, 'ada@example.org', { cc: ["o'neil@example.net"], body });
    const request = await ask('send_mail', args);
    expect((await request.shown()).action).toEqual({ mail: { ...args, from: 'agent@example.com' } });
    expect(smtp.mails(subject)).toEqual([]);

    const text = await request.succeeds();
    const [{ recipients, headers, body: arrived }, ...others] = smtp.mails(subject);
    expect([recipients, others]).toEqual([['ada@example.org', "o'neil@example.net"], []]);
    expect(arrived).toBe(body.replace(/\r\n?|\n/g, '\r\n'));
    expect(Object.keys(headers).sort().join()).toBe(
      'Cc,Content-Transfer-Encoding,Content-Type,Date,From,MIME-Version,Message-ID,Subject,To',
    );
    expect(text).toContain(headers['Message-ID'].trim());
  });

  test.each([
    { subject: 'Hi\r\nBcc: eve@evil.test' },
    { to: ['ada@example.org, eve@evil.test'] },
    { to: ['ada@example.org\r\nBcc: eve@evil.test'] },
    { to: ['eve%evil.test@example.org'] },
    { cc: ['"ada@example.org" <eve@evil.test>'] },
    { bcc: ['eve@evil.test'] },
    { body: { path: '/etc/passwd' } },
  ])('refuses %j', (change) => tools.fails('INVALID_ARGUMENT', 'send_mail', { ...mail('Hi'), ...change }));

  test('tells a refusal, a partial delivery and a lost answer apart', async () => {
    const [refused, spam, partly, lost] = await Promise.all([
      ask('send_mail', mail('refused', 'nobody@example.org')),
      ask('send_mail', mail('spam', 'spam@example.org')),
      ask('send_mail', mail('partly', 'ada@example.org', { cc: ['nobody@example.org'] })),
      ask('send_mail', mail('lost', 'hangup@example.org')),
    ]);
    expect(
      await Promise.all([
        refused.fails('DELIVERY_FAILED'),
        spam.fails('DELIVERY_FAILED'),
        partly.succeeds(),
        lost.fails('OUTCOME_UNKNOWN'),
      ]),
    ).toMatchObject([
      { message: expect.stringContaining('No such user') },
      { message: expect.stringContaining('Looks like spam') },
      expect.stringContaining('NOT sent to nobody@example.org: 550'),
      { isRetryable: false },
    ]);
    await followHint('DELIVERY_FAILED', refused.fails('DELIVERY_FAILED'), async () =>
      (await ask('send_mail', mail('refused'))).succeeds(),
    );
    await lost.fails('OUTCOME_UNKNOWN');
    expect(['refused', 'spam', 'lost'].map((subject) => smtp.mails(subject).length)).toEqual([1, 0, 1]);
  });
});

describe('create_calendar_event', () => {
  const event = { title: 'Review', start: '2030-01-31T09:00:00+01:00', end: '2030-01-31T09:30:00Z' };

  test('makes what was shown, and text adds no property', async () => {
    const title = `a;b,c:\\n ${'😀'.repeat(40)}`;
    const description = 'x\r\nATTENDEE:mailto:eve@evil.test\rEND:VEVENT\nBEGIN:VALARM\u2028URL:http://evil.test\\';
    const args = { ...event, title, description, location: 'Room; 1', attendees: ['ada@example.org'] };
    const request = await ask('create_calendar_event', args);
    expect((await request.shown()).action!.event).toMatchObject({
      title,
      description,
      startTime: new Date(event.start),
    });
    const lines = await radicale.linesOf((await request.succeeds()).split('UID ')[1]);
    expect(
      lines
        .map((line) => /^[\w-]+/.exec(line)![0])
        .sort()
        .join(),
    ).toBe('ATTENDEE,DESCRIPTION,DTEND,DTSTAMP,DTSTART,LOCATION,ORGANIZER,SEQUENCE,SUMMARY,UID');
    expect(lines).toEqual(
      expect.arrayContaining([
        'DTSTART:20300131T080000Z',
        `SUMMARY:a\\;b\\,c:\\\\n ${'😀'.repeat(40)}`,
        expect.stringMatching(/^ATTENDEE.*:mailto:ada@example.org$/i),
      ]),
    );
  });

  test.each([
    { start: '2030-01-31T09:00:00' },
    { end: event.start },
    { end: '9999-12-31T23:59:59-05:00' },
    { title: 'a\nATTENDEE:x' },
    { attendees: ['a@b.co;RSVP=TRUE'] },
  ])('refuses %j', (change) => tools.fails('INVALID_ARGUMENT', 'create_calendar_event', { ...event, ...change }));

  test('says so when the server refuses', async () => {
    await radicale.request('', 'DELETE');
    expect((await (await ask('create_calendar_event', event)).fails('DELIVERY_FAILED')).message).toContain('HTTP 409');
  });
});

describe('git_push', () => {
  const onRemote = (script) => String(sh(join(repositories, 'app.git'), script)).trim();
  const commit = async (script, message = 'work') =>
    (await tools.sh(`${script}; git add -A; git commit -qm '${message}'; git rev-parse HEAD`)).trim();
  const to = (branch, more = {}) => ({ remote: 'origin', branch, ...more });
  let made = 0;

  beforeEach(async () => {
    await server.turnyard.workspaces.create(`clone${++made}`, { git: { url: `${gitUrl}/app.git` } });
    tools = toolsIn(server.turnyard, `clone${made}`);
  });

  test('pushes the commits that were shown, each with its diff, though the workspace has moved on or gone', async () => {
    const base = onRemote('git rev-parse main');
    const commits = [
      await commit('echo TOKEN > b', 'add'),
      await commit('rm b; echo "* -diff" > .gitattributes', 'drop'),
    ];
    const request = await ask('git_push', to('main'));
    const diff = (line) => expect.stringContaining(`\n${line}\n`);
    expect((await request.shown()).action!.push).toMatchObject({
      ...{ base, head: commits[1], url: `${gitUrl}/app.git` },
      commits: [
        { id: commits[0], message: 'add', diff: diff('+TOKEN') },
        { id: commits[1], message: 'drop', diff: diff('-TOKEN') },
      ],
    });
    expect((await server.cli(['approvals', 'show', request.id])).stdout).toMatch(/^Commit: +\w{40}$[^]*^\| \+TOKEN$/m);
    await commit('echo unseen > a');
    await server.turnyard.workspaces.delete(tools.workspace);
    expect([onRemote('git rev-parse main'), await request.succeeds()]).toEqual([
      base,
      expect.stringContaining('2 commits'),
    ]);
    expect(onRemote('git rev-parse main; git fsck --strict')).toBe(commits[1]);
  });

  test('shows a committer and headers that carry text of their own', async () => {
    await commit('echo 1 > e', 'plain');
    await tools.sh(`git cat-file commit HEAD | sed 's/^committer [^<]*\\(.*\\)/committer SECRET-1 \\1\\nx-note SECRET-2/' |
      git hash-object -t commit -w --stdin | xargs git reset -q --hard`);
    const { commits } = (await (await ask('git_push', to('headers'))).shown()).action!.push!;
    expect(commits.at(-1).message).toMatch(/^plain\n\ncommitter SECRET-1 <.*\nx-note SECRET-2$/);
  });

  test('never forces: not when asked, and not when the branch moves before the approval', async () => {
    await commit('echo 2 > c');
    const [first, head] = [await ask('git_push', to('topic')), await commit('echo 3 > c')];
    const second = await ask('git_push', to('topic'));
    await commit('git reset -q --hard HEAD~2; echo other > c');
    const rival = await ask('git_push', to('topic'));
    await first.succeeds();
    expect(await second.succeeds()).toContain('1 commit.');
    await rival.fails('APPROVAL_OUTDATED');
    const behind = await tools.fails('NOT_PUSHABLE', 'git_push', to('topic'));
    expect(behind.remediationHint).toContain('new branch');
    await followHint('NOT_PUSHABLE', behind, async () => (await ask('git_push', to('topic-2'))).succeeds());
    expect(await tools.ok('git_push', to('topic', { commit: head }))).toMatch(/^Nothing to push/);
    expect(onRemote('git rev-parse topic')).toBe(head);
  });

  test('does not bring back commits that were taken off the branch meanwhile', async () => {
    onRemote('git branch rewound main');
    await commit('echo 1 > d');
    const request = await ask('git_push', to('rewound'));
    onRemote('git branch -f rewound main~1');
    await followHint('APPROVAL_OUTDATED', request.fails('APPROVAL_OUTDATED'), async () => {
      const again = await ask('git_push', to('rewound'));
      expect((await again.shown()).action!.push!.commits).toHaveLength(2);
      return again.succeeds();
    });
  });

  test("runs none of the workspace's hooks or configuration on the host, and fills an empty remote", async () => {
    const marker = join(scratch(), 'ran');
    const head = await commit(`echo "* diff=x filter=x" > .gitattributes`);
    await tools.sh(`mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch ${marker}' > .git/hooks/pre-push; chmod +x .git/hooks/*
      for key in core.fsmonitor core.sshCommand credential.helper diff.x.textconv uploadpack.packObjectsHook; do
        git config $key 'touch ${marker}'; done; git config url.${gitUrl}/app.git.pushInsteadOf ${gitUrl}/empty.git`);
    await (await ask('git_push', { remote: 'empty', branch: 'main' })).succeeds();
    expect([existsSync(marker), onRemote('git -C ../empty.git rev-parse main')]).toEqual([false, head]);
  });

  test("passes on the remote's refusal, and finds out what came of a push that got no answer", async () => {
    const hook = (name, script) => onRemote(`printf '#!/bin/sh\\n${script}' > hooks/${name}; chmod +x hooks/${name}`);
    const pushed = (branch) => ask('git_push', to(branch));
    await commit('echo 1 > e');
    hook('pre-receive', 'echo Protected; exit 1');
    expect((await (await pushed('guarded')).fails('DELIVERY_FAILED')).message).toContain('Protected');
    hook('pre-receive', 'kill -9 $PPID');
    await (await pushed('guarded')).fails('OUTCOME_UNKNOWN');
    hook('pre-receive', 'true');
    hook('reference-transaction', '[ $1 != committed ] || kill -9 $PPID');
    await (await pushed('guarded')).succeeds();
    onRemote('rm hooks/reference-transaction');
  });

  test('refuses at once what could never be pushed', async () => {
    for (const branch of ['a:b', '--force', 'refs/tags/v1', 'a..b', 'HEAD'])
      await tools.fails('INVALID_ARGUMENT', 'git_push', to(branch));
    for (const remote of [undefined, 'shared'])
      expect((await tools.fails('INVALID_ARGUMENT', 'git_push', { remote, branch: 'x' })).remediationHint).toMatch(
        /origin, empty, locked\.$/,
      );
    await tools.fails('DELIVERY_FAILED', 'git_push', { remote: 'locked', branch: 'x' });
    await tools.fails('NOT_PUSHABLE', 'git_push', to('x', { commit: "'; exit 0; '" }));
    const broken = await tools.sh(
      `git commit-tree -m x -p HEAD $(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:a) | git mktree)`,
    );
    expect((await tools.fails('NOT_PUSHABLE', 'git_push', to('x', { commit: broken.trim() }))).message).toContain(
      '.git',
    );
    const millionPaths = await tools.sh(`entry="100644 blob $(git rev-parse HEAD:a)"
      for level in 1 2 3 4 5 6; do entry="040000 tree $(seq 11 | sed "s/^/$entry\t/" | git mktree)"; done
      git commit-tree -m x -p HEAD \${entry##* }`);
    expect((await tools.fails('NOT_PUSHABLE', 'git_push', to('x', { commit: millionPaths.trim() }))).message).toMatch(
      /memory/,
    );
    await commit(`yes ${randomBytes(40).toString('hex')} | head -c ${limits.pushDiffBytes} > large`);
    await tools.fails('LIMIT_EXCEEDED', 'git_push', to('x'));
    await (await newWorkspace(server.turnyard)).fails('NOT_PUSHABLE', 'git_push', to('x'));
  });
});

test('a tenant has only the servers and remotes that it was given', async () => {
  const names = async ({ tools }) => (await tools.list()).map(({ name }) => name).slice(6);
  expect(await names(server.turnyard)).toEqual(['send_mail', 'git_push', 'create_calendar_event', 'wait_for_approval']);
  const call = (tenant, name, args) =>
    server.cli(['call', name, '--workspace', 'w', '--args', JSON.stringify(args)], {
      env: { TURNYARD_TENANT: tenant },
    });
  await server.turnyard.tenants.createTenant({ tenant: { name: 'other', remotes: ['shared', 'origin'] } });
  const [mailed, pushed] = await Promise.all([
    call('other', 'send_mail', mail('x')),
    call('other', 'git_push', { remote: 'origin', branch: 'x' }),
  ]);
  expect([mailed.stderr, pushed.stderr]).toEqual(
    [/^TOOL_NOT_CONFIGURED/, /one of: shared\.$/m].map(expect.stringMatching),
  );
  const other = clientOf(server.address, `@other:${server.token}`);
  await other.workspaces.create('w');
  await followHint('TOOL_NOT_CONFIGURED', mailed, () => toolsIn(other, 'w').ok('find_files', { pattern: '*' }));
});

test('no log, record or result has held a credential', async () => {
  const { approvals } = await server.turnyard.approvals.listApprovals({});
  const whole = await Promise.all(approvals.map(({ id }) => server.turnyard.approvals.getApproval({ approval: id })));
  expect(JSON.stringify([whole, await auditOf(server.turnyard, {}), server.output()])).not.toMatch(
    new RegExp(`${PASSWORD}|Basic `),
  );
});
