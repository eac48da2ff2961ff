import { hasCode, TurnyardError } from '@turnyard/errors';
import type { Milestone, Stage } from '@turnyard/prompt';
import { SessionState, StopReason, type RecordedReply, type Session, type Turnyard } from '@turnyard/sdk';
import type { RunEvent } from './events';
import type { Post } from './model';
import { takeTurn } from './take-turn';

export interface Work {
  turnyard: Turnyard;
  post: Post;
  report(event: RunEvent): void;
  stage: Stage;
  milestone?: Milestone;
}

/** The command ran and did not pass. Any other error says nothing about the milestone. */
const CHECK_FAILED = /^(COMMAND_|NO_NETWORK|OUT_OF_SPACE|PROCESS_LIMIT_REACHED|SANDBOX_LOST|WORKSPACE_FULL)/;

/** What the milestone's command printed if it failed, or undefined if it passed. It runs outside the session, whose tools may lack a shell. */
async function failedCheck(
  { turnyard, report, milestone }: Work,
  { id, workspace }: Session,
  command: string,
): Promise<string | undefined> {
  const args = { command, timeout_seconds: milestone?.timeoutSeconds };
  let { text, error } = await turnyard.tools.call({ workspace, name: 'exec_in_container', args });
  const approval = /"approval":"([^"]+)"\}$/.exec(error?.remediationHint ?? '')?.[1];
  if (error?.errorCode === 'APPROVAL_PENDING' && approval) report({ event: 'held', approval, summary: command });
  while (error?.errorCode === 'APPROVAL_PENDING')
    ({ text, error } = await turnyard.tools.call({ workspace, name: 'wait_for_approval', args: { approval } }));
  if (error && !CHECK_FAILED.test(error.errorCode)) throw TurnyardError.fromEnvelope(error);
  report({ event: 'milestone', session: id, command, isReached: !error, output: text });
  return error && text;
}

/** Settles what a run that died left open, and gives the reply that it had not finished with. */
async function pickUp(agent: Turnyard, { id, turn, awaitsReply }: Session): Promise<RecordedReply | undefined> {
  // The request may have been sent and billed. Sending it again under the same reservation could overspend.
  if (awaitsReply) await agent.session(id).fail({ turn }, { mayBeBilled: true });
  return agent.sessions.getReply({ session: id }).catch((error: unknown) => {
    if (hasCode(error, 'WRONG_TURN')) return undefined;
    throw error;
  });
}

/** Takes turns until the milestone is reached, or the session can go no further and gives the reason. */
async function work(job: Work, agent: Turnyard, stored: Session): Promise<{ isReached: boolean; reason: string }> {
  const { post, report, stage, milestone } = job;
  const session = agent.session(stored.id);
  const command = milestone?.command;
  async function conclude(reason: string, saysDone = false) {
    return { reason, isReached: command ? (await failedCheck(job, stored, command)) === undefined : saysDone };
  }

  let reply = await pickUp(agent, stored);
  for (let isFirst = stored.turn === 0; ; reply = undefined, isFirst = false) {
    try {
      reply ??= await takeTurn(session, post, report);
    } catch (error) {
      // A new session starts smaller and with a new budget of its own. If even a first turn is refused, none can help.
      if (isFirst || !hasCode(error, 'BUDGET_EXCEEDED', 'PROMPT_REFUSED')) throw error;
      return conclude(error.message.replace(/\.$/, ''));
    }
    const outcomes = await session.runCalls(reply);
    for (const outcome of outcomes) report({ event: 'call', session: session.id, ...outcome });

    const handoff = outcomes.findLast(({ name, isError }) => name === 'handoff' && !isError);
    if (handoff)
      return conclude('the model handed off', (JSON.parse(handoff.argumentsJson) as { done?: boolean }).done);
    if (reply.stopReason === StopReason.REFUSED) return conclude('the model refused');
    let prod: string | undefined;
    if (!reply.continues && reply.stopReason === StopReason.LENGTH)
      prod = 'Your reply was cut at the output limit. Go on, in smaller steps.';
    else if (!reply.continues) {
      const output = command && (await failedCheck(job, stored, command));
      if (!output) return { isReached: true, reason: 'its work is done' };
      prod = `The milestone is not reached. Its check is: ${command}\n${output}`;
    }
    if (prod) await session.say(prod, `after-turn-${reply.turn}`);
    if (reply.turn < stage.maxTurns) continue;
    const reason = `it used its ${stage.maxTurns} turns`;
    return prod ? { isReached: false, reason } : conclude(reason);
  }
}

/** Runs an open session to its end, with a token that reaches nothing else. Says whether the milestone is reached. */
export async function runSession(job: Work, stored: Session): Promise<boolean> {
  using agent = await job.turnyard.asAgent({ session: stored.id, workspace: stored.workspace });
  const { isReached, reason } = await work(job, agent, stored);
  const { state } = await agent.session(stored.id).end(isReached ? SessionState.FINISHED : SessionState.UNFINISHED);
  if (state === SessionState.STOPPED) throw new TurnyardError('SESSION_ENDED', `Session ${stored.id} was stopped.`);
  job.report({ event: 'end', session: stored.id, reason });
  return isReached;
}
