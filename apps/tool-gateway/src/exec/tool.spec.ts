import { readFileSync } from 'node:fs';
import { limits } from '@turnyard/limits';
import { eventually, followHint, startServer, type TestServer } from '@turnyard/testing';
import { auditOf, newWorkspace, nextCall, UNTIL_GO } from '../calls/tools.fixture';

const EXEC = 'exec_in_container';
let server: TestServer;
let tools: Awaited<ReturnType<typeof newWorkspace>>;

beforeAll(async () => {
  server = await startServer();
  tools = await newWorkspace(server.turnyard);
});

const isRunning = async (word) => (await tools.sh('cat /proc/[0-9]*/cmdline 2>/dev/null; true')).includes(word);

test('each call starts in the workspace with stdin closed, and its output is exact', async () => {
  expect(await tools.ok(EXEC, { command: 'cd /tmp; cat' })).toBe('Exit 0. No output.');
  const command = String.raw`pwd; printf ' a\r\n\n\360\237' >&2; sleep 0.05; printf '\230\200 no newline'`;
  expect(await tools.ok(EXEC, { command })).toBe('Exit 0. Output:\n/home/workspace\n a\r\n\n😀 no newline');
});

test('a timeout may be as long as its limit, and no longer', async () => {
  await tools.ok(EXEC, { command: 'true', timeout_seconds: limits.execSeconds });
  const { error } = await tools.call(EXEC, { command: 'true', timeout_seconds: limits.execSeconds + 1 });
  expect(error?.message).toContain(`${limits.execSeconds}`);
});

test('a Python program that is ended has shown what it printed', async () => {
  const command = `python3 -c "import os; print('listening'); os.kill(os.getpid(), 9)"`;
  expect((await tools.fails('COMMAND_KILLED', EXEC, { command })).message).toMatch(/^listening$/m);
});

test('escapes and redrawn lines are removed, and the result says so', async () => {
  const command = String.raw`printf '\033[32mok\033[0m\n'; for i in $(seq 5000); do printf '\r%s' $i; done`;
  expect(await tools.ok(EXEC, { command })).toBe(
    'Exit 0. Output (4999 redrawn lines removed; cat -v keeps them):\nok\n5000',
  );
});

describe('a failure carries its output and its cause, and its hint works', () => {
  const exec = (command) => tools.call(EXEC, { command });
  async function failure(setUp, command, message, hint) {
    await tools.sh(setUp);
    const result = await exec(command);
    expect(result.error).toMatchObject({
      message: expect.stringMatching(message),
      remediationHint: expect.stringContaining(hint),
      isRetryable: true,
    });
    return result;
  }

  test('COMMAND_FAILED', async () => {
    const failed = failure('true', 'cat needed', /^Exit 1\. Output:\ncat: needed: No such/, 'Mend');
    await followHint('COMMAND_FAILED', failed, () => exec('touch needed; cat needed'));
  });

  test('COMMAND_NOT_FOUND', async () => {
    const failed = failure('echo true > a; chmod +x a', 'a', /Exit 127.*not found/s, '"./"');
    await followHint('COMMAND_NOT_FOUND', failed, () => exec('./a'));
  });

  test('COMMAND_NOT_EXECUTABLE', async () => {
    const failed = failure('echo true > b', './b', /Exit 126.*denied/s, 'chmod +x');
    await followHint('COMMAND_NOT_EXECUTABLE', failed, () => exec('chmod +x b; ./b'));
  });

  test('COMMAND_KILLED', async () => {
    const failed = failure('true', 'echo before; kill -KILL $$', /SIGKILL.*before/s, 'kill');
    await followHint('COMMAND_KILLED', failed, () => exec('echo before'));
  });

  test('OUT_OF_SPACE', async () => {
    const failed = failure('ln -s /dev/full c', 'seq 9 > c', /No space left/, 'Delete');
    await followHint('OUT_OF_SPACE', failed, () => exec('rm c; seq 9 > c'));
  });

  test('NO_NETWORK', async () => {
    // A stand-in with curl's words, so that the test sends nothing anywhere.
    await tools.sh(`echo 'cat vendored || { echo "curl: (6) Could not resolve host: a.test"; exit 6; }' > fetch.sh`);
    const { error } = await exec('sh fetch.sh');
    expect(error?.isRetryable).toBe(false);
    await followHint('NO_NETWORK', error, () => exec('touch vendored; sh fetch.sh'));
  });

  test('COMMAND_TIMED_OUT ends the whole tree, and a command in the background lives on', async () => {
    const command = 'setsid sleep 7001 & (sleep 7002 &); echo so far; sleep 7003';
    const error = await tools.fails('COMMAND_TIMED_OUT', EXEC, { command, timeout_seconds: 1 });
    expect(error.message).toMatch(/past 1 s.*Output:\nso far\n$/);
    await eventually(async () => expect(await isRunning('sleep\x00700')).toBe(false));
    expect(error.remediationHint).toContain('COMMAND > /tmp/log 2>&1 &');
    await followHint('COMMAND_TIMED_OUT', error, () => exec('sleep 7004 > /tmp/log 2>&1 &'));
    await tools.sh('sleep 7005 &');
    await eventually(async () => expect([await isRunning('7004'), await isRunning('7005')]).toEqual([true, true]));
  });
});

test('a caller that gives up ends the command, and a repeat gets the output so far', async () => {
  const request = {
    workspace: tools.workspace,
    id: 'given-up',
    name: EXEC,
    args: { command: 'echo so far; touch begun; sleep 7006' },
  };
  const abort = new AbortController();
  const first = server.turnyard.tools.call(request, { signal: abort.signal });
  await tools.sees('begun');
  abort.abort();
  await expect(first).rejects.toMatchObject({ code: 'CANCELLED' });
  const error = { errorCode: 'CANCELLED', message: expect.stringContaining('so far') };
  expect(await server.turnyard.tools.call(request)).toMatchObject({ error, replayed: true });
  expect(await isRunning('7006')).toBe(false);
  await followHint('CANCELLED', first, () => tools.ok(EXEC, { command: 'echo so far' }));
});

describe('long output', () => {
  async function readOn(text) {
    let all = '';
    for (let next = { ...nextCall(text), start_line: 1, end_line: undefined }; next;) {
      const window = await tools.ok('read_file_segments', next);
      expect(Buffer.byteLength(window)).toBeLessThanOrEqual(limits.resultBytes);
      all += window
        .replace(/\[Lines \d.*$/, '')
        .replace(/^\d+\t/gm, '')
        .replaceAll('[the line goes on]\n', '');
      next = nextCall(window);
    }
    return all;
  }

  test('keeps its head and tail, and its exact call gives the first line that is missing', async () => {
    const text = await tools.ok(EXEC, { command: 'seq 100000' });
    expect(text).toMatch(
      /^Exit 0\. Output:\n1\n2\n.*\n150\n\[Lines 151-99650 of 100000 are not shown\..*\n99651\n.*\n100000\n$/s,
    );
    expect(await tools.ok('read_file_segments', nextCall(text))).toMatch(
      /^151\t151\n.*\n650\t650\n\[Lines 151-650 of/s,
    );
    // This window spans two of the pieces in which the output is kept.
    const across = await tools.ok('read_file_segments', { ...nextCall(text), start_line: 45_300, end_line: 45_799 });
    expect(across.split('\n').slice(0, -1)).toEqual(
      Array.from({ length: 500 }, (_, at) => `${45_300 + at}\t${45_300 + at}`),
    );
    const past = await tools.fails('INVALID_ARGUMENT', 'read_file_segments', {
      ...nextCall(text),
      start_line: 2 ** 40,
    });
    expect(await tools.ok('read_file_segments', nextCall(past.remediationHint))).toContain('100000\t100000');
  });

  test('is cut only past the bound', async () => {
    expect(await tools.sh('seq 500')).not.toContain('not shown');
    expect(await tools.sh('seq 501')).toContain('not shown');
  });

  test('of one line can be read whole, with no character split', async () => {
    const text = await tools.ok(EXEC, { command: "yes 'é😀' | head -n 100000 | tr -d '\\n'" });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limits.resultBytes);
    expect((await readOn(text)) === `${'é😀'.repeat(100_000)}\n`).toBe(true);
  });

  test('fits in an envelope, however much JSON must escape', async () => {
    const { text, error } = await tools.call(EXEC, { command: 'head -c 30000 /dev/zero; echo; echo last; exit 3' });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limits.resultBytes);
    expect(error?.message).toMatch(/^Exit 3\..*are not shown.*\nlast\n$/s);
    expect(await readOn(error?.message)).toBe(`${'\0'.repeat(30_000)}\nlast\n`);
  });

  test('OUTPUT_NOT_FOUND from another workspace or a wrong path', async () => {
    const next = nextCall(await tools.sh('seq 1000'));
    await (await newWorkspace(server.turnyard)).fails('OUTPUT_NOT_FOUND', 'read_file_segments', next);
    for (const file_path of [next.file_path.slice(0, -1), 'output://\0'])
      await followHint('OUTPUT_NOT_FOUND', tools.call('read_file_segments', { file_path }), () =>
        tools.ok('read_file_segments', next),
      );
  });

  test('costs flat memory', async () => {
    const peakBytes = () =>
      1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))![1]);
    const flood = (bytes) => tools.sh(`yes 0123456789012345678901234567890 | head -c ${bytes}; echo last`);
    // Enough for the heap and its garbage to reach their size.
    await flood(120e6);
    const before = peakBytes();
    expect(await flood(360e6)).toMatch(/890\nlast\n$/);
    expect(peakBytes() - before).toBeLessThan(120e6);
  });
});

describe('a stream', () => {
  test('gives exact bytes while the command runs, and then the result', async () => {
    const args = { command: `printf '\\377\\033[1m\\r'; ${UNTIL_GO}` };
    const chunks: Buffer[] = [];
    let last;
    for await (const event of server.turnyard.tools.stream({ workspace: tools.workspace, name: EXEC, args })) {
      if (event.output && chunks.push(event.output) === 1)
        await tools.ok('write_file', { file_path: 'go', content: '' });
      last = event;
    }
    expect(Buffer.concat(chunks).toString('latin1')).toBe('\xff\x1b[1m\rso far\nwent\n');
    expect(last.result.text).toMatch(/^Exit 0.*\nso far\nwent\n$/);
  });

  test('that is never read does not keep its call from ending', async () => {
    const request = {
      workspace: tools.workspace,
      id: 'unread',
      name: EXEC,
      args: { command: 'yes', timeout_seconds: 1 },
    };
    const events = server.turnyard.tools.stream(request)[Symbol.asyncIterator]();
    await events.next();
    await eventually(async () =>
      expect(await auditOf(server.turnyard, { callId: 'unread' })).toMatchObject([{ errorCode: 'COMMAND_TIMED_OUT' }]),
    );
    await events.return?.();
  });

  test('reaches the standard output of turnyard call --stream', async () => {
    const args = JSON.stringify({ command: String.raw`printf '\377\0'; exit 4` });
    const ran = await server.cli(['call', EXEC, '--workspace', tools.workspace, '--args', args, '--stream']);
    expect(ran).toMatchObject({
      code: 1,
      bytes: Buffer.from([255, 0]),
      stderr: expect.stringMatching(/^COMMAND_FAILED: Exit 4\.\n/),
    });
  });
});
