import { calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import type { Price } from '@turnyard/proto/ledger/v1/usage';
import { LRUCache } from 'lru-cache';
import { decimal, usd } from './money';
import type { Override } from './overrides';
import { rateNames, units } from './units';

/** What decides a request's price, apart from its size. */
export interface Asked {
  /** Who bills it. A wire format's name, or none, stands for the model's maker. */
  provider: string;
  /** The names that it goes by, the surest first. */
  models: string[];
  serviceTier?: string;
  time: Date;
}

interface Listing {
  source: string;
  provider: string;
  model: string;
  rates: ModelPrice;
}

/** Gives the rates for a request with so much input, or undefined for a model that it does not know. */
export type PriceList = (asked: Asked, inputTokens: number) => Price | undefined;

const WIRE_FORMAT = /^(anthropic|openai([-_].*)?|gemini|)$/;
const BEDROCK_ID = /^(\w+(-gov)?\.)?(anthropic|amazon|meta|mistral|deepseek|openai|qwen|cohere)\./;

/** Whose lists to look in, by the catalogue's ids. Undefined lets it choose by the model's name. */
function billersOf(provider: string, model: string): (string | undefined)[] {
  // "litellm" makes it read "maker/model", for a model that OpenRouter's list lacks.
  const routed = ['openrouter', 'litellm'];
  if (!WIRE_FORMAT.test(provider)) return provider === 'openrouter' ? routed : [provider];
  // By itself it would take "us.anthropic.claude-…" and "anthropic/claude-…" for Anthropic's own.
  if (BEDROCK_ID.test(model)) return ['aws'];
  if (/^[\w~-]+\/[^/]+$/.test(model)) return routed;
  // It knows OpenAI's models by "gpt-" and "o3", and so misses the likes of "codex-mini".
  return [undefined, 'openai'];
}

function fromCatalogue(model: string, { provider, serviceTier = '', time: timestamp }: Asked): Listing | undefined {
  // The catalogue files "batch" under the first, and Anthropic's "fast" under the last.
  const priceContext = { processing: serviceTier, service_tier: serviceTier, speed: serviceTier };
  const name = model.replace(/^models\//, '');
  const found = billersOf(provider, name)
    .map((providerId) => calcPrice({}, name, { providerId, priceContext, timestamp }))
    .find(Boolean);
  if (!found) return undefined;
  return { source: 'catalogue', provider: found.provider.id, model: found.model.id, rates: found.model_price };
}

function fromOverrides(overrides: Override[], name: string, { provider, serviceTier }: Asked): Listing | undefined {
  const found = overrides.find(
    (each) =>
      (each.model.endsWith('*') ? name.startsWith(each.model.slice(0, -1)) : name === each.model) &&
      (each.provider ?? provider) === provider &&
      (each.service_tier ?? serviceTier) === serviceTier,
  );
  if (!found) return undefined;
  const rates = Object.fromEntries(rateNames.map((each) => [each, found[each]]));
  return { source: 'override', provider: found.provider ?? '', model: found.model, rates };
}

/** Past a tier's start, the whole request has that tier's rate. */
function rateAt(rate: NonNullable<ModelPrice[string]>, inputTokens: number): number {
  if (typeof rate === 'number') return rate;
  const passed = rate.tiers.filter(({ start }) => inputTokens > start).sort((a, b) => b.start - a.start);
  return passed[0]?.price ?? rate.base;
}

/** The price in each of a listing's tiers, the highest first. */
function tiersOf(listing: Listing | undefined): { start: number; price: Price }[] {
  // A model that is charged only by the page or the second has no price that tokens could meet.
  if (!listing || Object.keys(listing.rates).some((name, _, all) => !(name in units) && !all.includes('input_mtok')))
    return [];
  const listed = rateNames.flatMap((name) => {
    const rate = listing.rates[name];
    return rate === undefined ? [] : { name, rate };
  });
  const starts = listed.flatMap(({ rate }) => (typeof rate === 'number' ? [] : rate.tiers.map(({ start }) => start)));
  return [...new Set([...starts, -1])]
    .sort((a, b) => b - a)
    .map((start) => {
      const rates = Object.fromEntries(listed.map(({ name, rate }) => [name, decimal(usd(rateAt(rate, start + 1)))]));
      return { start, price: { ...listing, rates } };
    });
}

export function createPriceList(overrides: Override[] = []): PriceList {
  const listings = new LRUCache<string, ReturnType<typeof tiersOf>, Asked>({
    max: 1000,
    memoMethod(_key, _stale, { context }) {
      const asked = { ...context, provider: context.provider.toLowerCase() };
      const names = asked.models.filter(Boolean).map((each) => each.toLowerCase());
      const overridden = names.map((name) => fromOverrides(overrides, name, asked)).find(Boolean);
      // A reply through Bedrock names the maker's model, and only the request says who bills it.
      const bedrockFirst = [...names.filter((name) => BEDROCK_ID.test(name)), ...names];
      return tiersOf(overridden ?? bedrockFirst.map((name) => fromCatalogue(name, asked)).find(Boolean));
    },
  });
  return (asked, inputTokens) => {
    // Some prices change with the time of day, always on the minute.
    const key = JSON.stringify([asked.provider, asked.models, asked.serviceTier, Math.floor(+asked.time / 60_000)]);
    return listings.memo(key, { context: asked }).find(({ start }) => inputTokens > start)?.price;
  };
}

/** US dollars for a million tokens, for weighing one choice against another. Bills are worked out by `costOf`. */
export interface Rates {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteHour: number;
  output: number;
}

const catalogue = createPriceList();

/** A model's rates now, for a small request. A kind of input with no rate of its own has the wider one's. */
export function ratesOf(provider: string, model: string, priceList = catalogue): Rates | undefined {
  const rates = priceList({ provider, models: [model], time: new Date() }, 0)?.rates;
  if (!rates) return undefined;
  const input = Number(rates['input_mtok'] ?? 0);
  const cacheWrite = Number(rates['cache_write_mtok'] ?? input);
  return {
    input,
    cacheRead: Number(rates['cache_read_mtok'] ?? input),
    cacheWrite,
    cacheWriteHour: Number(rates['cache_write_1h_mtok'] ?? cacheWrite),
    output: Number(rates['output_mtok'] ?? 0),
  };
}
