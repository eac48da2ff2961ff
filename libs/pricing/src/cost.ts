import { isDeepStrictEqual } from 'node:util';
import type { Price, Tokens } from '@turnyard/proto/ledger/v1/usage';
import { apportion, decimal, sum, usd, type Usd } from './money';
import type { Asked, PriceList } from './price-list';
import type { Counts, Reported } from './read-usage';
import { costKinds, rateNames, units, type CostKind, type RateName } from './units';

export interface Cost {
  total: Usd;
  byKind: Record<CostKind, Usd>;
  /** What one token read from the cache costs, if the model has such a rate. */
  readRate?: Usd;
  prices: Price[];
}

/** A price list gives the same object turn after turn, so its decimals are read once. */
const unitRates = new WeakMap<Price, Map<string, Usd>>();

/** What one token, or one use, costs. */
function rateOf(price: Price, name: RateName): Usd | undefined {
  let rates = unitRates.get(price);
  if (!rates) {
    const ofOne = (each: string, rate: string) => usd(rate) / (each.endsWith('_kcount') ? 1000n : 1_000_000n);
    rates = new Map(Object.entries(price.rates).map(([each, rate]) => [each, ofOne(each, rate)]));
    unitRates.set(price, rates);
  }
  return rates.get(name);
}

/** Charges each token once, at the narrowest rate that it has. */
function addRun(byKind: Cost['byKind'], counts: Counts, price: Price): void {
  const charged: Record<string, number> = {};
  for (const name of rateNames) {
    const { count, kind, within } = units[name];
    const uncharged = (count === 'requests' ? 1 : (counts[count] ?? 0)) - (charged[name] ?? 0);
    if (uncharged <= 0) continue;
    // Cache reads and writes keep their kind even at the rate of plain input.
    const isOwnKind = count.startsWith('cache_') && !/audio|image|video/.test(count);
    const rate = [name, ...(isOwnKind ? (within as RateName[]) : [])]
      .map((each) => rateOf(price, each))
      .find((each) => each !== undefined);
    if (rate === undefined) continue;
    byKind[kind] += rate * BigInt(uncharged);
    for (const wider of within) charged[wider] = (charged[wider] ?? 0) + uncharged;
  }
}

const byKindOf = (amounts: Usd[]) =>
  Object.fromEntries(costKinds.map((kind, index) => [kind, amounts[index] ?? 0n])) as Cost['byKind'];

function listCost(priceList: PriceList, { runs, model }: Reported, asked: Asked): Cost | undefined {
  const cost: Cost = { total: 0n, byKind: byKindOf([]), prices: [] };
  for (const run of runs) {
    const isOwn = !run.model || run.model === model;
    const models = isOwn ? [model, ...asked.models] : [run.model];
    const price = priceList({ ...asked, models }, run.counts['input_tokens'] ?? 0);
    if (!price) return undefined;
    addRun(cost.byKind, run.counts, price);
    if (isOwn) cost.readRate = rateOf(price, 'cache_read_mtok');
    if (!cost.prices.some((each) => isDeepStrictEqual(each, price))) cost.prices.push(price);
  }
  return { ...cost, total: sum(Object.values(cost.byKind)) };
}

/** A cost of which only the total is known. Its kinds share it by their tokens. */
export function assumedCost(total: Usd, tokens: Tokens): Cost {
  const weights = costKinds.map((kind) => BigInt(kind === 'other' ? 0 : tokens[kind]));
  return { total, byKind: byKindOf(apportion(total, weights)), prices: [] };
}

/** What a request cost: by the operator's price, else as its reply states, else by the catalogue. Undefined if unknown. */
export function costOf(priceList: PriceList, reported: Reported, asked: Asked): Cost | undefined {
  const listed = listCost(priceList, reported, { ...asked, serviceTier: asked.serviceTier || reported.serviceTier });
  const { billed, tokens, model } = reported;
  if (billed === undefined || listed?.prices.some(({ source }) => source === 'override')) return listed;
  return {
    ...assumedCost(billed, tokens),
    ...(listed?.total && { byKind: byKindOf(apportion(billed, Object.values(listed.byKind))) }),
    readRate: listed?.readRate,
    prices: [{ source: 'billed', provider: 'openrouter', model, rates: { request: decimal(billed) } }],
  };
}

const promptRates: RateName[] = ['input_mtok', 'input_image_mtok', 'cache_write_mtok', 'cache_write_1h_mtok'];
const replyRates = rateNames.filter((name) => units[name].kind === 'output');

/** The most that a rendered request can cost: all of its input and all of its output at their dearest rates. */
export function worstCost(price: Price, maxInputTokens: number, maxOutputTokens: number): Usd {
  const dearest = (names: RateName[]) =>
    names.map((name) => rateOf(price, name) ?? 0n).reduce((a, b) => (a > b ? a : b));
  return (
    dearest(promptRates) * BigInt(maxInputTokens) +
    dearest(replyRates) * BigInt(maxOutputTokens) +
    dearest(['requests_kcount'])
  );
}
