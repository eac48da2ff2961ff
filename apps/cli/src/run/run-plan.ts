import { dirname, resolve } from 'node:path';
import { hasCode, TurnyardError } from '@turnyard/errors';
import { loadPlan, readPlanFile, resolveSettings, type Plan, type Stage } from '@turnyard/prompt';
import { ApprovalState, SessionState, type Session, type Turnyard } from '@turnyard/sdk';
import type { RunEvent } from './events';
import { connectModel, type Endpoint } from './model';
import { runSession } from './run-session';

export interface RunOptions extends Endpoint {
  planFile: string;
  /** Default: the plan's name. If there is none of this name, it is made from the plan's `workspace` directory. */
  workspace?: string;
  /** In place of the plan's. */
  model?: string;
  provider?: string;
  /** Values for the templates' slots. */
  slots?: Record<string, string>;
  /** For spend reports. */
  labels?: Record<string, string>;
  /** Start at the first stage, though an earlier run stopped at a later one. */
  restart?: boolean;
  report(event: RunEvent): void;
}

/** One milestone of a stage, from 1, or 0 for a stage that has none. */
interface Step {
  stage: Stage;
  milestone: number;
}

const stepsOf = ({ stages }: Plan): Step[] =>
  stages.flatMap((stage) =>
    stage.milestones.length > 0
      ? stage.milestones.map((_, index) => ({ stage, milestone: index + 1 }))
      : { stage, milestone: 0 },
  );

async function ensureWorkspace(
  turnyard: Turnyard,
  plan: Plan,
  { planFile, workspace: named, report }: RunOptions,
): Promise<string> {
  const workspace = named ?? plan.name;
  try {
    await turnyard.workspaces.get(workspace);
  } catch (error) {
    // A name that was typed, with nothing to fill it from, is more likely a slip than a wish for an empty workspace.
    if (!hasCode(error, 'WORKSPACE_NOT_FOUND') || (named && !plan.workspace)) throw error;
    const from = plan.workspace && resolve(dirname(planFile), plan.workspace);
    await turnyard.workspaces.create(workspace, { from, profile: plan.sandboxProfile });
    report({ event: 'workspace', workspace, from });
  }
  return workspace;
}

/** A plan's endpoint goes with its format, whatever the model. Another format would send it another provider's key. */
function providerFor(plan: Plan, { provider, baseUrl }: RunOptions): string | undefined {
  if (!plan.baseUrl || baseUrl !== undefined) return provider;
  const own = plan.settings.provider;
  if (provider && provider !== own)
    throw new TurnyardError('INVALID_ARGUMENT', `The plan's base_url is for ${own}, not ${provider}.`, {
      hint: 'Give --base-url with --provider.',
    });
  return own;
}

/** The ledger's last session says where a run stands, so nothing is kept on this machine. A finished plan starts again. */
function firstStep(steps: Step[], last: Session | undefined): number {
  const index = steps.findIndex(({ stage, milestone }) => stage.name === last?.stage && milestone === last.milestone);
  if (index < 0) return 0;
  return last?.state === SessionState.FINISHED ? (index + 1) % steps.length : index;
}

/** Carries a plan through its stages and milestones, from wherever its last run in this workspace stopped. */
export async function runPlan(
  turnyard: Turnyard,
  options: RunOptions,
): Promise<{ workspace: string; sessions: string[] }> {
  const { report, slots, labels } = options;
  const source = await readPlanFile(options.planFile);
  const plan = loadPlan(source);
  const { model, provider, parameters } = resolveSettings(
    { model: options.model, provider: providerFor(plan, options) },
    plan.settings,
  );
  const post = await connectModel(provider, { apiKey: options.apiKey, baseUrl: options.baseUrl ?? plan.baseUrl });
  // A long reply that is not streamed outlasts the timeouts on its way. Gemini streams by its URL.
  const streaming = provider === 'gemini' || 'stream' in parameters ? undefined : { stream: true };
  const { version } = await turnyard.plans.putPlan({ source });
  const workspace = await ensureWorkspace(turnyard, plan, options);

  const [last] = (await turnyard.sessions.listSessions({ plan: plan.name, workspace, pageSize: 1 })).sessions;
  let open = last?.state === SessionState.OPEN ? last : undefined;
  const steps = stepsOf(plan);
  const todo = steps.slice(options.restart ? 0 : firstStep(steps, last));
  const isSame = open?.planVersion === version && open.model === model && open.provider === provider;
  if (open && (options.restart || !isSame || open.milestone !== todo[0]?.milestone)) {
    await turnyard.session(open.id).end(SessionState.UNFINISHED);
    report({
      event: 'end',
      session: open.id,
      reason: options.restart ? 'the run starts again' : 'its plan or model has changed',
    });
    open = undefined;
  }

  const sessions: string[] = [];
  for (const { stage, milestone: number } of todo) {
    const milestone = stage.milestones[number - 1];
    for (let tried = 0, isReached = false; !isReached; tried++, open = undefined) {
      if (tried === stage.maxSessions)
        throw new TurnyardError(
          'MILESTONE_NOT_REACHED',
          `Stage ${stage.name} is not done after ${tried} session${tried > 1 ? 's' : ''}${milestone ? `: ${milestone.goal}` : '.'}`,
        );
      const start = {
        plan: plan.name,
        planVersion: version,
        stage: stage.name,
        milestone: number,
        workspace,
        model,
        provider,
        slots,
        labels,
      };
      const { id } = open ?? (await turnyard.startSession({ ...start, parameters: streaming }));
      sessions.push(id);
      report({
        event: 'session',
        session: id,
        stage: stage.name,
        goal: milestone?.goal,
        model,
        isResumed: Boolean(open),
      });
      isReached = await runSession(
        { turnyard, post, report, stage, milestone },
        await turnyard.sessions.getSession({ session: id }),
      );
    }
  }
  const { approvals } = await turnyard.approvals.listApprovals({ workspace, state: ApprovalState.PENDING });
  for (const { id, summary } of approvals) report({ event: 'held', approval: id, summary });
  report({ event: 'done', plan: plan.name, workspace, sessions });
  return { workspace, sessions };
}
