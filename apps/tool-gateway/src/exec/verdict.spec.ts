import { verdictOf } from './verdict';

const codeOf = (code, ending) =>
  verdictOf({ code, signal: '', timedOut: false, refused: [] }, { ending, timeoutSeconds: 1, wasInterrupted: false })
    ?.code;

test.each([
  [6, 'curl: (6) Could not resolve host: example.test', 'NO_NETWORK'],
  [1, 'npm error code EAI_AGAIN\nnpm error syscall getaddrinfo\nnpm error errno EAI_AGAIN', 'NO_NETWORK'],
  [1, 'socket.gaierror: [Errno -3] Temporary failure in name resolution', 'NO_NETWORK'],
  [100, "Temporary failure resolving 'example.test'", 'NO_NETWORK'],
  [1, 'Error: getaddrinfo ENOTFOUND example.test', 'NO_NETWORK'],
  [1, "wget: bad address 'example.test'", 'NO_NETWORK'],
  [1, 'OSError: [Errno 28] No space left on device', 'OUT_OF_SPACE'],
  [127, 'bash: line 1: pytest: command not found', 'COMMAND_NOT_FOUND'],
  [139, 'Segmentation fault', 'COMMAND_KILLED'],
])('exit %i after "%s" is %s', (code, ending, expected) => {
  expect(codeOf(code, ending)).toBe(expected);
});

test.each([
  ['a success that mentions one', 0, 'Could not resolve host', undefined],
  ['a failure far above the end', 1, `ok retries after ENOTFOUND\n${'ok\n'.repeat(20)}1 failed`, 'COMMAND_FAILED'],
  ['a refused connection to its own server', 7, 'Failed to connect to localhost port 3000', 'COMMAND_FAILED'],
  ['a status that the command chose', 127, '', 'COMMAND_FAILED'],
  ['a missing file, which is no missing program', 1, 'cat: a: No such file or directory', 'COMMAND_FAILED'],
  ['a missing module', 1, "ModuleNotFoundError: No module named 'numpyy'", 'COMMAND_FAILED'],
  ["an API's quota", 1, 'ApiError: Quota exceeded for this project', 'COMMAND_FAILED'],
  [
    'source code',
    1,
    "> const retry = ['ECONNRESET', 'EAI_AGAIN'];\na.c:1: error: 'ENOSPC' undeclared",
    'COMMAND_FAILED',
  ],
  ["git's status for a wrong option", 129, 'usage: git commit', 'COMMAND_FAILED'],
  ['the highest status', 255, '', 'COMMAND_FAILED'],
])('no cause is guessed from %s', (_, code, ending, expected) => {
  expect(codeOf(code, ending)).toBe(expected);
});

test.each([
  [1, '', 'grep'],
  [141, 'first line', 'closed a pipe'],
  [1, 'a test failed', 'what the output shows'],
])('exit %i after "%s" has a hint that fits', (code, ending, hint) => {
  expect(verdictOf({ code, refused: [] }, { ending })).toMatchObject({
    code: 'COMMAND_FAILED',
    hint: expect.stringContaining(hint),
  });
});
