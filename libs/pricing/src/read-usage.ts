import { extractUsage, findProvider, type Provider } from '@pydantic/genai-prices';
import { TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import type { Tokens } from '@turnyard/proto/ledger/v1/usage';
import { usd, type Usd } from './money';
import { tierIn } from './tier';
import { fieldsOf, nameIn, usageBlockOf, type Json } from './usage-block';
import { geminiSearches, responsesSearches } from './web-searches';

/** Counts under the names of genai-prices, where the wider includes the narrower: `input_tokens` has the cached ones. */
export type Counts = Record<string, number | undefined>;

/** One run of a model. A request is one run, unless Anthropic lists `iterations`. */
export interface Run {
  /** Empty for the request's own model. */
  model: string;
  counts: Counts;
}

/** What a provider reported for one request. */
export interface Reported {
  tokens: Tokens;
  /** The size of the prompt as the provider counted it, without what its own tools and compaction added. */
  contextTokens: number;
  runs: Run[];
  model: string;
  replyId: string;
  /** Such as "batch", "flex" or "priority". */
  serviceTier: string;
  /** The charge, if the reply states it. */
  billed?: Usd;
  rawJson: string;
}

const numberIn = (value: unknown): number => (typeof value === 'number' ? value : 0);

function extract(providerId: string, flavor: string, usage: Json): Counts {
  try {
    return extractUsage(findProvider({ providerId }) as Provider, { usage, usageMetadata: usage }, flavor).usage;
  } catch (cause) {
    throw new TurnyardError('INVALID_ARGUMENT', `The reply's usage cannot be read: ${(cause as Error).message}.`);
  }
}

/** OpenAI's chat format, with the fields that compatible providers use in place of its own. */
function chatCounts(usage: Json): Counts {
  const counts = extract('openai', 'chat', { ...usage, completion_tokens: usage['completion_tokens'] ?? 0 });
  const { input_tokens: input = 0, output_tokens: output = 0 } = counts;
  const read = (counts['cache_read_tokens'] ||= numberIn(
    usage['prompt_cache_hit_tokens'] ||
      usage['cached_tokens'] ||
      usage['num_cached_tokens'] ||
      usage['cache_read_input_tokens'],
  ));
  const written = (counts['cache_write_tokens'] ||= numberIn(usage['cache_creation_input_tokens']));
  // More cached than sent: this server leaves the cache out of its input.
  if (read + written > input) counts['input_tokens'] = input + read + written;
  // xAI and Gemini leave reasoning out of the completion, so only the total has it.
  const unlisted = numberIn(usage['total_tokens']) - (counts['input_tokens'] ?? 0) - output;
  if (unlisted > 0) {
    counts['output_tokens'] = output + unlisted;
    counts['output_reasoning_tokens'] ||= unlisted;
  }
  return counts;
}

/** The top of Anthropic's usage leaves out compaction and advisors, and an advisor is another model with its own price. */
function anthropicRuns(usage: Json): Run[] {
  const top = extract('anthropic', 'default', usage);
  const iterations = [usage['iterations'] ?? []].flat().map(fieldsOf);
  const runs = iterations.map((each) => ({
    model: nameIn(each['model']),
    counts: extract('anthropic', 'default', each),
  }));
  const last = runs[iterations.findLastIndex(({ type }) => type === 'message' || type === 'fallback_message')];
  if (!last) return [...runs, { model: '', counts: top }];
  last.counts['web_searches'] = top['web_searches'];
  last.counts['output_reasoning_tokens'] = top['output_reasoning_tokens'];
  return runs;
}

function runsOf(usage: Json, events: unknown[], model: string): Run[] {
  const one = (counts: Counts) => [{ model: '', counts }];
  const searching = (counts: Counts, searches: number) =>
    one(searches ? { ...counts, web_searches: searches } : counts);
  if ('promptTokenCount' in usage) return searching(extract('google', 'default', usage), geminiSearches(events, model));
  if ('inputTokens' in usage) return one(extract('aws', 'default', usage));
  if ('prompt_tokens' in usage) return one(chatCounts(usage));
  if (usage['input_tokens_details']) return searching(extract('openai', 'responses', usage), responsesSearches(events));
  return 'input_tokens' in usage ? anthropicRuns(usage) : [];
}

function checkCounts({ counts }: Run): void {
  for (const [name, count = 0] of Object.entries(counts)) {
    if (!Number.isInteger(count) || count < 0)
      throw new TurnyardError('INVALID_ARGUMENT', `The reply's usage gives ${count} for ${name}.`);
    checkLimit('requestTokens', count);
  }
  const { input_tokens = 0, cache_read_tokens = 0, cache_write_tokens = 0, cache_write_1h_tokens = 0 } = counts;
  if (cache_read_tokens + cache_write_tokens > input_tokens || cache_write_1h_tokens > cache_write_tokens)
    throw new TurnyardError('INVALID_ARGUMENT', "The reply's usage has more cached tokens than their total.");
}

function tokensOf(runs: Run[]): Tokens {
  const all = (name: string) => runs.reduce((total, { counts }) => total + (counts[name] ?? 0), 0);
  const [input, cacheRead, written, cacheWriteHour, output] = [
    all('input_tokens'),
    all('cache_read_tokens'),
    all('cache_write_tokens'),
    all('cache_write_1h_tokens'),
    all('output_tokens'),
  ];
  return {
    input: input - cacheRead - written,
    cacheRead,
    cacheWrite: written - cacheWriteHour,
    cacheWriteHour,
    output,
    reasoning: Math.min(all('output_reasoning_tokens'), output),
    total: input + output,
  };
}

/** OpenRouter states its charge in dollars. With the client's own key, the provider's charge comes on top. */
function billedIn({ cost, is_byok, cost_details }: Json): Usd | undefined {
  if (typeof cost !== 'number' || (is_byok === undefined && cost_details === undefined)) return undefined;
  const charges = [cost, is_byok ? numberIn(fieldsOf(cost_details)['upstream_inference_cost']) : 0] as const;
  return charges.every((each) => each >= 0 && each < 1e9) ? usd(charges[0]) + usd(charges[1]) : undefined;
}

/**
 * Reads the usage in a stream's events, or in a whole reply given as one event. The format is told by its fields.
 * Gives undefined if there is none, and INVALID_ARGUMENT for counts that cannot be true.
 */
export function readUsage(events: unknown[], askedModel = ''): Reported | undefined {
  const { usage, model, replyId, serviceTier } = usageBlockOf(events);
  const rawJson = JSON.stringify(usage);
  checkLimit('usageBytes', Buffer.byteLength(rawJson));
  const runs = runsOf(usage, events, model || askedModel);
  if (runs.length === 0) return undefined;
  runs.forEach(checkCounts);
  const first = [usage['iterations']].flat().findIndex((each) => fieldsOf(each)['type'] === 'message');
  const { input_tokens = 0, input_tool_tokens = 0 } = (runs.at(first) as Run).counts;
  return {
    tokens: tokensOf(runs),
    contextTokens: input_tokens - input_tool_tokens,
    runs,
    model,
    replyId,
    serviceTier: tierIn(usage) || serviceTier,
    billed: billedIn(usage),
    rawJson,
  };
}
