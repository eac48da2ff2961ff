import { hasCode, TurnyardError } from '@turnyard/errors';
import type { ToolCall, ToolResult } from '@turnyard/proto/gateway/v1/tools';
import { ClaimState, type CallEnding } from '@turnyard/proto/ledger/v1/calls';
import type { Call } from '@turnyard/service';
import type { ToolContext } from '../tool';
import { needsWorkspace, type Admission, type Admitted, type Approved } from './admit';
import { beginAttempt, type Attempt, type Gateway } from './attempt';
import { createAuditQueue } from './audit-queue';
import { createClaims } from './claims';
import { resultOf, unknownOutcome } from './ending';
import { callObserver } from './metrics';
import { checkName, type Scope } from './scope';

export interface DispatchOptions extends Pick<ToolContext, 'onOutput'> {
  /** Ends the call if it is running, and keeps it from starting if it is not. */
  cancels?: boolean;
}

export type Dispatcher = ReturnType<typeof createDispatcher>;

/** The way of every call: admit it, claim its id if it changes something, run it, and record how it ended. */
export function createDispatcher(gateway: Gateway, { admit, admitApproved }: Admission, leaseSeconds: number) {
  const claims = createClaims(gateway.runtime, leaseSeconds);
  const audit = createAuditQueue(gateway.runtime);
  const observe = callObserver(gateway.runtime.metrics);
  const signalOf = (call: Call, cancels: boolean) => (cancels ? AbortSignal.abort() : call.signal);

  async function runOnce(attempt: Attempt, admitted: Admitted, call: Call, cancels: boolean): Promise<CallEnding> {
    const { facts, brief } = attempt;
    // The host is looked up while the claim goes to disk. A failure is left for the tool's own look-up to meet.
    if (needsWorkspace.has(facts.tool)) gateway.locate(facts.workspace, call).catch(() => undefined);
    const { state, first } = await claims.start(facts, call, cancels);
    if (first) return first;
    if (state === ClaimState.ABANDONED)
      return {
        ...(await claims.finish(brief(), await attempt.fail(unknownOutcome(facts.tool)), call)),
        replayed: true,
      };
    return claims.hold(facts, signalOf(call, cancels), async (interrupted) => {
      const { ending, change } = await attempt.run(admitted, interrupted);
      try {
        return { ...(await claims.finish(brief(), ending, call, change)), replayed: false };
      } catch (error) {
        if (!hasCode(error, 'STALE_PLACEMENT')) throw error;
        return claims.finish(brief(), await attempt.fail(error), call);
      }
    });
  }

  async function settle(attempt: Attempt, admitted: Admitted | TurnyardError, call: Call, cancels: boolean) {
    const isRefused = admitted instanceof TurnyardError;
    const { facts } = attempt;
    if (!isRefused && facts.changes)
      return { ending: await runOnce(attempt, admitted, call, cancels), isClaimed: true };
    const ending = isRefused
      ? await attempt.fail(admitted)
      : (await attempt.run(admitted, signalOf(call, cancels))).ending;
    return facts.session ? { ending: await claims.finish(facts, ending, call), isClaimed: true } : { ending };
  }

  async function conclude({ facts }: Attempt, ending: CallEnding, call: Call, elapsedMs: number): Promise<void> {
    if (!ending.replayed) await gateway.ended(facts.workspace, call, ending.errorCode);
    observe(facts.tool, ending, elapsedMs / 1000);
  }

  async function dispatch(scope: Scope, toolCall: ToolCall, options: DispatchOptions = {}): Promise<ToolResult> {
    checkName('call id', toolCall.id);
    const attempt = beginAttempt(gateway, scope, toolCall, options.onOutput);
    const admitted = await admit(scope, toolCall, attempt.facts);
    const { ending, isClaimed } = await settle(attempt, admitted, scope.call, options.cancels ?? false).catch(
      async (error: unknown) => {
        if (!hasCode(error, 'CALL_ID_REUSED', 'SESSION_ENDED')) throw error;
        return { ending: await attempt.fail(error), isClaimed: false };
      },
    );
    const elapsedMs = attempt.elapsedMs();
    if (!isClaimed || ending.replayed)
      await audit.record(attempt.facts, { ...ending, durationMs: Math.round(elapsedMs) });
    await conclude(attempt, ending, scope.call, elapsedMs);
    return resultOf(attempt.facts.callId, ending);
  }

  /** Runs an approved call under a claim of its own, so that it runs once however often this is called. */
  async function runApproved(scope: Scope, approved: Approved): Promise<void> {
    const { id, tool: name, argumentsJson, approver } = approved.approval;
    const attempt = beginAttempt(gateway, scope, { id, name, argumentsJson });
    Object.assign(attempt.facts, { decision: 'approved', approver, approval: id });
    const admitted = await admitApproved(scope, approved, attempt.facts);
    // A gateway that is stopping leaves it to another.
    scope.call.signal.throwIfAborted();
    const ending = await runOnce(attempt, admitted, scope.call, false);
    await conclude(attempt, ending, scope.call, attempt.elapsedMs());
  }

  async function stop(): Promise<void> {
    await claims.stop();
    await audit.stop();
  }

  return { dispatch, runApproved, interrupt: claims.interrupt, audit: audit.record, stop };
}
