import { MemoryKind } from '@turnyard/proto/ledger/v1/knowledge';
import type { Database } from '../database/tables';
import { addMessages, encodeEntry } from '../sessions/entries';
import { getSession, type SessionRow } from '../sessions/rows';
import { show, type MemoryRow } from './memories';

/** Every later turn pays for a notice, so a flood of notes is cut short and left to recall. */
const NOTICE_BYTES = 20 * 1024;
const NOTICE_ITEMS = 20;
const MOST_READ = 200;

const urgency = (row: MemoryRow) => (row.kind === MemoryKind.BUG ? 2 : Number(row.is_pinned));

function noticeOf(changed: MemoryRow[], canRecall: boolean): string {
  let room = NOTICE_BYTES;
  const told = changed
    .toSorted((a, b) => urgency(b) - urgency(a))
    .slice(0, NOTICE_ITEMS)
    .filter((row, index) => (room -= Buffer.byteLength(show(row))) >= 0 || index === 0)
    .sort((a, b) => a.revision - b.revision);
  const more = `${changed.length - told.length}${changed.length === MOST_READ ? ' or' : ''} more are left out${canRecall ? '; recall finds them' : ''}.`;
  return ['New notes and bugs of this plan:', ...told.map(show), ...(told.length < changed.length ? [more] : [])].join(
    '\n',
  );
}

/** Appends what others have learned since the session was last told, which leaves its cached prefix whole. */
export function tellNews(db: Database, { tenant, session }: SessionRow): Promise<void> {
  return db.transaction().execute(async (tx) => {
    const row = await getSession(tx, { tenant, workspace: '', session: '' }, session, 'lock');
    const { revision } = await tx
      .selectFrom('plans')
      .select('revision')
      .where('key', '=', row.plan_key)
      .executeTakeFirstOrThrow();
    const changed = await tx
      .selectFrom('memories')
      .selectAll()
      .where('plan_key', '=', row.plan_key)
      .where('revision', '>', row.revision)
      .where('revision', '<=', revision)
      .where('revised_by', '!=', session)
      .where('search', 'is not', null)
      .orderBy('revision', 'desc')
      .limit(MOST_READ)
      .execute();
    if (changed.length > 0)
      await addMessages(tx, row, [encodeEntry({ notice: noticeOf(changed, row.tools.includes('recall')) })]);
    await tx.updateTable('sessions').set({ revision }).where('key', '=', row.key).execute();
  });
}
