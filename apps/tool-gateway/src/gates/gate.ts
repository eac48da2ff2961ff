import { createHash } from 'node:crypto';
import { TurnyardError } from '@turnyard/errors';
import { Action } from '@turnyard/proto/ledger/v1/approvals';
import type { CallFacts } from '@turnyard/proto/ledger/v1/calls';
import { GateServiceDefinition } from '@turnyard/proto/ledger/v1/gates';
import { PolicyServiceDefinition, type Policy } from '@turnyard/proto/ledger/v1/policy';
import { abortError, encode } from '@turnyard/rpc';
import { createMemo, type Runtime } from '@turnyard/service';
import { decide, POLICY_TRUSTED_MS, type Target, type Verdict } from '@turnyard/tools';
import type { Scope } from '../calls/scope';
import type { OutwardTool, Prepared } from '../outward/tool';
import type { Tool, ToolContext } from '../tool';
import { pending } from './pending';

const SUMMARY_CHARACTERS = 200;

export type AnyTool = Tool | OutwardTool;
type Arguments = Record<string, unknown>;

/** Pins a held call. The fingerprint stands for its workspace, tool and arguments. */
export const digestOf = ({ fingerprint }: CallFacts, action: Action | undefined): string =>
  createHash('sha256')
    .update(fingerprint)
    .update(encode(Action, action ?? {}))
    .digest('hex');

function denied(name: string, { by, target: { recipient, remote, branch } }: Verdict): TurnyardError {
  const where = recipient ? ` to ${recipient}` : remote ? ` to ${remote}/${branch}` : '';
  return new TurnyardError('POLICY_DENIED', `The ${by}'s policy denies ${name}${where}.`);
}

async function prepare(tool: OutwardTool, args: Arguments, context: ToolContext) {
  try {
    const prepared = await tool.prepare(args, context);
    context.interrupted.throwIfAborted();
    return prepared;
  } catch (error) {
    throw context.interrupted.aborted ? abortError(context.interrupted) : error;
  }
}

async function hold(
  { summary, ...prepared }: Partial<Prepared> & { summary: string },
  context: ToolContext,
  facts: CallFacts,
): Promise<never> {
  const line =
    summary.length > SUMMARY_CHARACTERS ? `${summary.slice(0, SUMMARY_CHARACTERS).toWellFormed()}…` : summary;
  const request = { ...prepared, call: facts, summary: line, digest: digestOf(facts, prepared.action) };
  const approval = await context.runtime.ledger(GateServiceDefinition).holdCall(request, context.call);
  facts.approval = approval.id;
  throw pending(approval);
}

export type Gate = ReturnType<typeof createGate>;

/** Holds a call with sound arguments against the policy, and gives what is then to be done with it. */
export function createGate(runtime: Runtime) {
  const ledger = runtime.ledger(PolicyServiceDefinition);
  const policies = createMemo<Policy>(10_000, POLICY_TRUSTED_MS);

  return async (tool: AnyTool, args: Arguments, { call, planRules }: Scope, facts: CallFacts) => {
    const { name } = tool.definition;
    const { rules } = await policies.get(call.tenant, () => ledger.getPolicy({}, { tenant: call.tenant }));
    const targets: Target[] = 'targets' in tool ? await tool.targets(args, call) : [];
    const verdict = decide({ rules, planRules }, name, targets);
    const asks = verdict.decision === 'ask';

    async function run(context: ToolContext): Promise<string> {
      if ('run' in tool)
        return asks ? hold({ summary: `${name} ${JSON.stringify(args)}` }, context, facts) : tool.run(args, context);
      const prepared = await prepare(tool, args, context);
      if (typeof prepared === 'string') return prepared;
      return asks ? hold(prepared, context, facts) : tool.perform(prepared, context);
    }

    return { decision: verdict.decision, run: verdict.decision === 'deny' ? denied(name, verdict) : run };
  };
}
