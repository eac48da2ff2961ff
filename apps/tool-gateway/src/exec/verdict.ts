import { constants } from 'node:os';
import { TurnyardError, type ErrorCode } from '@turnyard/errors';
import type { CommandExit } from '../sandbox';

/** A cause is read only from here: further up, the same words may be a test's name or a failure that was survived. */
const TELLING_LINES = 15;
const SHELL_SIGNAL_BASE = 128;

/** The bare name of an errno is no sign: it is in source code too, and so in diffs and compilers' errors. */
const NO_NETWORK =
  /Network is unreachable|Network unreachable|(getaddrinfo|connect|code:?|errno) '?(ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b|Could not resolve host|Temporary failure (in name resolution|resolving)|Name or service not known|unable to resolve host|bad address '|dial tcp: lookup /i;

const CAUSES: { code: ErrorCode; exit?: number; sign: RegExp; cause: string }[] = [
  { code: 'COMMAND_NOT_FOUND', exit: 127, sign: /not found|No such file/, cause: 'a program was not found' },
  {
    code: 'COMMAND_NOT_EXECUTABLE',
    exit: 126,
    sign: /Permission denied|cannot execute|Is a directory|format error|bad interpreter/,
    cause: 'a file is not executable',
  },
  {
    code: 'OUT_OF_SPACE',
    sign: /No space left on device|Disk quota exceeded|: Quota exceeded$/im,
    cause: 'a file system is full',
  },
  { code: 'NO_NETWORK', sign: NO_NETWORK, cause: 'it tried to reach the network' },
];

/** Any other status past 128 is more likely the program's own, as git's 129 for a wrong option is. */
const FATAL = [
  'SIGINT',
  'SIGILL',
  'SIGTRAP',
  'SIGABRT',
  'SIGBUS',
  'SIGFPE',
  'SIGKILL',
  'SIGSEGV',
  'SIGTERM',
  'SIGXCPU',
  'SIGXFSZ',
  'SIGSYS',
] as const;

const CLOSED_PIPE = 'A reader such as head closed a pipe early. That is harmless if the output has all that you need.';
const SILENT =
  'grep, cmp and test exit 1 to say "no", and timeout exits 124. If that is not it, make the command say more.';

const PAST_THE_PROXY =
  'The sandbox reaches only the hosts in $EGRESS_HOSTS, and only by HTTP or HTTPS through the proxy in $https_proxy. Give the program that proxy.';

const refusalOf = (refused: string[]) => `the proxy refused ${refused.join(', ')}, which this sandbox may not reach`;

/** For a command that succeeded without a host that it asked for. */
export const remarkOnRefusals = ({ refused }: CommandExit): string =>
  refused.length > 0 ? ` Meanwhile ${refusalOf(refused)}: do not retry that.` : '';

/** The failure that an exit means, if any. `ending` is the last of the command's output. */
export function verdictOf(
  { code, signal, timedOut, hasProxy, refused }: CommandExit,
  { ending, timeoutSeconds, wasInterrupted }: { ending: string; timeoutSeconds: number; wasInterrupted: boolean },
): TurnyardError | undefined {
  const stopped = timedOut ? `The command ran past ${timeoutSeconds} s and was ended` : `Exit ${code}`;
  if (refused.length > 0 && (timedOut || code !== 0))
    return new TurnyardError('EGRESS_REFUSED', `${stopped}: ${refusalOf(refused)}.`);
  if (timedOut)
    return new TurnyardError(
      'COMMAND_TIMED_OUT',
      `The command ran past ${timeoutSeconds} s, and all its processes were ended.`,
    );
  if (signal && wasInterrupted)
    return new TurnyardError('CANCELLED', 'The call was cancelled, and all processes of the command were ended.');
  if (signal) return new TurnyardError('COMMAND_KILLED', `The command was ended by ${signal}.`);
  if (code === 0) return undefined;

  const lastLines = ending.trimEnd().split('\n').slice(-TELLING_LINES).join('\n');
  const known = CAUSES.find(({ exit = code, sign }) => exit === code && sign.test(lastLines));
  if (known?.code === 'NO_NETWORK' && hasProxy) {
    const message = `Exit ${code}: it tried to reach the network without the proxy.`;
    return new TurnyardError('NO_NETWORK', message, { hint: PAST_THE_PROXY, isRetryable: true });
  }
  if (known) return new TurnyardError(known.code, `Exit ${code}: ${known.cause}.`);
  const childSignal = FATAL.find((name) => constants.signals[name] === code - SHELL_SIGNAL_BASE);
  if (childSignal)
    return new TurnyardError(
      'COMMAND_KILLED',
      `Exit ${code}, which is how a shell reports a program ended by ${childSignal}.`,
    );
  const isClosedPipe = code === SHELL_SIGNAL_BASE + constants.signals.SIGPIPE;
  const hint = isClosedPipe ? CLOSED_PIPE : lastLines ? undefined : SILENT;
  return new TurnyardError('COMMAND_FAILED', `Exit ${code}.`, { hint });
}
