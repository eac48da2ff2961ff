import { hasCode, TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { ClaimState, type CallEnding, type CallFacts, type StartCallResponse } from '@turnyard/proto/ledger/v1/calls';
import type { Change } from '@turnyard/proto/ledger/v1/placement';
import type { Databases } from '../database/open';
import type { Database } from '../database/tables';
import { inGroups } from '../group-commit';
import { checkSessionOpen } from '../sessions/rows';
import { finishAll, type Finish } from './finish';
import {
  approvalClaim,
  claimOf,
  isApproved,
  isInTurn,
  isLeased,
  keyOf,
  writeRecords,
  type CallRecord,
} from './records';

const recordOf = (tenant: string, call: CallFacts) => ({
  tenant,
  call,
  claim: isApproved(call) ? approvalClaim(call.approval) : claimOf(call),
});

/** What an earlier call with this id has come to, if there was one. */
async function earlier(db: Database, { tenant, claim, call }: CallRecord): Promise<StartCallResponse | undefined> {
  const row = await db
    .selectFrom('calls')
    .select(['id', 'fingerprint', 'error_code', 'result', 'result_bytes', 'duration_ms', isLeased.as('is_leased')])
    .where('tenant', '=', tenant)
    .where('claim', '=', claim)
    .executeTakeFirst();
  if (!row) return undefined;
  if (!row.fingerprint.equals(call.fingerprint))
    throw new TurnyardError('CALL_ID_REUSED', `The id ${JSON.stringify(call.callId)} belongs to a different call.`);
  // A request that is sent again over a lost connection finds its own record.
  const isOwn = row.id === call.id;
  if (row.error_code === null) {
    const state = row.is_leased ? (isOwn ? ClaimState.GRANTED : ClaimState.RUNNING) : ClaimState.ABANDONED;
    return { state, first: undefined };
  }
  if (!row.result) {
    const message = `This call ran more than ${limits.keptResultDays} days ago, and its result is no longer kept.`;
    throw new TurnyardError('CALL_ID_REUSED', message, {
      hint: 'The audit has its outcome. To run it again, use a new id.',
    });
  }
  const { error_code: errorCode, result_bytes: resultBytes, duration_ms: durationMs } = row;
  const first = { text: String(row.result), errorCode, resultBytes, durationMs, replayed: !isOwn };
  return { state: ClaimState.FINISHED, first };
}

/** Keeps a call id to one run and one result, whichever gateways and ledgers are asked. */
export function createClaims({ db, byKey }: Databases) {
  const write = inGroups((records: CallRecord[]) => writeRecords(byKey, records), keyOf);
  const writeWithEffects = inGroups((finishes: Finish[]) => finishAll(byKey, finishes), keyOf);

  /** A call that ran while the session was open, or that ended it, keeps its result. */
  async function earlierDespite(error: unknown, record: CallRecord): Promise<StartCallResponse> {
    const known = hasCode(error, 'SESSION_ENDED') && (await earlier(db, record));
    if (known) return known;
    throw error;
  }

  async function start(tenant: string, call: CallFacts, leaseSeconds: number): Promise<StartCallResponse | undefined> {
    const record = { leaseSeconds, ...recordOf(tenant, call) };
    try {
      if (isInTurn(call)) await checkSessionOpen(db, tenant, call.session);
    } catch (error) {
      return earlierDespite(error, record);
    }
    return (await write(record)) ? { state: ClaimState.GRANTED, first: undefined } : earlier(db, record);
  }

  /** Gives the result that the id had already, if it had one. */
  async function finish(tenant: string, call: CallFacts, ending: CallEnding, change?: Change) {
    const record = { ending, change, ...recordOf(tenant, call) };
    try {
      const isWritten = await (change || call.session || isApproved(call) ? writeWithEffects(record) : write(record));
      return isWritten ? undefined : (await earlier(db, record))?.first;
    } catch (error) {
      return (await earlierDespite(error, record)).first;
    }
  }

  /** Records a call that claims no id. */
  const audit = (call: CallFacts, ending: CallEnding) => write({ tenant: call.tenant, claim: call.id, call, ending });

  return { start, finish, audit };
}
