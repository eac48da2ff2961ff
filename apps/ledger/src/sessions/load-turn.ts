import { TurnyardError } from '@turnyard/errors';
import { PromptRecord, type LoadTurnRequest, type LoadTurnResponse } from '@turnyard/proto/ledger/v1/rendering';
import { SessionState } from '@turnyard/proto/ledger/v1/sessions';
import { TranscriptEntry } from '@turnyard/proto/ledger/v1/transcript';
import { sql } from 'kysely';
import type { Databases } from '../database/open';
import type { Database } from '../database/tables';
import { createGathering } from '../gathering';
import { inGroups } from '../group-commit';
import { tellNews } from '../knowledge/news';
import type { Meter } from '../spend/meter';
import { PAGE_BYTES } from './entries';
import { readTurns, type TurnPage, type Wanted } from './read-turns';
import { storedReply } from './replies';
import { sessionEnded, type Reach, type SessionRow } from './rows';
import { callIdOf, lastCallsOf } from './tool-results';

/** What one session may take of a statement that it shares. One that needs more asks again alone. */
const SHARE_BYTES = 256 * 1024;

function checkAnswered(row: SessionRow, answered: number[]): void {
  const missing = lastCallsOf(row).flatMap(([, tool], index) =>
    answered.includes(index + 1) ? [] : `${callIdOf(row.turn, index + 1)} (${tool})`,
  );
  if (missing.length > 0)
    throw new TurnyardError('RESULTS_MISSING', `These calls have no result yet: ${missing.join(', ')}.`);
}

/**
 * Fails a turn that was settled with no reply, by an admin or by RecordUsage. To give its request out again would get
 * round the budgets. Until then, a late reply is still taken.
 */
async function failIfSettled(db: Database, { key, turn }: SessionRow): Promise<boolean> {
  const { numAffectedRows } = await sql`
    update sessions s set awaits_reply = false where key = ${key} and turn = ${turn} and awaits_reply and not exists (
      select from reservations r where r.tenant = s.tenant collate "C" and r.session = s.session collate "C" and r.turn = s.turn
    )`.execute(db);
  return Boolean(numAffectedRows);
}

export function createLoadTurn({ db, byKey }: Databases, meter: Meter) {
  const gathering = createGathering();
  const readShare = inGroups((wanted: Wanted[]) => readTurns(byKey, wanted, SHARE_BYTES));

  async function readOpen(wanted: Wanted): Promise<TurnPage> {
    const shared = await readShare(wanted);
    const [page = shared] = shared.hasMore ? await readTurns(db, [wanted], PAGE_BYTES) : [];
    if (page instanceof Error) throw page;
    if (page.row.state !== SessionState.OPEN) throw sessionEnded(page.row);
    return page;
  }

  async function recordsAfter(row: SessionRow, turn: number): Promise<PromptRecord[]> {
    if (turn >= row.turn) return [];
    const rows = await db
      .selectFrom('prompts')
      .select('record')
      .where('session_key', '=', row.key)
      .where('turn', '>', turn)
      .where('turn', '<=', row.turn)
      .orderBy('turn')
      .execute();
    return rows.map(({ record }) => ({ ...PromptRecord.decode(record), facts: undefined }));
  }

  const openingOf = async ({ key }: SessionRow) =>
    (await db.selectFrom('openings').select('opening').where('session_key', '=', key).executeTakeFirstOrThrow())
      .opening;

  return async function loadTurn(asked: LoadTurnRequest, reach: Reach): Promise<Partial<LoadTurnResponse>> {
    const wanted = { reach, request: asked };
    await gathering.wait();
    let page = await readOpen(wanted);
    gathering.count(page.row.key);
    if (page.row.awaits_reply && (await failIfSettled(db, page.row))) page = await readOpen(wanted);
    if (page.hasNews && !page.row.awaits_reply) {
      await tellNews(db, page.row);
      page = await readOpen(wanted);
    }
    const { row, generation } = page;
    const request = asked.generation === generation ? asked : { ...asked, after: undefined, listedTurn: 0 };
    const next = row.awaits_reply ? row.turn : row.turn + 1;
    const turn = request.turn || next;
    // A failed turn's reservation is gone, so its request must not be sent again.
    if (turn < next && !(await storedReply(db, row, turn)))
      throw new TurnyardError('WRONG_TURN', `Turn ${turn} of session ${row.session} has failed.`);
    if (turn <= row.turn) return { turn, isRendered: true };
    if (turn > next) throw new TurnyardError('WRONG_TURN', `Session ${row.session} is at turn ${next}, not ${turn}.`);

    checkAnswered(row, page.answered);
    return {
      turn,
      opening: request.after ? undefined : await openingOf(row),
      entries: page.entries.map(({ entry }) => TranscriptEntry.decode(entry as Buffer)),
      last: page.entries.at(-1) ?? request.after ?? { turn: 0, slot: 0 },
      hasMore: page.hasMore,
      prompts: await recordsAfter(row, request.listedTurn),
      isPruned: row.pruned_turn === row.turn,
      decisions: row.decisions,
      messages: row.messages,
      rates: meter.ratesOf(row.provider, row.model),
      generation,
      plan: row.plan,
      workspace: row.workspace,
    };
  };
}
