import { createHash } from 'node:crypto';
import { limits } from '@turnyard/limits';
import type { ToolCall } from '@turnyard/proto/gateway/v1/tools';
import type { CallFacts } from '@turnyard/proto/ledger/v1/calls';
import { toolDefinitions } from '@turnyard/tools';
import { v7 as timeOrderedId } from 'uuid';
import type { Scope } from './scope';

const RECORDED_NAME_CHARACTERS = 64;

/** The same arguments are the same in any order and spacing, and with nulls: a client may have parsed and written them again. */
function canonical(json: string): string {
  try {
    const given = Object.entries(JSON.parse(json) as object).filter(([, value]) => value !== null);
    return JSON.stringify(given.sort(([a], [b]) => (a < b ? -1 : 1)));
  } catch {
    return json;
  }
}

/** What the audit keeps of a call as it arrives. */
export function factsOf({ call, via, workspace, session }: Scope, { id, name, argumentsJson }: ToolCall): CallFacts {
  const recordId = timeOrderedId();
  const kept = Buffer.byteLength(argumentsJson) > limits.argumentBytes ? '' : argumentsJson;
  const tool = name.slice(0, RECORDED_NAME_CHARACTERS).replace(/\p{Cc}/gu, '\ufffd');
  return {
    id: recordId,
    tenant: call.tenant,
    subject: call.subject,
    via,
    workspace,
    session,
    callId: id || recordId,
    tool,
    changes: toolDefinitions.get(name)?.changes ?? false,
    argumentsJson: kept,
    decision: '',
    approver: '',
    approval: '',
    fingerprint: createHash('sha256').update(`${workspace}\n${tool}\n`).update(canonical(kept)).digest(),
  };
}
