// A command can take its daemon over. So no text of the daemon's is passed on but the output and a few host names,
// and whatever it sends or withholds, the call ends soon after the timeout.
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { DaemonServiceDefinition, RunRequest, RunResponse, type Exit } from '@turnyard/proto/daemon/v1/daemon';
import { abortError, encode, pathOf } from '@turnyard/rpc';
import type { HeldLease } from './leases';
import { createOutputRate } from './output-rate';

export interface CommandExit {
  /** The shell's exit code. 0 if a signal ended it. */
  code: number;
  /** Such as "SIGKILL", or empty. */
  signal: string;
  timedOut: boolean;
  /** The sandbox has a proxy. */
  hasProxy: boolean;
  /** What that refused while the command ran, as "HOST:PORT". */
  refused: string[];
}

export type CommandEvent = { output: Buffer; exit?: undefined } | { output?: undefined; exit: CommandExit };

/** The daemon broke off or misbehaved. The message is a clause that says how. */
export class DaemonFault extends Error {
  constructor(
    symptom: string,
    readonly commandSent: boolean,
  ) {
    super(symptom);
  }
}

export interface DaemonRun {
  command: string;
  timeoutMs: number;
  /** Stops the command. */
  signal: AbortSignal;
  /** Says that the sandbox is no more. */
  ended: AbortSignal;
  /** How long the daemon may take to accept the call, and to end it once it is told to. */
  patienceMs?: number;
}

const GARBAGE = 'its daemon sent garbage, so a command has tampered with it';
const SILENCE = 'its daemon stopped answering: a command may have stopped it, or starved it of CPU or memory';
const BREAK = 'the connection to its daemon broke';

const TARGET = new RegExp(`^[\\w.:[\\]-]{1,${limits.egressHostCharacters}}:\\d{1,5}$`);

const isSound = ({ code, signal, refused }: Exit) =>
  code >= 0 &&
  code <= 255 &&
  (signal === '' || Object.hasOwn(constants.signals, signal)) &&
  refused.length <= limits.refusedHostsNamed &&
  refused.every((target) => TARGET.test(target));

/** Runs one command on a daemon. Throws a DaemonFault if that does not keep to its contract. */
export async function* runOnDaemon(
  { daemon, token, processes }: Pick<HeldLease, 'daemon' | 'token' | 'processes'>,
  { command, timeoutMs, signal, ended, patienceMs = 15_000 }: DaemonRun,
): AsyncGenerator<CommandEvent> {
  if (signal.aborted) throw abortError(signal);
  const metadata = new Metadata();
  metadata.set('authorization', `Bearer ${token}`);
  const stream = daemon.makeBidiStreamRequest(
    pathOf(DaemonServiceDefinition, DaemonServiceDefinition.methods.run),
    (request: Partial<RunRequest>) => encode(RunRequest, request),
    RunResponse.decode,
    metadata,
  );
  let commandSent = false;
  let stopping = false;
  let timedOut = false;
  let symptom: string | undefined;
  const cancel = () => stream.cancel();

  // Patience runs out only while the daemon is awaited, and not while our own caller is slow to read.
  let isCallerReading = false;
  let patienceLeftMs = patienceMs;
  const TICK_MS = patienceMs / 30;
  const watchdog = setInterval(() => {
    if ((commandSent && !stopping) || isCallerReading || (patienceLeftMs -= TICK_MS) > 0) return;
    symptom = SILENCE;
    cancel();
  }, TICK_MS);

  function stop(): void {
    if (!commandSent) cancel();
    else if (!stopping) stream.write({ stop: true });
    stopping = true;
  }
  let timeout: NodeJS.Timeout | undefined;
  stream.once('metadata', () => {
    if (stopping) return;
    commandSent = true;
    patienceLeftMs = patienceMs;
    stream.write({ command });
    timeout = setTimeout(() => {
      timedOut = !stopping;
      stop();
    }, timeoutMs);
  });
  signal.addEventListener('abort', stop);
  ended.addEventListener('abort', cancel);

  // An error event would throw away the output that is buffered, and the last lines before a death matter most.
  let failure: ServiceError | undefined;
  stream.on('error', (error: ServiceError) => (failure = error));
  let wake: (() => void) | undefined;
  let isOver = false;
  stream.on('readable', () => wake?.()).on('status', () => ((isOver = true), wake?.()));

  const waitAfter = createOutputRate();
  try {
    while (!symptom) {
      const response = stream.read() as RunResponse | null;
      if (!response) {
        if (isOver) break;
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      const { output, exit } = response;
      if (exit ? !isSound(exit) : output.length === 0) throw new DaemonFault(GARBAGE, commandSent);
      if (exit?.processLimitReached) {
        const message = `The sandbox reached its limit of ${processes} processes and threads, so the command was ended, with any background processes that took most of them.`;
        throw new TurnyardError('PROCESS_LIMIT_REACHED', message);
      }
      if (exit) {
        clearTimeout(timeout);
        clearInterval(watchdog);
        // A command that ended by itself, while its output waited to be read, did not time out.
        return yield { exit: { ...exit, timedOut: timedOut && exit.signal !== '' } };
      }
      isCallerReading = true;
      yield { output };
      isCallerReading = false;
      const waitMs = waitAfter(output.length, performance.now());
      if (waitMs > 0) await sleep(waitMs);
    }
    if (stopping && !commandSent) throw abortError(signal);
    const isBreak = failure?.code === status.UNAVAILABLE || failure?.code === status.CANCELLED;
    throw new DaemonFault(symptom ?? (isBreak ? BREAK : GARBAGE), commandSent);
  } finally {
    clearTimeout(timeout);
    clearInterval(watchdog);
    signal.removeEventListener('abort', stop);
    cancel();
  }
}
