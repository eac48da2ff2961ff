import { CallEnding, CallFacts } from '@turnyard/proto/ledger/v1/calls';
import { Change } from '@turnyard/proto/ledger/v1/placement';
import { encode } from '@turnyard/rpc';
import { CompiledQuery, sql, type RawBuilder } from 'kysely';
import { v7 as timeOrderedId } from 'uuid';
import type { Database } from '../database/tables';

/** A call to write: started if it has a lease, and otherwise ended. */
export interface CallRecord {
  tenant: string;
  claim: string;
  call: CallFacts;
  leaseSeconds?: number;
  ending?: CallEnding;
  change?: Change;
}

/** The run of an approved call. It may come after its session has ended, and is no part of the transcript. */
export const isApproved = ({ via }: CallFacts): boolean => via === 'approval';
export const isInTurn = (call: CallFacts): boolean => call.session !== '' && !isApproved(call);

/** Neither part can hold a control character. */
export const claimOf = ({ session, callId }: Pick<CallFacts, 'session' | 'callId'>): string => `${session}\n${callId}`;
/** Has a second line break, so no caller's id can take it. */
export const approvalClaim = (approval: string): string => `\n\n${approval}`;
export const keyOf = ({ tenant, claim }: { tenant: string; claim: string }): string => `${tenant}\n${claim}`;

/** By the database's clock, so that the clocks of gateways do not matter. */
export const leaseEnd = (seconds: number) => sql<Date>`clock_timestamp() + make_interval(secs => ${seconds})`;
export const isLeased = sql<boolean>`lease_until > clock_timestamp()`;

/** The columns that the end of a started call sets. */
const ENDING = ['error_code', 'result', 'result_bytes', 'duration_ms', 'change', 'approval'];

const rowOf = ({ tenant, claim, call, leaseSeconds, ending, change }: CallRecord) => ({
  tenant,
  id: call.id,
  claim,
  subject: call.subject,
  via: call.via,
  workspace: call.workspace,
  session: call.session,
  call_id: call.callId,
  tool: call.tool,
  changes: call.changes,
  arguments: Buffer.from(call.argumentsJson),
  fingerprint: call.fingerprint,
  decision: call.decision,
  approver: call.approver,
  approval: call.approval,
  lease_until: leaseSeconds || null,
  error_code: ending?.errorCode ?? null,
  is_replayed: ending?.replayed ?? false,
  result: ending && claim !== call.id ? Buffer.from(ending.text) : null,
  result_bytes: ending?.resultBytes ?? 0,
  duration_ms: ending?.durationMs ?? 0,
  change: change ? encode(Change, { ...change, redo: undefined }) : null,
});

/** For an effect of `writeRecords`: the places, from 1, of those of `records` that it has written. */
export const writtenAmong = (records: Pick<CallRecord, 'tenant' | 'claim'>[]) =>
  sql`(select place from unnest(${records.map(keyOf)}::text[]) with ordinality asked (key, place) join written using (key))`;

/**
 * Adds new records and ends started ones, in one statement. Says of each whether it was written: one is not if its
 * claim has ended, is another call's, or is started a second time. No two may have the same claim. `effects` are
 * further writes, which stand or fall with it.
 */
export async function writeRecords(
  db: Database,
  records: CallRecord[],
  effects: RawBuilder<unknown>[] = [],
): Promise<boolean[]> {
  // Statements that lock rows in one order cannot deadlock.
  const rows = records.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)).map(rowOf);
  const named = effects.map((effect, index) => sql`, effect_${sql.lit(index)} as (${effect})`);
  const rest = sql`${sql.join(named, sql``)} select key from written`.compile(db);
  const parameters = [...rest.parameters];
  const placeOf = ([column, value]: [string, unknown]) => {
    const place = `$${parameters.push(value)}`;
    return column === 'lease_until' ? `clock_timestamp() + make_interval(secs => ${place})` : place;
  };
  // Every change waits for this twice, and the query builder is slow over so many columns.
  const text = `with written as (insert into calls (${Object.keys(rows[0] ?? {}).join()})
    values ${rows.map((row) => `(${Object.entries(row).map(placeOf).join()})`).join()}
    on conflict (tenant, claim) do update set ${ENDING.map((column) => `${column} = excluded.${column}`).join()}
    where calls.error_code is null and excluded.error_code is not null and calls.fingerprint = excluded.fingerprint
    returning tenant || chr(10) || claim as key)${rest.sql}`;
  const { rows: written } = await db.executeQuery<{ key: string }>(CompiledQuery.raw(text, parameters));
  const keys = new Set(written.map(({ key }) => key));
  return records.map((record) => keys.has(keyOf(record)));
}

/** Audits something that the ledger itself has done, in the transaction that does it. */
export async function recordDeed(tx: Database, facts: Partial<CallFacts>, errorCode = ''): Promise<void> {
  const call = CallFacts.fromPartial({ ...facts, id: timeOrderedId() });
  await writeRecords(tx, [
    { tenant: call.tenant, claim: call.id, call, ending: CallEnding.fromPartial({ errorCode }) },
  ]);
}
