import { usd, type PriceList, type Section } from '@turnyard/pricing';
import { UsageState, type Usage } from '@turnyard/proto/ledger/v1/usage';
import { sql } from 'kysely';
import type { Database } from '../database/tables';
import { keyOf } from './account';
import { billOf, type Bill, type EndedTurn } from './bill';
import { rowsOf, saveCounts, writeAndLock } from './budgets/locking';
import { advance, count, covers, warningOf } from './budgets/rules';
import { amountOf, selectUsage, unreportedOf, usageOf, withoutUsage } from './messages';
import type { ReservationRow, UsageRow } from './tables';

export interface Recorded {
  usage: Usage;
  /** What to tell the agent, once a budget is nearly used up. */
  warning?: string;
  /** Whether it wrote a record or released a reservation. */
  isNew: boolean;
  /** Counts it in the metrics. Call it after the commit. */
  committed(): void;
}

/** What the database knows of a turn before it is recorded. */
interface Background {
  held?: ReservationRow;
  before: Section[];
}

/** Locks each turn's reservation, and reads the sections of the turn before. */
async function backgroundOf(tx: Database, turns: EndedTurn[]): Promise<Background[]> {
  if (turns.every(({ turn }) => turn === 0)) return turns.map(() => ({ before: [] }));
  const keys = turns.map(({ tenant, session, turn }) => ({ tenant, session, turn }));
  type Row = Pick<ReservationRow, 'time' | 'cost'> & {
    held: ReservationRow | null;
    before: { section_names: string[]; section_tokens: number[] } | null;
  };
  // As JSON, which the driver reads faster than it does many columns, but for what JSON would not keep exactly.
  const { rows } = await sql<Row>`
    select row_to_json(held) as held, held.time, held.cost, row_to_json(before) as before
    from ${rowsOf('reservations', keys)} with ordinality asked
    left join lateral (
      select * from reservations where (tenant, session, turn) = (asked.tenant, asked.session, asked.turn) for update
    ) held on true
    left join lateral (
      select section_names, section_tokens from usage
      where (tenant, session) = (asked.tenant, asked.session) and turn > 0 and turn < asked.turn
      order by turn desc limit 1
    ) before on true
    order by asked.ordinality
  `.execute(tx);
  return rows.map(({ held, time, cost, before }) => ({
    held: held ? { ...held, time, cost } : undefined,
    before: before?.section_names.map((name, index) => ({ name, tokens: before.section_tokens[index] ?? 0 })) ?? [],
  }));
}

function write(records: UsageRow[], ended: ReservationRow[]) {
  const columns = sql.raw(`tenant, session, workspace, plan, model, labels, turn, request_id, reply_id, state, time,
    input, cache_read, cache_write, cache_write_hour, output, reasoning, total, cost, unpriced_worst, cache_miss,
    section_names, section_tokens, section_costs, raw_usage, prices`);
  const keys = ended.map(({ tenant, session, turn }) => ({ tenant, session, turn }));
  return sql`
    written as (
      insert into usage (${columns}) select ${columns} from ${rowsOf('usage', records)}
      on conflict do nothing
      returning id, tenant, session, turn, request_id
    ),
    queued as (insert into unfolded_usage select id from written),
    ended as (
      delete from reservations where (tenant, session, turn) in (select tenant, session, turn from ${rowsOf('reservations', keys)})
    )`;
}

/** What a turn that wrote nothing has to show: its first record, or that it has none. */
async function standingOf(tx: Database, turn: EndedTurn, held?: ReservationRow): Promise<Usage> {
  if (held && !turn.failed) return unreportedOf(held);
  const { tenant, session, requestId: request_id = '' } = turn;
  const first = await selectUsage(tx)
    .where((where) => where.and({ tenant, session, turn: turn.turn, request_id }))
    .executeTakeFirst();
  if (first) return usageOf(first);
  return withoutUsage(turn, { state: turn.failed ? UsageState.RELEASED : UsageState.UNREPORTED });
}

/** Records each turn's usage once, and settles its reservation. A turn with no usage stays reserved unless it failed. */
export async function recordTurns(
  tx: Database,
  priceList: PriceList,
  turns: EndedTurn[],
  onCommitted: (turn: EndedTurn, bill: Bill) => void,
): Promise<Recorded[]> {
  if (turns.length === 0) return [];
  const entries = (await backgroundOf(tx, turns)).map(({ held, before }, index) => {
    const turn = turns[index] as EndedTurn;
    const bill = billOf(priceList, turn, before, held);
    return { turn, held, bill, ended: bill || turn.failed ? held : undefined };
  });
  const statement = write(
    entries.flatMap(({ bill }) => bill?.row ?? []),
    entries.flatMap(({ ended }) => ended ?? []),
  );
  const { written, budgets } = await writeAndLock(tx, statement, turns);

  const results: Recorded[] = [];
  for (const { turn, held, bill, ended } of entries) {
    const fresh = written.delete(keyOf(turn, turn.requestId)) ? bill : undefined;
    const time = held?.time ?? bill?.row.time ?? new Date();
    // A turn counts in the period in which it was rendered, and that may be over.
    const own = budgets.filter((budget) => covers(budget, turn) && advance(budget, time));
    for (const budget of own) {
      if (ended) count(budget, 'reserved', amountOf(ended), -1);
      if (fresh)
        count(budget, 'spent', { tokens: fresh.row.total, cost: fresh.cost?.total ?? usd(fresh.row.unpriced_worst) });
    }
    results.push({
      usage: fresh ? usageOf(fresh.row) : await standingOf(tx, turn, held),
      warning: warningOf(own, held ? amountOf(held) : { tokens: 0 }),
      isNew: Boolean(fresh ?? ended),
      committed: () => fresh && onCommitted(turn, fresh),
    });
  }
  await saveCounts(tx, budgets);
  return results;
}
