// The gateway runs in this process, so that a test can lower a limit. The other services are processes of their own.
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { LeaseServiceDefinition } from '@turnyard/proto/scheduler/v1/leases';
import { listen, readSettings } from '@turnyard/service';
import { atEnd, clientOf, scratch, startLedger, startService, testRuntime } from '@turnyard/testing';
import { jest } from '@jest/globals';
import { newWorkspace, nextCall } from './calls/tools.fixture';
import { createCapture } from './exec/capture';
import { held } from './gates/approvals.fixture';
import { gitDirectory } from './git/remotes';
import { serveGit } from './git/server.fixture';
import { createToolGateway, gatewaySettings } from './index';
import { bounded } from './output/keeper';
import { treeOf } from './workspaces/trees.fixture';

const EXEC = 'exec_in_container';
const COMMIT = 'git -c user.name=A -c user.email=a@example.org commit -qm Work';
const PASSWORD = 'the-password';
const x = (length) => 'x'.repeat(length);
const settingsOf = (...flags) => readSettings(gatewaySettings, ['--scheduler-address=127.0.0.1:1', ...flags]);

const usual = { ...limits };
afterEach(() => Object.assign(limits, usual));

let runtime, scheduler, turnyard, tools;
beforeAll(async () => {
  const ledger = await startLedger();
  const env = {
    TURNYARD_LEDGER_ADDRESS: ledger.address,
    TURNYARD_NODE: 'a',
    TURNYARD_VOLUME: join(scratch(), 'volume'),
  };
  await startService('workspace-host', env);
  scheduler = await startService('sandbox-scheduler', env);
  const url = `${await serveGit(treeOf({}, 'git init -q --bare empty.git'), PASSWORD)}/empty.git`;
  const settings = settingsOf(`--git-remotes=${JSON.stringify([{ tenant: 'default', url, password: PASSWORD }])}`);
  runtime = testRuntime(ledger.address);
  const gateway = await createToolGateway(runtime, { ...settings, schedulerAddress: scheduler.address });
  const { address, stop } = await listen(runtime, gateway, { host: '127.0.0.1', port: 0 });
  atEnd(() => stop(1000));
  turnyard = clientOf(address);
  tools = await newWorkspace(turnyard);
});

describe('a result', () => {
  const lines = (count) => Array(count).fill('x').join('\n');
  const bound = (text) =>
    bounded(text, {
      runtime,
      call: { tenant: 'default' },
      workspace: tools.workspace,
      recordId: crypto.randomUUID(),
      maxBytes: settingsOf().resultBytes,
    });

  test.each([
    ['bytes', limits.resultBytes, x],
    ['lines', limits.resultLines, lines],
    ['ended lines', limits.resultLines, (count) => `${lines(count)}\n`],
  ])('is whole at its limit of %s, and one more is cut with the call for the rest', async (_, limit, textOf) => {
    expect(await bound(textOf(limit))).toBe(textOf(limit));
    const cut = await bound(textOf(limit + 1));
    expect(nextCall(cut)).toMatchObject({ file_path: expect.stringMatching(/^output:/) });
    expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(limits.resultBytes);
  });

  async function read(content) {
    await tools.ok('write_file', { file_path: 'read', content, overwrite: true });
    return (await tools.ok('read_file_segments', { file_path: 'read' })).split('\n');
  }

  test('of a read has all lines at its limit, and with one more the call for that', async () => {
    const most = limits.readLines;
    expect((await read(lines(most))).slice(most - 1)).toEqual([`${most}\tx`]);
    const [last, foot] = (await read(lines(most + 1))).slice(most - 1);
    expect([last, nextCall(foot).start_line]).toEqual([`${most}\tx`, most + 1]);
  });

  test('of a read has a line whole at its limit, and clips one byte more', async () => {
    const line = x(limits.lineBytes);
    expect((await read(`${line}\n${line}x\n`)).slice(0, 2)).toEqual([`1\t${line}`, `2\t${line}[… 1 more bytes]`]);
  });
});

describe('a command', () => {
  test('shows 500 lines whole, and of one more the first 150 and the last 350', async () => {
    const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');
    expect(await tools.sh('seq 500')).toBe(numbers(1, 500));
    expect((await tools.sh('seq 501')).split(/\[Lines .* not shown.*\n/)).toEqual([numbers(1, 150), numbers(152, 501)]);
  });

  test('has all its output kept up to the limits on both ends, and one byte more is lost between them', async () => {
    const [head, tail] = [x(limits.keptOutputHeadBytes), 'y'.repeat(limits.keptOutputTailBytes)];
    async function keptOf(...chunks) {
      let kept = '';
      const capture = createCapture({ write: async (text) => void (kept += text) });
      for (const chunk of chunks) await capture.write(Buffer.from(chunk));
      await capture.end();
      return [/^x*/.exec(kept)[0].length, kept.slice(head.length, -tail.length), kept.endsWith(tail)];
    }
    expect(await keptOf(head, tail)).toEqual([head.length, '', true]);
    expect(await keptOf(head, 'x', tail)).toEqual([
      head.length,
      expect.stringMatching(/^\n\[1 bytes were not kept.*\n$/),
      true,
    ]);
  });

  test('without a timeout is ended at the default one, and not before', async () => {
    const command = 'sleep 0.6; echo done';
    expect(await tools.sh(command)).toBe('done\n');
    limits.execDefaultSeconds = 0.3;
    expect((await tools.fails('COMMAND_TIMED_OUT', EXEC, { command: 'sleep 100' })).message).toContain('past 0.3 s');
    expect(await tools.ok(EXEC, { command, timeout_seconds: 100 })).toContain('done');
  });

  test('that prints faster than the limit is slowed down, and loses nothing', async () => {
    limits.outputBytesPerSecond = 10_000;
    const startedMs = performance.now();
    expect(await tools.sh(`head -c 15000 /dev/zero | tr '\\0' x`)).toBe(x(15_000));
    // The first second's worth is free.
    expect(performance.now() - startedMs).toBeGreaterThan(490);
  });

  test('waits for a sandbox as long as its timeout, from 20 seconds up to the limit', async () => {
    const most = limits.sandboxWaitSeconds;
    const acquire = jest.spyOn(runtime.peer(LeaseServiceDefinition, scheduler.address), 'acquireLease');
    for (const timeout_seconds of [19, 21, most, most + 1]) {
      // A workspace that has never had a sandbox has to ask for one.
      await (await newWorkspace(turnyard)).ok(EXEC, { command: 'true', timeout_seconds });
    }
    expect(acquire.mock.calls.map(([{ waitMs }]) => waitMs / 1000)).toEqual([20, 21, most, most]);
    acquire.mockRestore();
  });
});

describe('a push', () => {
  const push = (commit) => ({ branch: 'main', commit });
  const refusal = async (commit) => (await tools.fails('LIMIT_EXCEEDED', 'git_push', push(commit))).message;
  async function shown(commit) {
    const { approvals } = clientOf(runtime.ledgerAddress);
    const request = await held({ approvals }, tools, 'git_push', push(commit));
    return (await request.shown()).action.push.commits;
  }

  beforeAll(() =>
    tools.sh(`git init -qb small; echo text > a; git add a; ${COMMIT}
      for n in $(seq ${limits.pushCommits + 2}); do
        printf 'commit refs/heads/long\\ncommitter A <a@example.org> 1 +0000\\ndata 1\\nx\\n'
      done | git fast-import --quiet`),
  );

  test('may have as many commits as its limit, and no more', async () => {
    expect(await shown('long~2')).toHaveLength(limits.pushCommits);
    // Counting stops at the limit, so the refusal must not claim to know how many there are.
    for (const commit of ['long~1', 'long'])
      expect(await refusal(commit)).toContain(` is ${limits.pushCommits} commits, and this is more.`);
  });

  test('may have a pack as large as its limit, and no larger', async () => {
    const bytes = Number(
      await tools.sh('echo small | git pack-objects -q --revs --delta-base-offset --stdout | wc -c'),
    );
    limits.pushBytes = bytes;
    expect(await shown('small')).toHaveLength(1);
    limits.pushBytes = bytes - 1;
    expect(await refusal('small')).toContain(`objects of one push is ${bytes - 1} bytes`);
  });

  test('may have messages and diffs as large as their limit, and no larger', async () => {
    const [{ message, diff }] = await shown('small');
    const bytes = Buffer.byteLength(message + diff);
    limits.pushDiffBytes = bytes;
    expect(await shown('small')).toMatchObject([{ message, diff }]);
    limits.pushDiffBytes = bytes - 1;
    expect(await refusal('small')).toContain(`diffs of one push is ${bytes - 1} bytes`);
  });

  test('whose diff is far past the limit is refused before all of it is read', async () => {
    await tools.sh(
      `git switch -qc large; yes ${x(999)} | head -c ${limits.pushDiffBytes * 1.25} > b; git add b; ${COMMIT}`,
    );
    expect(await refusal('large')).toContain(` is ${limits.pushDiffBytes} bytes, and this is more.`);
  });

  test('may need most of the limit on memory, and is refused if it needs more', async () => {
    // git holds a whole file to check it. Zeros keep the pack small.
    const commitZeros = (branch, share) =>
      tools.sh(
        `git switch -qc ${branch} small; truncate -s ${limits.pushMemoryBytes * share} c; git add c; ${COMMIT}; rm c`,
      );
    await commitZeros('roomy', 0.75);
    expect(await shown('roomy')).toHaveLength(2);
    await commitZeros('huge', 1);
    expect((await tools.fails('NOT_PUSHABLE', 'git_push', push('huge'))).message).toMatch(/memory/i);
  });

  test('is checked by a git that has its limit on memory, and cannot raise it', async () => {
    const { git, remove } = await gitDirectory({}, new AbortController().signal);
    atEnd(remove);
    expect(await git(['-c', 'alias.bounds=!ulimit -Sd; ulimit -Hd', 'bounds'], { isBounded: true })).toBe(
      `${limits.pushMemoryBytes / 1024}\n`.repeat(2),
    );
  });
});

test("a webhook's secret has 24 characters, and no fewer", () => {
  const webhooksOf = (secret) =>
    settingsOf(`--webhooks=${JSON.stringify([{ tenant: '*', url: 'https://hook.invalid', secret }])}`).webhooks;
  expect(webhooksOf(x(24))).toMatchObject([{ secret: x(24) }]);
  expect(() => webhooksOf(x(23))).toThrow('24');
});
