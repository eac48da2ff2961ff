import type { TurnyardError } from '@turnyard/errors';
import type { LoadTurnRequest } from '@turnyard/proto/ledger/v1/rendering';
import { sql } from 'kysely';
import type { Database } from '../database/tables';
import { FIRST_MESSAGE_SLOT, withinBytes, type PlacedEntry } from './entries';
import { askedSession, isInReach, rowIn, sessionNotFound, type Reach, type SessionJson, type SessionRow } from './rows';

const PAGE_ENTRIES = 5000;

export interface Wanted {
  reach: Reach;
  request: LoadTurnRequest;
}

interface Standing {
  /** See LoadTurnResponse. A place that was given in another generation counts for nothing. */
  generation: string;
  /** Its plan has notes or bugs that it has not been told of. */
  hasNews: boolean;
  /** The slots of the last turn that are filled. */
  answered: number[];
}

export interface TurnPage extends Standing {
  row: SessionRow;
  /** None while a reply is awaited, since there is then nothing to render. */
  entries: PlacedEntry[];
  hasMore: boolean;
}

const generation = sql`concat('sessions'::regclass::oid, pg_postmaster_start_time())`;
const standing = sql`json_build_object(
  'json', s,
  'generation', ${generation},
  'hasNews', exists (select from plans where key = s.plan_key and revision > s.revision),
  'answered', array(select slot from entries where session_key = s.key and turn = s.turn and slot < ${sql.lit(FIRST_MESSAGE_SLOT)})
)`;
const unseen = sql`
  select * from entries
  where session_key = s.key and turn <= s.turn and not s.awaits_reply
    and (turn, slot) > (case when w.generation = ${generation} then w.turn else 0 end, case when w.generation = ${generation} then w.slot else 0 end)
  order by turn, slot limit ${sql.lit(PAGE_ENTRIES)}`;

/** Each caller's session, and up to `bytes` of the entries after its place, as of one moment. */
export async function readTurns(db: Database, wanted: Wanted[], bytes: number): Promise<(TurnPage | TurnyardError)[]> {
  const each = (value: (request: LoadTurnRequest) => unknown) => wanted.map(({ request }) => value(request));
  const { rows } = await sql<PlacedEntry & { index: number; first: (Standing & { json: SessionJson }) | null }>`
    select w.index - 1 as index, e.turn, e.slot, e.entry, case when coalesce(e.number, 1) = 1 then ${standing} end as first
    from unnest(
      ${wanted.map(({ reach }) => reach.tenant)}::text[], ${each(({ session }) => session)}::text[], ${each(({ generation }) => generation)}::text[],
      ${each(({ after }) => after?.turn ?? 0)}::integer[], ${each(({ after }) => after?.slot ?? 0)}::integer[]
    ) with ordinality w (tenant, session, generation, turn, slot, index)
    cross join lateral ${askedSession} s
    left join lateral (select *, row_number() over () as number from (${withinBytes(unseen, bytes)}) e) e on true`.execute(
    db,
  );
  const pages: TurnPage[] = [];
  for (const found of rows) {
    const { index, first } = found;
    if (first) pages[index] = { row: rowIn(first.json), entries: [], hasMore: false, ...first };
    const page = pages[index] as TurnPage;
    if (found.entry) page.entries.push(found);
    page.hasMore ||= (found.turn !== null && !found.entry) || page.entries.length === PAGE_ENTRIES;
  }
  return wanted.map(({ reach, request }, index) => {
    const page = pages[index];
    return page && isInReach(reach, page.row) ? page : sessionNotFound(request.session);
  });
}
