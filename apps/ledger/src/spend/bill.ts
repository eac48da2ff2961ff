import { assumedCost, attribute, costOf, decimal, usd, type Cost, type PriceList } from '@turnyard/pricing';
import type { Reported, Section } from '@turnyard/pricing';
import { Tokens, UsageState } from '@turnyard/proto/ledger/v1/usage';
import { columnsOf, type Turn } from './account';
import type { ReservationRow, UsageRow } from './tables';

export interface EndedTurn extends Turn {
  /** Undefined if the reply had no usage. */
  reported?: Reported;
  /** The request failed. With no usage, it was not billed, and its reservation is released. */
  failed?: boolean;
  /** With no usage, count the reservation as spent. */
  assumeWorst?: boolean;
  /** In place of the tier that the reply names. */
  serviceTier?: string;
}

export interface Bill {
  row: UsageRow;
  cost?: Cost;
}

const WHOLE_PROMPT: Section[] = [{ name: 'unattributed', tokens: 1 }];

function measure(priceList: PriceList, turn: EndedTurn, time: Date, held?: ReservationRow) {
  const { reported, provider, model, serviceTier } = turn;
  if (reported) {
    const cost = costOf(priceList, reported, { provider, models: [model], serviceTier, time });
    return { state: turn.failed ? UsageState.BROKEN : UsageState.RECORDED, tokens: reported.tokens, cost };
  }
  if (!turn.assumeWorst || !held) return undefined;
  const tokens = Tokens.create({ input: held.input, output: held.output, total: held.input + held.output });
  return {
    state: UsageState.ASSUMED,
    tokens,
    cost: held.cost === null ? undefined : assumedCost(usd(held.cost), tokens),
  };
}

/** Prices a turn, given its reservation and the sections of the turn before. Undefined if there is nothing to charge. */
export function billOf(
  priceList: PriceList,
  turn: EndedTurn,
  before: Section[],
  held?: ReservationRow,
): Bill | undefined {
  const time = held?.time ?? new Date();
  const measured = measure(priceList, turn, time, held);
  if (!measured) return undefined;
  const { state, tokens, cost } = measured;
  const { sections, cacheMiss } = attribute(held?.sections.length ? held.sections : WHOLE_PROMPT, before, tokens, cost);
  const row: UsageRow = {
    request_id: turn.requestId ?? '',
    reply_id: (turn.turn && turn.reported?.replyId) || '',
    ...columnsOf(turn),
    state,
    time,
    input: tokens.input,
    cache_read: tokens.cacheRead,
    cache_write: tokens.cacheWrite,
    cache_write_hour: tokens.cacheWriteHour,
    output: tokens.output,
    reasoning: tokens.reasoning,
    total: tokens.total,
    cost: cost ? decimal(cost.total) : null,
    // A priced request can come back unpriced, if an unknown model took part. It must not be free in a budget.
    unpriced_worst: cost ? '0' : (held?.cost ?? '0'),
    cache_miss: decimal(cacheMiss),
    section_names: sections.map(({ name }) => name),
    section_tokens: sections.map((each) => String(each.tokens)),
    section_costs: sections.map((each) => decimal(each.cost)),
    raw_usage: turn.reported?.rawJson ?? '',
    prices: cost?.prices ?? [],
  };
  return { row, cost };
}
