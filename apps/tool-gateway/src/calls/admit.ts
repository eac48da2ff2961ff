import { hasCode, TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import type { ToolCall } from '@turnyard/proto/gateway/v1/tools';
import type { Approval } from '@turnyard/proto/ledger/v1/approvals';
import type { CallFacts } from '@turnyard/proto/ledger/v1/calls';
import {
  coreTools,
  gitPush,
  nearestName,
  parseArguments,
  quoted,
  toolDefinitions,
  waitForApproval,
} from '@turnyard/tools';
import { digestOf, type AnyTool, type Gate } from '../gates/gate';
import type { ToolContext } from '../tool';
import type { Scope } from './scope';

/** What a call that may go ahead does. */
export type Admitted = (context: ToolContext) => Promise<string>;

export interface Approved {
  approval: Approval;
  pack: Buffer;
  /** The ledger's reason why it must not run after all. */
  refusal?: TurnyardError;
}

export const needsWorkspace = new Set([...coreTools, gitPush].map(({ name }) => name));

function unknownTool({ session, toolNames }: Scope, name: string): TurnyardError {
  const list = `The tools are: ${toolNames.join(', ') || 'none'}.`;
  if (toolDefinitions.has(name)) {
    const why = session ? `This session does not have ${name}.` : `${name} works only in a session that has it.`;
    return new TurnyardError('UNKNOWN_TOOL', `${why} ${list}`, { isRetryable: false });
  }
  const nearest = nearestName(name, toolNames);
  const hint = nearest && `Call ${nearest}, or another tool of the list.`;
  return new TurnyardError('UNKNOWN_TOOL', `There is no tool ${quoted(name)}. ${list}`, { hint });
}

/** A ledger that is away has refused nothing: that fails the request, which can be sent again. */
function asRefusal(error: unknown): TurnyardError {
  if (error instanceof TurnyardError && !hasCode(error, 'UNAVAILABLE', 'DEADLINE_EXCEEDED', 'CANCELLED', 'INTERNAL'))
    return error;
  throw error;
}

/** A refusal that depends on more than the call is given under the call's claim, as an earlier try may have run. */
const refusing =
  (error: TurnyardError): Admitted =>
  () =>
    Promise.reject(error);

/** Every decision on whether a call may run is made here, before it is recorded as started. */
export function createAdmission(toolList: AnyTool[], gate: Gate) {
  const tools = new Map(toolList.map((tool) => [tool.definition.name, tool]));

  function parse(scope: Scope, { name, argumentsJson }: Omit<ToolCall, 'id'>) {
    const tool = tools.get(name);
    // A policy can begin to ask after a session's tools were fixed.
    if (!tool || !(scope.toolNames.includes(name) || name === waitForApproval.name)) throw unknownTool(scope, name);
    if (!scope.workspace && !scope.session && needsWorkspace.has(name)) {
      throw new TurnyardError('INVALID_ARGUMENT', 'The call names no workspace.', {
        hint: 'Name one in the request (over MCP, in the URL: /mcp?workspace=NAME), or use a token narrowed to one.',
      });
    }
    checkLimit('argumentBytes', Buffer.byteLength(argumentsJson));
    return { tool, args: parseArguments(tool.definition, argumentsJson) };
  }

  /** Notes the policy's decision in `facts`. Gives the refusal of a call that is unsound in itself. */
  async function admit(scope: Scope, call: ToolCall, facts: CallFacts): Promise<Admitted | TurnyardError> {
    let parsed;
    try {
      parsed = parse(scope, call);
      const { decision, run } = await gate(parsed.tool, parsed.args, scope, facts);
      facts.decision = decision;
      return run instanceof TurnyardError ? refusing(run) : run;
    } catch (error) {
      return parsed ? refusing(asRefusal(error)) : asRefusal(error);
    }
  }

  /** What was approved, and nothing else. A policy that has since come to deny it still does. */
  async function admitApproved(
    scope: Scope,
    { approval, pack, refusal }: Approved,
    facts: CallFacts,
  ): Promise<Admitted> {
    const { action, argumentsJson } = approval;
    try {
      if (refusal) throw refusal;
      if (digestOf(facts, action) !== approval.digest)
        throw new TurnyardError(
          'APPROVAL_OUTDATED',
          'The stored call is not the one that was approved. It did not run.',
        );
      const { tool, args } = parse(scope, { name: approval.tool, argumentsJson });
      const { run } = await gate(tool, args, scope, facts);
      if (run instanceof TurnyardError) throw run;
      return (context) =>
        'run' in tool ? tool.run(args, context) : tool.perform({ action: action ?? {}, pack }, context);
    } catch (error) {
      return refusing(asRefusal(error));
    }
  }

  return { admit, admitApproved };
}

export type Admission = ReturnType<typeof createAdmission>;
