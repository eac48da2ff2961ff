import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Reply } from '@turnyard/proto/ledger/v1/transcript';
import { completeParameters, isObject } from '@turnyard/providers';
import { schemaOf, toolDefinitions, withWaitTool, type ToolDefinition } from '@turnyard/tools';
import { createContext } from '../context/context';
import type { Section } from '../context/segments';
import { inspectOpening, type OpeningRequest } from '../opening/assemble';
import type { Memory } from '../opening/memory';
import { filesToRead } from '../opening/reading';
import { inOrder, type Fault } from '../plan/fault';
import type { Plan, Stage } from '../plan/plan';
import { inspectPlanFile } from '../plan/read-file';
import { loadCounter, type Counter } from '../tokens/counter';
import { readAsWorkspace } from './local-files';

export interface StageReport {
  name: string;
  /** In the order of the prompt. */
  sections: { section: Section; tokens: number; bytes: number }[];
  tokens: number;
  bytes: number;
  /** The tokens that its first turn reserves: the most that its input and output can be. */
  reservedTokens: number;
}

export interface Examination {
  plan?: Plan;
  counter?: Counter;
  faults: Fault[];
  stages: StageReport[];
}

export interface ExamineOptions {
  /** The workspace's files. By default the plan's `workspace`, or else its own directory. */
  from?: string;
  /** The values that a client will supply. */
  slots?: Record<string, string>;
  tokenizerDir?: string;
}

/** Memory is cut to fit, but saying so takes room too. This much of it makes the longest such notices. */
function fullMemory(): Memory {
  const many = <Item>(item: Item) => Array<Item>(1000).fill(item);
  const reply = Reply.create({ text: '.' });
  return { notes: [], moreNotes: 999_999, bugs: many('.'), handoff: many('.').join('\n'), transcript: many({ reply }) };
}

function examineStage(request: OpeningRequest & { stage: Stage }, counter: Counter, faults: Fault[]): StageReport {
  const first = inspectOpening(request, counter);
  // A later session has every fault of the first, and needs the larger cap.
  faults.push(...inspectOpening({ ...request, memory: fullMemory() }, counter).faults);
  // With no cap, a stage that is over it still shows which section is to blame.
  const settings = { ...request.settings, capTokens: Infinity, capBytes: Infinity };
  const { segments, tokens, bytes, ...most } = createContext({ ...first.opening, settings }, counter).render({
    nowMs: 0,
  });
  const sections = new Map<Section, StageReport['sections'][number]>();
  for (const segment of segments.filter((each) => each.tokens > 0)) {
    const sum = sections.get(segment.section) ?? { section: segment.section, tokens: 0, bytes: 0 };
    sections.set(segment.section, { ...sum, tokens: sum.tokens + segment.tokens, bytes: sum.bytes + segment.bytes });
  }
  const estimated = [...sections.values()].map((each) => ({
    ...each,
    tokens: Math.round(each.tokens * counter.firstFactor),
  }));
  const reservedTokens = most.inputTokensAtMost + most.maxOutputTokens;
  return { name: request.stage.name, sections: estimated, tokens, bytes, reservedTokens };
}

/** Budgets in money are left out, since only the ledger knows the operator's prices. */
function budgetFaults({ budgets }: Plan, { name, at }: Stage, { reservedTokens }: StageReport): Fault[] {
  return Object.entries(budgets).flatMap(([scope, budget]) => {
    if ((budget?.tokens ?? Infinity) >= reservedTokens) return [];
    const message = `The first turn of stage "${name}" reserves ${reservedTokens} tokens, but budgets.${scope} has ${budget?.tokens}. Raise that, or lower max_output_tokens.`;
    return { ...at, message };
  });
}

/** Only `doctor` asks this, since a client that sends Anthropic's header for interleaved thinking may go over. */
function thinkingFaults({ settings }: Plan): Fault[] {
  const { thinking } = settings.parameters;
  const budget = settings.provider === 'anthropic' && isObject(thinking) ? Number(thinking.budget_tokens) : 0;
  const { maxOutputTokens } = completeParameters(settings, settings.parameters);
  const message = `parameters.thinking.budget_tokens is ${budget}, and must be under max_tokens, which is ${maxOutputTokens}.`;
  return budget >= maxOutputTokens ? [{ message }] : [];
}

/** Renders the first request of every stage of a plan file, and gathers every fault on the way. */
export async function examinePlan(
  path: string,
  { from, slots = {}, tokenizerDir }: ExamineOptions = {},
): Promise<Examination> {
  const { plan, faults } = inspectPlanFile(path);
  if (!plan) return { faults: inOrder(faults), stages: [] };
  const directory = from === undefined ? resolve(dirname(path), plan.workspace ?? '.') : resolve(from);
  if (!existsSync(directory)) faults.push({ message: `The workspace's directory ${directory} does not exist.` });
  faults.push(...thinkingFaults(plan));

  const counter = await loadCounter(plan.settings.model, tokenizerDir);
  const tools = withWaitTool(plan.tools, { rules: [], planRules: plan.policy }).map((name) =>
    schemaOf(toolDefinitions.get(name) as ToolDefinition),
  );
  const files = new Map(
    [...new Set(plan.stages.flatMap(filesToRead))].map((file) => [file, readAsWorkspace(directory, file)]),
  );
  const { settings } = plan;
  const stages = plan.stages.map((stage) => {
    const report = examineStage({ settings, tools, stage, slots, files }, counter, faults);
    faults.push(...budgetFaults(plan, stage, report));
    return report;
  });
  return { plan, counter, faults: inOrder(faults), stages };
}
