// A transcript is ordered by turn and slot, not by arrival: a turn's reply, then its results in the order of their
// calls, then messages. So results are written with no lock, and a message never parts a call from its result.
import { checkLimit } from '@turnyard/limits';
import type { ListEntriesResponse } from '@turnyard/proto/ledger/v1/sessions';
import { TranscriptEntry } from '@turnyard/proto/ledger/v1/transcript';
import { encode, type Sparse } from '@turnyard/rpc';
import { sql, type RawBuilder } from 'kysely';
import type { Database } from '../database/tables';
import { page } from '../paging';
import type { SessionRow } from './rows';

export const REPLY_SLOT = 0;
/** The result of a reply's nth call, from 1, has slot n. */
export const FIRST_MESSAGE_SLOT = 1_000_000;

export interface NewEntry {
  row: Pick<SessionRow, 'tenant' | 'key' | 'turn'>;
  slot: number;
  entry: Buffer;
  requestId?: string;
}

export function encodeEntry(entry: Sparse<typeof TranscriptEntry>): Buffer {
  const bytes = encode(TranscriptEntry, entry);
  checkLimit('transcriptEntryBytes', bytes.length);
  return bytes;
}

/**
 * The statement that adds entries to each session's last turn. A place that is taken keeps what it has. `only` selects
 * the numbers, from 1, of the entries to add.
 */
export const insertEntries = (entries: NewEntry[], only?: RawBuilder<unknown>) => sql`
  insert into entries (tenant, session_key, turn, slot, entry, request_id)
  select tenant, key, turn, slot, entry, request_id from unnest(
    ${entries.map(({ row }) => row.tenant)}::text[], ${entries.map(({ row }) => row.key)}::bigint[],
    ${entries.map(({ row }) => row.turn)}::integer[], ${entries.map(({ slot }) => slot)}::integer[],
    ${entries.map(({ entry }) => entry)}::bytea[], ${entries.map(({ requestId }) => requestId || null)}::text[]
  ) with ordinality e (tenant, key, turn, slot, entry, request_id, number)
  ${only ? sql`where number in ${only}` : sql``}
  on conflict do nothing`;

/** Adds messages after the last turn. The caller holds the session's lock, and `row` is kept up to date. */
export async function addMessages(tx: Database, row: SessionRow, entries: Buffer[], requestId?: string): Promise<void> {
  const placed = entries.map((entry) => ({ row, slot: FIRST_MESSAGE_SLOT + row.messages++, entry, requestId }));
  await sql`with added as (${insertEntries(placed)}) update sessions set messages = ${row.messages} where key = ${row.key}`.execute(
    tx,
  );
}

/** The most bytes of entries in one answer, unless one entry is larger. */
export const PAGE_BYTES = 8 * 1024 * 1024;

/** The first of `entries`, in their order, that start within `bytes`. The others' text is not read. */
export const withinBytes = (entries: RawBuilder<unknown>, bytes: number) => sql<PlacedEntry>`
  select turn, slot, case when sum(length(entry)) over (rows unbounded preceding) - length(entry) < ${bytes} then entry end as entry
  from (${entries}) e`;

/** `entry` is null past the page's bytes. */
export interface PlacedEntry {
  turn: number;
  slot: number;
  entry: Buffer | null;
}

export async function listEntries(
  db: Database,
  row: SessionRow,
  request: { skip: number; pageSize: number; pageToken: string },
): Promise<ListEntriesResponse> {
  const { rows, nextPageToken } = await page(
    request,
    async (after, limit) => {
      const [turn = -1, slot = 0] = after?.split('.').map((each) => Number(each) | 0) ?? [];
      const found = sql`
        select * from entries where session_key = ${row.key} and (turn, slot) > (${turn}, ${slot})
        order by turn, slot limit ${limit} offset ${after ? 0 : request.skip}`;
      return (await withinBytes(found, PAGE_BYTES).execute(db)).rows;
    },
    placeOf,
  );
  const whole = rows.filter(({ entry }) => entry);
  return {
    entries: whole.map(({ entry }) => TranscriptEntry.decode(entry as Buffer)),
    turns: whole.map(({ turn }) => turn),
    nextPageToken:
      whole.length < rows.length
        ? Buffer.from(placeOf(whole.at(-1) as PlacedEntry)).toString('base64url')
        : nextPageToken,
  };
}

const placeOf = ({ turn, slot }: PlacedEntry) => `${turn}.${slot}`;

/** The newest entries, oldest first. */
export async function lastEntries(
  db: Database,
  row: SessionRow,
  count: number,
  bytes: number,
): Promise<TranscriptEntry[]> {
  const found = sql`select * from entries where session_key = ${row.key} order by turn desc, slot desc limit ${count}`;
  const { rows } = await withinBytes(found, bytes).execute(db);
  return rows.flatMap(({ entry }) => (entry ? TranscriptEntry.decode(entry) : [])).reverse();
}
