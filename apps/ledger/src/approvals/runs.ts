import { TurnyardError } from '@turnyard/errors';
import { ApprovalState, type Approval } from '@turnyard/proto/ledger/v1/approvals';
import { SessionState } from '@turnyard/proto/ledger/v1/sessions';
import { sql, type RawBuilder } from 'kysely';
import { unindexed } from '../database/prepared';
import type { Database } from '../database/tables';
import { checkActive } from '../identity/allowance';
import { getSession, sessionEnded, type Reach } from '../sessions/rows';
import { workspaceIdOf } from './hold';
import { getApproval, isWaiting } from './rows';

const { APPROVED, SUCCEEDED, FAILED, UNKNOWN } = ApprovalState;
const DUE_AT_ONCE = 500;

export async function takeDue(db: Database) {
  const due = db.selectFrom('approvals').orderBy('id').limit(DUE_AT_ONCE);
  const approved = await due.select(['tenant', 'id']).where('state', '=', APPROVED).execute();
  const toAnnounce = due
    .select('id')
    .where(isWaiting)
    .where(sql<boolean>`announce_at <= now()`)
    .forUpdate()
    .skipLocked();
  // The pauses double from 2 seconds to about half an hour.
  const unannounced = await db
    .updateTable('approvals')
    .set({
      announcements: sql`announcements + 1`,
      announce_at: sql`now() + make_interval(secs => 2 ^ least(announcements + 1, 11))`,
    })
    .where('id', 'in', toAnnounce)
    .returning(['tenant', 'id'])
    .execute();
  return { approved, unannounced };
}

/** A session that has finished in the usual way may leave a request behind. One that someone stopped may not. */
async function checkStillWanted(db: Database, reach: Reach, approval: Approval, workspaceId: string): Promise<void> {
  await checkActive(db, reach.tenant);
  const session = approval.session && (await getSession(db, reach, approval.session));
  if (session && session.state === SessionState.STOPPED) throw sessionEnded(session);
  if (!approval.action && workspaceId !== (await workspaceIdOf(db, reach.tenant, approval.workspace)))
    throw new TurnyardError('WORKSPACE_NOT_FOUND', 'The workspace that this call was asked for has been deleted.');
}

export async function loadApproved(db: Database, reach: Reach, id: string) {
  const row = await db
    .selectFrom('approvals')
    .select(['pack', 'workspace_id'])
    .where(({ and }) => and({ id, tenant: reach.tenant, state: APPROVED }))
    .executeTakeFirst();
  if (!row) return {};
  const approval = await getApproval(db, reach, id);
  try {
    await checkStillWanted(db, reach, approval, row.workspace_id);
    return { approval, pack: row.pack ?? undefined };
  } catch (error) {
    if (error instanceof TurnyardError) return { approval, refusal: error.toEnvelope() };
    throw error;
  }
}

const stateAfter = (errorCode: string) => (errorCode === 'OUTCOME_UNKNOWN' ? UNKNOWN : errorCode ? FAILED : SUCCEEDED);

/** Belongs in the statement that records the results of the runs. `only` selects the numbers, from 1, of those to end. */
export const endApprovals = (
  runs: { tenant: string; id: string; errorCode: string }[],
  only: RawBuilder<unknown>,
) => sql`
  update approvals a set state = run.state, error_code = run.error_code, pack = null
  from unnest(
    ${runs.map(({ tenant }) => tenant)}::text[], ${runs.map(({ id }) => id)}::uuid[],
    ${runs.map(({ errorCode }) => stateAfter(errorCode))}::text[], ${runs.map(({ errorCode }) => errorCode)}::text[]
  ) with ordinality run (tenant, id, state, error_code, number)
  where number in ${only} and a.id = run.id and ${unindexed(sql`a.tenant = run.tenant and a.state = ${APPROVED}`)}`;
