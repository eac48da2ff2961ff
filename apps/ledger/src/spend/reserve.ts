import type { TurnyardError } from '@turnyard/errors';
import { decimal, worstCost, type PriceList, type Section } from '@turnyard/pricing';
import type { Reservation } from '@turnyard/proto/ledger/v1/usage';
import { sql } from 'kysely';
import type { Database } from '../database/tables';
import { columnsOf, keyOf, type Turn } from './account';
import { rowsOf, saveCounts, writeAndLock } from './budgets/locking';
import { advance, count, covers, refusalOf, warningOf } from './budgets/rules';
import { amountOf, reservationOf } from './messages';
import type { ReservationRow } from './tables';

export interface RenderedTurn extends Turn {
  /** An upper bound on the input. */
  maxInputTokens: number;
  /** The output limit that is written into the request. */
  maxOutputTokens: number;
  /** In the prompt's order. A name can repeat, and a tool's results are "tool:NAME". */
  sections: Section[];
  /** How many tokens masking left out of this prompt. */
  maskedTokens: number;
  /** The tier that the request asks for, if it names one. */
  serviceTier?: string;
}

export interface Reserved {
  reservation: Reservation;
  /** What to tell the agent, once a budget is nearly used up. */
  warning?: string;
}

function byName(sections: Section[]): Section[] {
  const sizes = new Map<string, number>();
  for (const { name, tokens } of sections) {
    // A model can call a tool by any name at all.
    const storable = name.slice(0, 128).replace(/[\p{Cc}\p{Cs}]/gu, '?');
    if (tokens > 0) sizes.set(storable, (sizes.get(storable) ?? 0) + Math.ceil(tokens));
  }
  return [...sizes].map(([name, tokens]) => ({ name, tokens }));
}

function rowOf(priceList: PriceList, turn: RenderedTurn, time: Date): ReservationRow {
  const { provider, model, serviceTier, maxInputTokens: input, maxOutputTokens: output } = turn;
  // A cheaper tier is only asked for: the provider may serve the request at its standard price.
  const [standard, asked = standard] = [...new Set([undefined, serviceTier])].map((tier) => {
    const price = priceList({ provider, models: [model], serviceTier: tier, time }, input);
    return price && worstCost(price, input, output);
  });
  const worst = standard !== undefined && asked !== undefined && standard > asked ? standard : asked;
  const cost = worst === undefined ? null : decimal(worst);
  return { time, input, output, cost, sections: byName(turn.sections), ...columnsOf(turn) };
}

const ofTurn = ({ tenant, session, turn }: ReservationRow) =>
  sql<boolean>`(tenant, session, turn) = (${tenant}, ${session}, ${turn})`;

/** Holds each turn's worst case against its budgets, or refuses it and writes nothing. A repeat holds nothing more. */
export async function reserveTurns(
  tx: Database,
  priceList: PriceList,
  turns: RenderedTurn[],
  onReserved: (turn: RenderedTurn) => void,
): Promise<(Reserved | TurnyardError)[]> {
  if (turns.length === 0) return [];
  const now = new Date();
  const rows = turns.map((turn) => rowOf(priceList, turn, now));
  const insert = sql`written as (
    insert into reservations
    select * from ${rowsOf('reservations', rows)} fresh
    where (select id from usage where (tenant, session, turn, request_id) = (fresh.tenant, fresh.session, fresh.turn, '')) is null
    on conflict do nothing
    returning tenant, session, turn
  )`;
  const { written, budgets } = await writeAndLock(tx, insert, turns);

  const results: (Reserved | TurnyardError)[] = [];
  for (const [index, turn] of turns.entries()) {
    const row = rows[index] as ReservationRow;
    const worst = amountOf(row);
    const own = budgets.filter((budget) => covers(budget, turn));
    if (!written.delete(keyOf(turn))) {
      const first = await tx.selectFrom('reservations').selectAll().where(ofTurn(row)).executeTakeFirst();
      results.push({ reservation: reservationOf(first ?? row) });
      continue;
    }
    // While this waited for the lock, another replica may have started the next day. The turn then belongs to that day.
    const time = new Date(Math.max(+now, ...own.map(({ first_day }) => Date.parse(first_day) || 0)));
    if (time > now) await tx.updateTable('reservations').set({ time }).where(ofTurn(row)).execute();
    for (const budget of own) advance(budget, time);
    const refusal = refusalOf(own, worst, turn.model);
    if (refusal) await tx.deleteFrom('reservations').where(ofTurn(row)).execute();
    else {
      for (const budget of own) count(budget, 'reserved', worst);
      onReserved(turn);
    }
    results.push(refusal ?? { reservation: reservationOf(row), warning: warningOf(own, worst) });
  }
  await saveCounts(tx, budgets);
  return results;
}
