import { TurnyardError } from '@turnyard/errors';
import type { CallEnding } from '@turnyard/proto/ledger/v1/calls';
import { SessionState } from '@turnyard/proto/ledger/v1/sessions';
import { endApprovals } from '../approvals/runs';
import type { Database } from '../database/tables';
import { insertChanges, isLeftBehind } from '../placement/changes';
import { insertEntries } from '../sessions/entries';
import { findSessions, sessionEnded } from '../sessions/rows';
import { resultEntry } from '../sessions/tool-results';
import { isApproved, isInTurn, writeRecords, writtenAmong, type CallRecord } from './records';

export type Finish = CallRecord & { ending: CallEnding };

/** The transcript's entry for each call that its session's last reply asked for. */
async function entriesOf(db: Database, finishes: Finish[]) {
  const inTurns = finishes.filter(({ call }) => isInTurn(call));
  const asked = inTurns.map(({ tenant, call: { session } }) => ({
    reach: { tenant, workspace: '', session: '' },
    session,
  }));
  const rows = asked.length > 0 ? await findSessions(db, asked) : [];
  return rows.flatMap((row, index) => {
    if (row instanceof Error) return [];
    const { tenant, claim, call, ending } = inTurns[index] as Finish;
    // A read claims its id only once it has run, so this is where an ended session keeps its result from the caller.
    if (!call.changes && row.state !== SessionState.OPEN) throw sessionEnded(row);
    const entry = resultEntry(row, { callId: call.callId, text: ending.text, isError: ending.errorCode !== '' });
    return entry ? { tenant, claim, ...entry } : [];
  });
}

/** A result, its place in the transcript, its change and the end of its approval are one statement. */
export async function finishAll(db: Database, finishes: Finish[]): Promise<boolean[]> {
  const entries = await entriesOf(db, finishes);
  const changes = finishes.flatMap(({ tenant, claim, change }) => (change ? { tenant, claim, change } : []));
  const runs = finishes.flatMap(({ tenant, claim, call, ending: { errorCode } }) =>
    isApproved(call) ? { tenant, claim, id: call.approval, errorCode } : [],
  );
  const effects = [];
  if (entries.length > 0) effects.push(insertEntries(entries, writtenAmong(entries)));
  if (changes.length > 0) effects.push(insertChanges(changes, writtenAmong(changes)));
  if (runs.length > 0) effects.push(endApprovals(runs, writtenAmong(runs)));
  try {
    return await writeRecords(db, finishes, effects);
  } catch (error) {
    if (!isLeftBehind(error)) throw error;
    throw new TurnyardError('STALE_PLACEMENT', 'The workspace moved while the call ran, and left its change behind.');
  }
}
