import { hasCode, TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { execInContainer } from '@turnyard/tools';
import { unknownOutcome } from '../calls/ending';
import { createKeeper } from '../output/keeper';
import { jsonBytes } from '../output/lines';
import type { CommandExit, Sandboxes } from '../sandbox';
import { implement, type Tool, type ToolContext } from '../tool';
import type { createWorkspaces } from '../workspaces';
import { createCapture } from './capture';
import { remarkOnRefusals, verdictOf } from './verdict';

type Needs = Pick<Sandboxes, 'runCommand'> & Pick<ReturnType<typeof createWorkspaces>, 'watchCommand'>;

/** Room for what stands before the output, and in an envelope for the remark on a repeat. */
const FRAME_BYTES = 300;

/** Runs the command to its end. A failure of the sandbox or the host is given back, so that the output is not lost with it. */
async function run(
  { runCommand, watchCommand }: Needs,
  { command, timeoutMs }: { command: string; timeoutMs: number },
  { call, callId, workspace, interrupted, onOutput, changed }: ToolContext,
  capture: (bytes: Buffer) => Promise<void>,
): Promise<CommandExit | TurnyardError> {
  const watch = await watchCommand({ workspace, callId }, call);
  const signal = AbortSignal.any([interrupted, watch.full]);
  // A client that does not read holds the command back, but not past its timeout.
  const impatience = new AbortController();
  const stopWaiting = () => impatience.abort();
  const timer = setTimeout(stopWaiting, timeoutMs);
  signal.addEventListener('abort', stopWaiting);
  let outcome: CommandExit | TurnyardError = unknownOutcome(execInContainer.name);
  try {
    for await (const { output, exit } of runCommand({ workspace, command, timeoutMs }, { ...call, signal })) {
      if (exit) outcome = exit;
      else await Promise.all([capture(output), onOutput?.(output, impatience.signal)]);
    }
  } catch (error) {
    if (!(error instanceof TurnyardError)) throw error;
    outcome = error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stopWaiting);
    try {
      const { change, full } = await watch.finish();
      changed(change);
      outcome = full ?? outcome;
    } catch (error) {
      // The command has run, so the usual advice to send it again would be wrong.
      if (!(outcome instanceof TurnyardError))
        outcome = hasCode(error, 'STALE_PLACEMENT') ? error : unknownOutcome(execInContainer.name);
    }
  }
  return outcome;
}

export const createExecTool = (needs: Needs): Tool =>
  implement(
    execInContainer,
    async ({ command, timeout_seconds: timeoutSeconds = limits.execDefaultSeconds }, context) => {
      const keeper = createKeeper(context);
      const capture = createCapture(keeper);
      const outcome = await run(needs, { command, timeoutMs: timeoutSeconds * 1000 }, context, capture.write);
      const { ending, redrawn } = await capture.end();
      const wasInterrupted = context.interrupted.aborted;
      const failure =
        outcome instanceof TurnyardError ? outcome : verdictOf(outcome, { ending, timeoutSeconds, wasInterrupted });
      if (failure === outcome && !ending) throw failure;

      const refusals = failure ? '' : remarkOnRefusals(outcome as CommandExit);
      const room = context.maxBytes - FRAME_BYTES - refusals.length;
      const output = await (failure ? keeper.excerpt(room - jsonBytes(failure), jsonBytes) : keeper.excerpt(room));
      const remark = redrawn > 0 ? ` (${redrawn} redrawn lines removed; cat -v keeps them)` : '';
      const shown = output ? `Output${remark}:\n${output}` : `No output${remark}.`;
      if (!failure) return `Exit 0.${refusals} ${shown}`;
      const { code, message, hint, isRetryable } = failure;
      throw new TurnyardError(code, `${message} ${shown}`, { hint, isRetryable });
    },
  );
