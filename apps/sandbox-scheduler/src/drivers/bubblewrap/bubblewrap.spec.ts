import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { atEnd, eventually, followHint, scratch, startServer } from '@turnyard/testing';
import { findProgram } from '../../programs/find';
import { newWorkspace } from '../../workspace.fixture';
import { commandContract, contractProfile } from '../contract.fixture';
import { librariesOf } from '../local/libraries';

const profiles = {
  default: {},
  contract: contractProfile,
  warm: { warm: 1 },
  brief: { idleSeconds: 1 },
  mortal: { lifetimeSeconds: 1 },
};

/** A prefix such as ~/.local, in which Node is one thing among others. */
function installNode() {
  const prefix = scratch({ 'secret.txt': '', 'bin/other': '', 'lib/node_modules/private/index.js': '' });
  mkdirSync(join(prefix, 'lib/node_modules/npm'), { mode: 0o755 });
  writeFileSync(join(prefix, 'lib/node_modules/npm/cli.js'), '#!/usr/bin/env node\nconsole.log("npm")', {
    mode: 0o755,
  });
  symlinkSync('../lib/node_modules/npm/cli.js', join(prefix, 'bin/npm'));
  // The Node of conda finds its libraries beside itself.
  for (const { path } of librariesOf(process.execPath)) {
    if (dirname(path) === join(process.execPath, '../../lib')) symlinkSync(path, join(prefix, 'lib', basename(path)));
  }
  copyFileSync(process.execPath, join(prefix, 'bin/node'));
  return join(prefix, 'bin/node');
}

let server;
/** All that the server's PATH holds, so that a test can take bubblewrap away. */
let path;
const setBubblewrap = (script) => writeFileSync(join(path, 'bwrap'), `#!/bin/sh\n${script}`, { mode: 0o755 });
beforeAll(async () => {
  path = scratch();
  for (const program of ['flock', 'sync', 'sh'])
    symlinkSync(execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim(), join(path, program));
  const env = { PATH: path, HOST_ONLY: 'secret', TURNYARD_PROFILES: JSON.stringify(profiles) };
  server = await startServer({ env, node: installNode() });
});

test('without a bubblewrap that works, nothing runs, and the error has the command that mends it', async () => {
  const { exec } = await newWorkspace(server.turnyard);
  const ran = join(scratch(), 'ran');
  const missing = await exec(`: >${ran}`);
  expect(missing.error.remediationHint).toMatch(/sudo .* bubblewrap$/);
  setBubblewrap('echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
  expect((await exec(`: >${ran}`)).error.remediationHint).toContain('sudo apparmor_parser -r');
  expect(existsSync(ran)).toBe(false);
  expect(await server.cli(['status'])).toMatchObject({ code: 1, stdout: expect.stringContaining('AppArmor') });

  const { output } = await followHint('SANDBOX_UNAVAILABLE', missing, () => {
    execFileSync('ln', ['-sf', findProgram('bwrap'), join(path, 'bwrap')]);
    return exec('echo mended');
  });
  expect(output).toBe('mended\n');
});

describe('commands', () => commandContract(() => server.turnyard, 'contract'));

test("a sandbox has none of the host's network, variables or files, and is not root", async () => {
  const { sh, exec } = await newWorkspace(server.turnyard);
  const listener = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  atEnd(() => listener.close());
  expect((await exec(`echo >/dev/tcp/127.0.0.1/${listener.address().port}`)).output).toMatch(/refused/);
  expect(await sh('tail -n +3 /proc/net/dev | cut -d: -f1 | grep -cw -e lo -e "e.*"')).toBe('1');
  const visible = await sh('env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null; true');
  for (const secret of ['HOST_ONLY', server.token, server.dataDir]) expect(visible).not.toContain(secret);
  expect(await sh('cat /usr/etc/npmrc /usr/local/etc/npmrc 2>/dev/null; true')).toBe('');
  expect(await sh('ls / | grep -v -e ^lib -e bin$ | xargs')).toBe('dev etc home opt proc tmp usr');
  expect(await sh('id -u; ls /etc/shadow /etc/ssl/private /etc/hostname 2>/dev/null; true')).toMatch(/^[1-9]\d*$/);
  expect(await sh('for f in /x /usr/x /etc/passwd /opt/node/x; do (: >$f) 2>/dev/null && echo $f; done; true')).toBe(
    '',
  );
});

test('Node is on the PATH wherever it is installed, and nothing else of its prefix is seen', async () => {
  const { sh } = await newWorkspace(server.turnyard);
  expect(await sh('command -v node; node -v; npm')).toBe(`/opt/node/bin/node\n${process.version}\nnpm`);
  expect(await sh('cd /opt; find . ! -type d ! -name "*.so*" | sort | xargs')).toBe(
    './node/bin/node ./node/bin/npm ./node/lib/node_modules/npm/cli.js',
  );
});

test('endless output costs the daemon flat memory', async () => {
  const { call, sh } = await newWorkspace(server.turnyard);
  const peakKib = async () => Number(/\d+/.exec(await sh('grep VmHWM /proc/$PPID/status'))[0]);
  const before = await peakKib();
  const { error } = await call('exec_in_container', {
    command: 'yes $(seq 200) | head -c 80M; yes',
    timeout_seconds: 2,
  });
  expect(error.errorCode).toBe('COMMAND_TIMED_OUT');
  expect((await peakKib()) - before).toBeLessThan(24 * 1024);
});

test.each(['', '>/dev/null 2>&1'])(
  'a fork loop in the background is ended, by its call or the next: %j',
  async (quiet) => {
    const { exec, sh } = await newWorkspace(server.turnyard, 'contract');
    let { code } = await exec(`loop() { loop | loop & }; loop ${quiet}`);
    await eventually(async () => {
      if (code !== 'PROCESS_LIMIT_REACHED') ({ code } = await exec('true'));
      expect(code).toBe('PROCESS_LIMIT_REACHED');
    });
    await eventually(async () => expect(Number(await sh('ps -e | wc -l'))).toBeLessThan(10));
  },
);

test('a sandbox that dies says why, once, and keeps the files', async () => {
  const { sh, exec, sandbox } = await newWorkspace(server.turnyard);
  await sh('echo kept >file');
  const lost = await exec('echo last words; sleep 0.2; kill -9 -1; sleep 60');
  expect(lost.error.message).toMatch(/while the command ran: its daemon was killed[^]*last words/);
  expect(await followHint('SANDBOX_LOST', lost, () => sh('cat file'))).toBe('kept');

  const kill = (id) => server.cli(['sandbox', 'kill', id]);
  await followHint('SANDBOX_NOT_FOUND', kill('sbx-0'), async () => kill((await sandbox()).id));
  expect((await exec('rm file')).error.message).toMatch(/did not run: an administrator killed it/);
  expect(await sh('cat file')).toBe('kept');
});

test('a reset replaces the sandbox without an error, and leaves no slot behind', async () => {
  const { name, sh, sandbox } = await newWorkspace(server.turnyard);
  await sh('echo kept >file; echo gone >/tmp/file; echo gone >~/file');
  const { id } = await sandbox();
  expect((await server.cli(['sandbox', 'list'])).stdout).toMatch(new RegExp(`${id} +claimed .* ${name} `));
  expect((await server.cli(['workspace', 'reset', name])).code).toBe(0);
  expect(existsSync(join(server.dataDir, 'volume', 'slots', id))).toBe(false);
  expect(await sh('cat file /tmp/file ~/file 2>/dev/null; true')).toBe('kept');
});

test.concurrent('an idle sandbox is given up, but not while a long command runs', async () => {
  const { sh, sandbox } = await newWorkspace(server.turnyard, 'brief');
  expect(await sh('sleep 5; echo kept | tee file')).toBe('kept');
  await eventually(async () => expect(await sandbox()).toBeUndefined());
  expect(await sh('cat file')).toBe('kept');
});

test.concurrent('no sandbox outlasts its lifetime', async () => {
  const { exec } = await newWorkspace(server.turnyard, 'mortal');
  expect((await exec('sleep 50')).error.message).toMatch(/while the command ran: it reached the lifetime/);
});

test.concurrent('a claim takes the spare sandbox, the pool refills, and the metrics show both', async () => {
  const spare = async () =>
    (await server.turnyard.sandboxes.status()).pools.find(({ profile }) => profile === 'warm').spare;
  await eventually(async () => expect(await spare()).toBe(1), 40_000);
  await (await newWorkspace(server.turnyard, 'warm')).sh('true');
  await eventually(async () => {
    const metrics = await server.metrics();
    expect(metrics).toContain('turnyard_sandbox_claim_duration_seconds_count{profile="warm",start="warm"} 1');
    expect(metrics).toContain('turnyard_sandboxes{profile="warm",state="warm"} 1');
    expect(metrics).toContain('turnyard_sandboxes{profile="warm",state="claimed"} 1');
    expect(metrics).toMatch(/turnyard_queue_jobs\{state="waiting"\} \d/);
  });
});

test('an idle queue shows no active job', () =>
  eventually(async () => expect(await server.metrics()).toContain('turnyard_queue_jobs{state="active"} 0')));

test('no sandbox outlives a killed server, and after a restart the next command just works', async () => {
  const { name: workspace, sh } = await newWorkspace(server.turnyard);
  const sleeper = `sleep\0${server.pid}.5\0`;
  const isAlive = () =>
    readdirSync('/proc').some((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'latin1') === sleeper;
      } catch {
        return false;
      }
    });
  await sh(`echo kept >file; setsid sleep ${server.pid}.5 &`);
  await eventually(() => expect(isAlive()).toBe(true));
  await server.kill('SIGKILL');
  await eventually(() => expect(isAlive()).toBe(false));

  const { turnyard } = await startServer({ dataDir: server.dataDir });
  const { text } = await turnyard.tools.call({ workspace, name: 'exec_in_container', args: { command: 'cat file' } });
  expect(text).toMatch(/^Exit 0[^]*kept/);
});
