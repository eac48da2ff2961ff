import { hasCode, TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import { eventsOf, readUsage, type Reported } from '@turnyard/pricing';
import type { FailTurnRequest, RecordedReply, RecordReplyRequest } from '@turnyard/proto/ledger/v1/sessions';
import { StopReason, TranscriptEntry, type Reply } from '@turnyard/proto/ledger/v1/transcript';
import type { Usage } from '@turnyard/proto/ledger/v1/usage';
import { parseReply, progressOf, type ProviderName } from '@turnyard/providers';
import { sql } from 'kysely';
import type { Databases } from '../database/open';
import { sendWithNext } from '../database/pipelined';
import type { Database } from '../database/tables';
import { groupCommit } from '../group-commit';
import type { Meter } from '../spend/meter';
import { encodeEntry, insertEntries, REPLY_SLOT } from './entries';
import { warnOnce } from './messages';
import { accountOf, findSessions, getSession, keyOfAsked, type Asked, type Reach, type SessionRow } from './rows';
import { answeredSlots, callIdOf } from './tool-results';

interface Arrived extends Asked {
  turn: number;
  events: unknown[];
  isStream: boolean;
}

const wrongTurn = (row: SessionRow, turn: number, what: string) =>
  new TurnyardError(
    'WRONG_TURN',
    `Turn ${turn} of session ${row.session} ${turn < 1 || turn > row.turn ? 'has not been rendered' : what}.`,
  );

const awaits = (row: SessionRow, turn: number) => row.awaits_reply && row.turn === turn;

export async function storedReply(db: Database, row: SessionRow, turn: number): Promise<Reply | undefined> {
  if (turn > row.turn) return undefined;
  const stored = await db
    .selectFrom('entries')
    .select('entry')
    .where('session_key', '=', row.key)
    .where('turn', '=', turn)
    .where('slot', '=', REPLY_SLOT)
    .executeTakeFirst();
  return stored && TranscriptEntry.decode(stored.entry).reply;
}

function recordedOf(row: SessionRow, turn: number, reply: Reply, answered: number[] = []): RecordedReply {
  const calls = reply.calls.map((call, index) => ({ ...call, id: callIdOf(turn, index + 1) }));
  return {
    turn,
    text: reply.text,
    stopReason: reply.stopReason,
    calls: calls.filter(({ name }) => !row.own_tools.includes(name)),
    ownCalls: calls.filter(({ name }, index) => row.own_tools.includes(name) && !answered.includes(index + 1)),
    continues:
      reply.calls.length > 0 || reply.stopReason === StopReason.PAUSED || (turn === row.turn && row.asks_for_summary),
    usage: undefined,
  };
}

export async function getReply(db: Database, row: SessionRow, turn: number): Promise<RecordedReply> {
  const reply = await storedReply(db, row, turn);
  if (!reply) throw wrongTurn(row, turn, 'has no reply');
  return recordedOf(row, turn, reply, await answeredSlots(db, row.key, turn));
}

/** Reads a reply, and holds a repeat to the first. */
async function read(tx: Database, row: SessionRow, { turn, events, isStream }: Arrived) {
  const reported = readUsage(events, row.model);
  const reply = parseReply(row.provider as ProviderName, isStream ? events : events[0], turn);
  if (isStream && reply.stopReason === StopReason.UNSPECIFIED)
    throw new TurnyardError('INVALID_REPLY', 'The stream ends before its reply does.', {
      hint: 'Send it to FailTurn, and render again.',
    });
  checkLimit('replyCalls', reply.calls.length);
  reply.inputTokens = reported?.contextTokens ?? 0;
  reply.outputTokens = reported?.tokens.output ?? 0;
  const isNew = awaits(row, turn);
  if (!isNew) {
    const first = await storedReply(tx, row, turn);
    if (first?.nativeJson !== reply.nativeJson) throw wrongTurn(row, turn, first ? 'has another reply' : 'has failed');
  }
  return { row, turn, reported, reply, isNew, slot: REPLY_SLOT, entry: encodeEntry({ reply }) };
}

function split(replyJson: string): Pick<Arrived, 'events' | 'isStream'> {
  const events = eventsOf(replyJson);
  return { events, isStream: events.length !== 1 || !replyJson.trimStart().startsWith('{') };
}

/** What broke may be no JSON at all, such as a proxy's error page, and the turn must still be closed. */
function readPartial(partial: string): { raw?: unknown; usage?: Reported } {
  try {
    const { events, isStream } = split(partial);
    return { raw: isStream ? events : events[0], usage: readUsage(events) };
  } catch (error) {
    if (hasCode(error, 'INVALID_ARGUMENT')) return {};
    throw error;
  }
}

/** The two ways in which a rendered turn ends. */
export function createReplies({ db, byKey }: Databases, meter: Meter) {
  const record = groupCommit<Arrived, { answer: RecordedReply; committed(): void } | Error>(
    byKey,
    async (tx, arrived) => {
      const rows = await findSessions(tx, arrived, 'lock');
      const outcomes = await Promise.all(
        rows.map(async (row, index) =>
          row instanceof Error ? row : read(tx, row, arrived[index] as Arrived).catch((error: Error) => error),
        ),
      );
      const taken = outcomes.flatMap((each) => (each instanceof Error ? [] : each));
      const fresh = taken.filter(({ isNew }) => isNew);
      const calls = fresh.map(({ reply }) => JSON.stringify(reply.calls.map(({ id, name }) => [id, name])));
      const statement = sql`
        with added as (${insertEntries(fresh)})
        update sessions s set awaits_reply = false, calls = u.calls
        from unnest(${fresh.map(({ row }) => row.key)}::bigint[], ${calls}::text[]) u (key, calls) where s.key = u.key`;
      await sendWithNext(tx, statement);
      const settled = await meter.recordTurns(
        tx,
        taken.map(({ row, turn, reported }) => ({ turn, reported, ...accountOf(row) })),
      );
      const answers = [];
      for (const each of outcomes) {
        if (each instanceof Error) answers.push(each);
        else {
          const { usage, warning, committed } = settled.shift() as (typeof settled)[number];
          await warnOnce(tx, each.row, warning);
          answers.push({ answer: { ...recordedOf(each.row, each.turn, each.reply), usage }, committed });
        }
      }
      return answers;
    },
    keyOfAsked,
  );

  async function recordReply({ session, turn, replyJson }: RecordReplyRequest, reach: Reach): Promise<RecordedReply> {
    const { answer, committed } = await record({ reach, session, turn, ...split(replyJson) });
    committed();
    return answer;
  }

  async function failTurn(
    { session, turn, replyJson, mayBeBilled }: FailTurnRequest,
    reach: Reach,
  ): Promise<{ usage?: Usage }> {
    const { raw, usage } = readPartial(replyJson);
    const settled = await db.transaction().execute(async (tx) => {
      const row = await getSession(tx, reach, session, 'lock');
      const progress = progressOf(row.provider as ProviderName, raw);
      // Anthropic's stream says "1 output token" until its end, and Gemini's counts lag behind what is billed.
      const reported = progress === 'ended' ? usage : undefined;
      if (awaits(row, turn))
        await tx.updateTable('sessions').set({ awaits_reply: false }).where('key', '=', row.key).execute();
      else if (turn < 1 || turn > row.turn || (await storedReply(tx, row, turn)))
        throw wrongTurn(row, turn, 'has a reply');
      // A turn that has failed already may still have usage to count.
      else if (!reported) return undefined;
      if (!reported && (mayBeBilled || usage || progress !== 'none')) return undefined;
      const [settled] = await meter.recordTurns(tx, [{ ...accountOf(row), turn, reported, failed: true }]);
      await warnOnce(tx, row, settled?.warning);
      return settled;
    });
    settled?.committed();
    return { usage: settled?.usage };
  }

  return { recordReply, failTurn };
}
