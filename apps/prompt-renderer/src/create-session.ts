import { createHash, randomBytes } from 'node:crypto';
import { hasCode, TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import {
  assembleOpening,
  filesToRead,
  loadCounter,
  loadPlan,
  resolveSettings,
  type Plan,
  type Stage,
} from '@turnyard/prompt';
import { PlanServiceDefinition } from '@turnyard/proto/ledger/v1/plans';
import { PolicyServiceDefinition } from '@turnyard/proto/ledger/v1/policy';
import { RenderingServiceDefinition } from '@turnyard/proto/ledger/v1/rendering';
import type { Session } from '@turnyard/proto/ledger/v1/sessions';
import { CreateSessionRequest } from '@turnyard/proto/renderer/v1/renderer';
import { encode } from '@turnyard/rpc';
import type { Call } from '@turnyard/service';
import { coreTools, quoted, withWaitTool } from '@turnyard/tools';
import { fetchReading } from './reading';
import { objectIn, type Renderer } from './renderer';
import { schemasOf } from './session-tools';

const invalid = (message: string) => new TurnyardError('INVALID_ARGUMENT', message);

function checkName(what: string, name: string): void {
  checkLimit('sessionIdLength', name.length);
  if (!/^\w[\w.-]*$/.test(name))
    throw invalid(`${what} has letters, digits, ".", "_" and "-", unlike ${quoted(name)}.`);
}

/** Maps have no order on the wire, and a repeat must hash alike. */
function hashOf(request: CreateSessionRequest): Buffer {
  const sorted = (map: Record<string, string>) => Object.fromEntries(Object.entries(map).sort());
  return createHash('sha256')
    .update(encode(CreateSessionRequest, { ...request, slots: sorted(request.slots), labels: sorted(request.labels) }))
    .digest();
}

async function findPlan(
  { runtime }: Renderer,
  request: CreateSessionRequest,
  call: Call,
): Promise<{ plan?: Plan; version: number }> {
  if (!request.plan && !request.model) throw invalid('A session needs a plan or a model.');
  if (!request.plan) return { version: 0 };
  try {
    const { source, version } = await runtime
      .ledger(PlanServiceDefinition)
      .getPlan({ plan: request.plan, version: request.planVersion }, call);
    if (!source && !request.model) throw invalid(`Plan ${request.plan} has no file, so its sessions need a model.`);
    return { plan: source && loadPlan(source), version };
  } catch (error) {
    if (!hasCode(error, 'PLAN_NOT_FOUND') || !request.model || request.planVersion) throw error;
    checkName("A plan's name", request.plan);
    return { version: 0 };
  }
}

function stageOf(plan: Plan | undefined, request: CreateSessionRequest): Stage | undefined {
  if (!plan) {
    if (request.stage || request.milestone || Object.keys(request.slots).length > 0)
      throw invalid('A stage, a milestone and slots need a plan file.');
    return undefined;
  }
  const stage = plan.stages.find(({ name }) => !request.stage || name === request.stage);
  if (!stage)
    throw invalid(
      `Plan ${plan.name} has no stage ${quoted(request.stage)}. It has: ${plan.stages.map(({ name }) => name).join(', ')}.`,
    );
  if (request.milestone > stage.milestones.length)
    throw invalid(`Stage ${stage.name} has ${stage.milestones.length} milestones.`);
  return stage;
}

function budgetsOf(plan: Plan | undefined, { budgetTokens, budgetUsd }: CreateSessionRequest) {
  const session = {
    tokens: budgetTokens ?? plan?.budgets.session?.tokens,
    usd: budgetUsd || plan?.budgets.session?.usd,
  };
  const ofPlan = plan?.budgets.plan;
  return {
    session: session.tokens !== undefined || session.usd ? session : undefined,
    plan: ofPlan && { ...ofPlan, period: ofPlan.per },
  };
}

export async function createSession(renderer: Renderer, request: CreateSessionRequest, call: Call): Promise<Session> {
  const ledger = renderer.runtime.ledger(RenderingServiceDefinition);
  const id = request.session || call.session || `s-${randomBytes(8).toString('hex')}`;
  checkName("A session's id", id);
  const where = { plan: request.plan, session: '', workspace: request.workspace || call.workspace };
  const { plan, version } = await findPlan(renderer, request, call);
  const stage = stageOf(plan, request);
  const settings = resolveSettings(
    {
      model: request.model,
      provider: request.provider,
      maxOutputTokens: request.maxOutputTokens,
      parameters: objectIn('parameters_json', request.parametersJson),
      capTokens: request.capTokens,
      capBytes: request.capBytes,
      keepResults: request.keepResults,
      summary: request.modelWritesSummary ? 'model' : undefined,
    },
    plan?.settings,
  );
  const ownTools = request.ownTools.map(({ name }) => name);
  const usual = plan?.tools ?? (where.workspace ? coreTools.map(({ name }) => name) : []);
  const named = request.tools.length > 0 ? request.tools : usual.filter((name) => !ownTools.includes(name));
  const { rules } = await renderer.runtime.ledger(PolicyServiceDefinition).getPolicy({}, call);
  const tools = withWaitTool(named, { rules, planRules: plan?.policy ?? [] });
  const schemas = schemasOf(tools, request.ownTools, where);

  const milestone = request.milestone ? request.milestone - 1 : undefined;
  const goals = stage?.milestones.filter((_, index) => index === (milestone ?? index)).map(({ goal }) => goal) ?? [];
  const topic = [...goals, ...request.messages.map(({ text }) => text), stage?.instructions ?? ''].join('\n');
  const requestHash = hashOf(request);
  const briefing = await ledger.getBriefing(
    { ...where, session: id, requestHash, previousSession: request.previousSession, topic },
    call,
  );
  if (briefing.existing) return briefing.existing;

  return renderer.recordingRefusals(call, where, async () => {
    const [files, counter] = await Promise.all([
      fetchReading(renderer, where.workspace, stage ? filesToRead(stage) : [], call),
      loadCounter(settings.model, renderer.settings.tokenizerDir),
    ]);
    const memory =
      request.plan || request.previousSession ? { ...briefing, handoff: briefing.handoff || undefined } : undefined;
    const opening = assembleOpening(
      {
        settings,
        tools: schemas,
        stage,
        milestone,
        system: request.system || undefined,
        slots: request.slots,
        files,
        memory,
      },
      counter,
    );
    const { provider, model } = settings;
    return ledger.startSession(
      {
        start: {
          ...where,
          id,
          planVersion: version,
          stage: stage?.name,
          milestone: request.milestone,
          provider,
          model,
          tools,
          ownTools,
          labels: request.labels,
        },
        requestHash,
        opening: Buffer.from(JSON.stringify(opening)),
        revision: briefing.revision,
        budgetsJson: JSON.stringify(budgetsOf(plan, request)),
        messages: request.messages,
      },
      call,
    );
  });
}
