import { hasCode, TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { LeaseServiceDefinition } from '@turnyard/proto/scheduler/v1/leases';
import { detached, type Call, type Runtime } from '@turnyard/service';
import type { Locator } from '../workspaces/locator';
import { DaemonFault, runOnDaemon, type CommandEvent } from './daemon-call';
import { createLeases } from './leases';

export type { CommandEvent, CommandExit } from './daemon-call';

/** A command with a short timeout still gets the time that a cold start takes. */
const LEAST_WAIT_MS = 20_000;
/** A lease can be stale, and the sandbox that replaces it can be reset in turn. */
const ATTEMPTS = 3;

export interface Command {
  /** The workspace's name. */
  workspace: string;
  command: string;
  /** Counts from the command's start, not from the wait for a sandbox. */
  timeoutMs: number;
}

/** The gateway's way into sandboxes. */
export function createSandboxes(runtime: Runtime, schedulerAddress: string, { locate }: Pick<Locator, 'locate'>) {
  const scheduler = runtime.peer(LeaseServiceDefinition, schedulerAddress);
  const leases = createLeases(scheduler, locate);

  /**
   * Gives a command's output, as fast as it is taken, and then its exit. At the timeout, or when the call's signal
   * fires, the process tree is killed and the rest of the output and the exit still follow. Throws SANDBOX_LOST or
   * PROCESS_LIMIT_REACHED in place of the exit, and the errors of AcquireLease before any output.
   */
  async function* runCommand({ workspace, command, timeoutMs }: Command, call: Call): AsyncGenerator<CommandEvent> {
    if (command.includes('\0'))
      throw new TurnyardError('INVALID_ARGUMENT', 'The command has a NUL character, which no shell can take.');
    const waitMs = Math.min(Math.max(timeoutMs, LEAST_WAIT_MS), limits.sandboxWaitSeconds * 1000);
    for (let attempt = 1; ; attempt++) {
      const lease = await leases.acquire(workspace, waitMs, call);
      const { sandbox } = lease;
      const ended = new AbortController();
      const renew = () =>
        void scheduler.renewLease({ sandbox }, detached(call)).catch((err: unknown) => {
          // A sandbox whose node has died closes no connection.
          if (hasCode(err, 'SANDBOX_NOT_FOUND')) ended.abort();
          else runtime.log.warn({ err, sandbox }, 'lease not renewed');
        });
      const renewal = setInterval(renew, lease.termMs);
      try {
        return yield* runOnDaemon(lease, { command, timeoutMs, signal: call.signal, ended: ended.signal });
      } catch (error) {
        if (!(error instanceof DaemonFault)) throw error;
        leases.drop(lease);
        const { cause, planned } = await scheduler
          .reportLoss({ sandbox, symptom: error.message }, detached(call))
          .catch(() => ({ cause: error.message, planned: false }));
        if (planned && !error.commandSent && attempt < ATTEMPTS) continue;
        const when = error.commandSent ? 'while the command ran' : 'before the command, which did not run';
        throw new TurnyardError('SANDBOX_LOST', `The sandbox ended ${when}: ${cause}.`);
      } finally {
        clearInterval(renewal);
      }
    }
  }

  return { runCommand, stop: leases.close };
}

export type Sandboxes = ReturnType<typeof createSandboxes>;
