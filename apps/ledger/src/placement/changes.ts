import { Change, type ListChangesRequest, type Placement } from '@turnyard/proto/ledger/v1/placement';
import { encode } from '@turnyard/rpc';
import { sql, type RawBuilder } from 'kysely';
import pg from 'pg';
import { unindexed } from '../database/prepared';
import type { Database } from '../database/tables';
import { placed } from './locate';

/**
 * The statement that keeps hosts' receipts until checkpoints hold their changes. `only` selects the numbers, from 1, of
 * those to keep. It fails if a workspace has left that placement: see `isLeftBehind`.
 */
export function insertChanges(made: { tenant: string; change: Change }[], only: RawBuilder<unknown>) {
  const each = (value: (change: Change) => unknown) => made.map(({ change }) => value(change));
  // The lock holds off a move, which would restore the workspace without this change. The row that fails has no
  // workspace id, and no change either, since PostgreSQL logs it.
  return sql`
    insert into changes (tenant, workspace_id, checkpoint, change)
    select c.tenant, placed.id, c.checkpoint, case when placed.id is not null then c.change end
    from unnest(
      ${made.map(({ tenant }) => tenant)}::text[], ${each(({ placement }) => placement?.workspaceId)}::text[],
      ${each(({ placement }) => placement?.epoch)}::integer[], ${each(({ checkpoint }) => checkpoint)}::integer[],
      ${each((change) => encode(Change, change))}::bytea[]
    ) with ordinality c (tenant, workspace_id, epoch, checkpoint, change, number)
    left join lateral (
      select id, head from workspaces
      where id = c.workspace_id and ${unindexed(sql`tenant = c.tenant`)} and c.epoch in (epoch, released_epoch) for share
    ) placed on true
    where number in ${only} and (placed.head < c.checkpoint) is not false`;
}

/** The call must then finish as STALE_PLACEMENT, and not as a success. */
export const isLeftBehind = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && error.table === 'changes' && error.column === 'workspace_id';

/** One write may be many megabytes, and a page must fit in a message. */
const PAGE_BYTES = 8 * 1024 * 1024;

export async function listChanges(db: Database, tenant: string, { placement, pageToken }: ListChangesRequest) {
  const { id, head } = await placed(db, tenant, placement);
  const skipped = Number(pageToken);
  const { rows } = await sql<{ change: Buffer }>`
    select change from (
      select change, checkpoint, id, sum(length(change)) over (order by checkpoint, id) as bytes
      from (
        select * from changes where workspace_id = ${id} and checkpoint > ${head} order by checkpoint, id offset ${skipped}
      ) rest
    ) sized
    where bytes - length(change) < ${PAGE_BYTES} order by checkpoint, id`.execute(db);
  return {
    changes: rows.map(({ change }) => Change.decode(change)),
    nextPageToken: rows.length > 0 ? String(skipped + rows.length) : '',
  };
}

export async function listLostCalls(db: Database, tenant: string, placement?: Placement) {
  return { lostCalls: (await placed(db, tenant, placement)).lost_calls };
}

export function forgetLostCalls(db: Database, tenant: string, placement?: Placement): Promise<void> {
  return db.transaction().execute(async (tx) => {
    const { id } = await placed(tx, tenant, placement);
    await tx.updateTable('workspaces').set({ lost_calls: [] }).where('id', '=', id).execute();
  });
}
