import { waitForUpdate } from '@pydantic/genai-prices';
import { costOf, worstCost } from './cost';
import { eventsOf } from './events';
import { decimal } from './money';
import { overridesSchema } from './overrides';
import { createPriceList, ratesOf } from './price-list';
import { readUsage } from './read-usage';

const doubled = (base) => ({ base, tiers: [{ start: 200_000, price: base * 2 }] });
const rates = {
  input_mtok: doubled(3),
  cache_read_mtok: doubled(0.3),
  cache_write_mtok: doubled(3.75),
  cache_write_1h_mtok: doubled(6),
  output_mtok: doubled(15),
};
const time = new Date('2026-12-01T12:00Z');

function priced(events, { overrides = [{ model: 'm', ...rates }], model = 'm', ...asked } = {}) {
  const reported = readUsage([events].flat());
  const priceList = createPriceList(overridesSchema.parse(overrides));
  const cost = costOf(priceList, reported, { provider: '', models: [model], time, ...asked });
  return {
    ...reported.tokens,
    context: reported.contextTokens,
    usd: cost && decimal(cost.total),
    prices: cost?.prices,
  };
}

const anthropic = (usage, model?) => ({ model, usage: { input_tokens: 0, output_tokens: 0, ...usage } });
const chat = (usage, model?) => ({ model, usage: { prompt_tokens: 0, completion_tokens: 0, ...usage } });
const start = (usage) => ({ type: 'message_start', message: { id: 'msg_1', ...anthropic(usage) } });
const delta = (usage) => ({ type: 'message_delta', usage });

describe('each token is counted once, at its own rate', () => {
  const inclusive = { input: 100, cacheRead: 600, cacheWrite: 300, total: 1000, usd: '0.001605' };

  it.each([
    ['a five-minute write', anthropic({ cache_creation_input_tokens: 1000 }), { cacheWrite: 1000, usd: '0.00375' }],
    [
      'a one-hour write',
      anthropic({ cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } }),
      { cacheWrite: 0, cacheWriteHour: 1000, usd: '0.006' },
    ],
    [
      "Anthropic's input, which leaves out the cache",
      anthropic({ input_tokens: 10, cache_read_input_tokens: 1000 }),
      { total: 1010, usd: '0.00033' },
    ],
    [
      "a chat completion's total, which includes it",
      chat({ prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 600, cache_write_tokens: 300 } }),
      inclusive,
    ],
    [
      "a response's total",
      anthropic({ input_tokens: 1000, input_tokens_details: { cached_tokens: 600, cache_write_tokens: 300 } }),
      inclusive,
    ],
    [
      "a proxy's total with Anthropic's names beside it",
      chat({ prompt_tokens: 1000, cache_read_input_tokens: 600, cache_creation_input_tokens: 300 }),
      inclusive,
    ],
    [
      'the long-context tier, which cached tokens reach too',
      anthropic({ input_tokens: 1000, cache_read_input_tokens: 200_000, cache_creation_input_tokens: 10_000 }),
      { usd: '0.201' },
    ],
    ['exactly 200,000, which is below it', anthropic({ input_tokens: 200_000 }), { usd: '0.6' }],
    [
      "Gemini's thoughts",
      { usageMetadata: { promptTokenCount: 0, candidatesTokenCount: 10, thoughtsTokenCount: 90 } },
      { output: 100, reasoning: 90, total: 100, usd: '0.0015' },
    ],
    [
      "Bedrock's cache reads",
      { usage: { inputTokens: 50, cacheReadInputTokens: 900, outputTokens: 0 } },
      { input: 50, cacheRead: 900, total: 950 },
    ],
    ["DeepSeek's cache hits", chat({ prompt_tokens: 100, prompt_cache_hit_tokens: 64 }), { input: 36, cacheRead: 64 }],
    [
      'reasoning that is inside the completion',
      chat({ completion_tokens: 100, total_tokens: 100, completion_tokens_details: { reasoning_tokens: 90 } }),
      { output: 100, reasoning: 90 },
    ],
    [
      'reasoning that only the total has',
      chat({ completion_tokens: 10, total_tokens: 100 }),
      { output: 100, reasoning: 90 },
    ],
  ])('%s', (_, reply, expected) => expect(priced(reply)).toMatchObject(expected));

  it("counts Anthropic's compaction, and each iteration in its own tier", () => {
    const iterations = [
      { type: 'compaction', input_tokens: 150_000, output_tokens: 100 },
      { type: 'message', input_tokens: 100_000, output_tokens: 10 },
    ];
    expect(priced(anthropic({ input_tokens: 100_000, output_tokens: 10, iterations }))).toMatchObject({
      input: 250_000,
      output: 110,
      context: 100_000,
      usd: '0.75165',
    });
  });

  it('prices an advisor as its own model, and an unknown one as unknown', () => {
    const iterations = [
      { type: 'message', input_tokens: 1000, output_tokens: 0 },
      { type: 'advisor_message', model: 'wise', input_tokens: 1000, output_tokens: 0 },
    ];
    const reply = anthropic({ input_tokens: 1000, iterations });
    const overrides = [
      { model: 'm', ...rates },
      { model: 'wise', input_mtok: 100, output_mtok: 100 },
    ];
    expect(priced(reply, { overrides })).toMatchObject({ usd: '0.103', prices: [{ model: 'm' }, { model: 'wise' }] });
    expect(priced(reply)).toMatchObject({ total: 2000, usd: undefined });
  });
});

describe('a stream', () => {
  it('is cumulative', () => {
    const events = [
      start({ input_tokens: 5, output_tokens: 1 }),
      delta({ output_tokens: 7 }),
      delta({ output_tokens: 12 }),
    ];
    expect(priced(events)).toMatchObject({ input: 5, output: 12 });
  });

  it.each([
    [{ input_tokens: 10, cache_read_input_tokens: 990 }, 10],
    [{ input_tokens: 0, cache_read_input_tokens: 1000 }, 0],
    [{ input_tokens: 0, cache_read_input_tokens: 0 }, 1000],
    [{ input_tokens: null }, 1000],
  ])('can correct its start: %j', (usage, input) => {
    expect(priced([start({ input_tokens: 1000 }), delta(usage)])).toMatchObject({ input, total: 1000 });
  });

  it.each([
    ['chat', [{ usage: null }, chat({ prompt_tokens: 8, completion_tokens: 2 })]],
    ['Groq', [{ x_groq: chat({ prompt_tokens: 8, completion_tokens: 2 }) }]],
    ['Responses', [{ response: { usage: null } }, { response: anthropic({ input_tokens: 8, output_tokens: 2 }) }]],
    ['Gemini', [1, 2].map((count) => ({ usageMetadata: { promptTokenCount: 8, candidatesTokenCount: count } }))],
    ['Bedrock', [{ messageStop: {} }, { metadata: { usage: { inputTokens: 8, outputTokens: 2 } } }]],
  ])('from %s has its usage found', (_, events) => expect(priced(events)).toMatchObject({ input: 8, output: 2 }));

  const events = [start({ input_tokens: 5 }), delta({ output_tokens: 12 })];
  const lines = events.map((event) => JSON.stringify(event));
  const sse = lines.map((line) => `event: e\r\ndata: ${line}\r\n\r\n`).join(': ping\r\n');

  it.each([
    ['server-sent events', `\ufeff${sse}data: [DONE]`],
    ['events that break off', `${sse}data: {"type":"mess`],
    ['JSON lines', `${lines.join('\r\n')}\r\n`],
    ['an array', JSON.stringify(events, null, 2)],
  ])('is read from %s', (_, text) => expect(eventsOf(text)).toEqual(events));

  it.each(['', '<html>', `${lines[0]}\n{oops\n${lines[1]}`])('is not %j', (text) => {
    expect(() => eventsOf(text)).toThrow('not JSON');
  });

  it('is not two replies', () => {
    expect(() => readUsage(['a', 'b'].map((id) => ({ id, ...chat({}) })))).toThrow('2 replies');
  });
});

describe('usage that cannot be true', () => {
  it.each([
    [anthropic({ input_tokens: -1 }), 'input_tokens'],
    [anthropic({ output_tokens: 1.5 }), '1.5 for output_tokens'],
    [anthropic({ input_tokens: '12' }), 'input_tokens'],
    [anthropic({ input_tokens: 1e18 }), 'limit'],
    [{ usageMetadata: { promptTokenCount: 1, cachedContentTokenCount: 2 } }, 'more cached'],
  ])('is refused: %j', (reply, message) => expect(() => readUsage([reply])).toThrow(message));

  it.each([null, 7, {}, { usage: null }, { usage: { credits: 3 } }])('is none: %j', (reply) => {
    expect(readUsage([reply])).toBeUndefined();
  });
});

describe('a price', () => {
  const input = { input_tokens: 100_000 };
  const listed = (model, asked = {}, usage = {}) =>
    priced(anthropic({ ...input, ...usage }), { overrides: [], model, ...asked });

  it.each([
    ['claude-sonnet-4-5-20250929', '', 'anthropic'],
    ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'anthropic', 'aws'],
    ['anthropic/claude-sonnet-4.5', 'openai-chat', 'openrouter'],
    ['deepseek-chat', 'openai-chat', 'deepseek'],
    ['models/gemini-2.5-flash', 'gemini', 'google'],
    ['GPT-5', 'Azure', 'azure'],
  ])("for %s, sent as '%s', is %s's", (model, provider, biller) => {
    expect(listed(model, { provider }).prices).toMatchObject([{ source: 'catalogue', provider: biller }]);
  });

  it("is Bedrock's for a request to Bedrock, though the reply names the maker's model", () => {
    const reply = anthropic(input, 'claude-sonnet-4-5-20250929');
    expect(priced(reply, { model: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0' }).usd).toBe('0.33');
  });

  it('is unknown, and not zero, for an unknown model or biller', () => {
    expect(listed('our-own-model')).toMatchObject({ total: 100_000, usd: undefined });
    expect(listed('gpt-5', { provider: 'our-own-cloud' }).usd).toBeUndefined();
    expect(listed('whisper-1').usd).toBeUndefined();
    expect(ratesOf('', 'our-own-model')).toBeUndefined();
  });

  it('follows the service tier and counts searches', () => {
    expect(listed('claude-sonnet-4-5').usd).toBe('0.3');
    expect(listed('claude-sonnet-4-5', {}, { service_tier: 'batch' }).usd).toBe('0.15');
    expect(listed('claude-sonnet-4-5', {}, { server_tool_use: { web_search_requests: 2 } }).usd).toBe('0.32');
    expect(priced({ service_tier: 'flex', ...chat({ prompt_tokens: 1e6 }, 'gpt-5') }, { model: '' }).usd).toBe('0.625');
  });

  it("is fast mode's for a reply that had it", () => {
    expect(listed('claude-opus-5-5', {}, { speed: 'standard' }).usd).toBe('0.4');
    expect(listed('claude-opus-5-5', {}, { speed: 'fast', service_tier: 'standard' }).usd).toBe('0.8');
  });

  it.each([
    [{ serviceTier: 'standard' }, '0.1'],
    [{ serviceTier: 'priority' }, '0.18'],
    [{ trafficType: 'ON_DEMAND' }, '0.1'],
    [{ trafficType: 'ON_DEMAND_FLEX' }, '0.05'],
    [{ trafficType: 'ON_DEMAND_PRIORITY' }, '0.18'],
  ])("follows Gemini's %j", (tier, usd) => {
    const reply = { usageMetadata: { promptTokenCount: 1e6, ...tier } };
    expect(priced(reply, { model: 'gemini-2.5-flash-lite' }).usd).toBe(usd);
  });

  it('charges cached video once', () => {
    const video = (tokenCount) => [{ modality: 'VIDEO', tokenCount }];
    const prompt = { promptTokenCount: 1e6, promptTokensDetails: video(1e6) };
    const usageMetadata = { ...prompt, cachedContentTokenCount: 8e5, cacheTokensDetails: video(8e5) };
    expect(priced({ usageMetadata }, { model: 'gemini-live-1' }).usd).toBe('0.24');
  });

  it('depends on nothing in the catalogue but what is passed to it, or is known to be left out', async () => {
    const variants = (await waitForUpdate())
      .flatMap(({ models }) => models)
      .flatMap((each) => each.price_variants ?? []);
    expect(new Set(variants.flatMap(({ when }) => Object.keys(when)))).toEqual(
      new Set(['processing', 'service_tier', 'speed', 'route', 'search_type']),
    );
  });

  it("is the operator's, then the bill's, then the catalogue's", () => {
    const reply = (more) => chat({ prompt_tokens: 1e6, ...more }, 'openai/gpt-5');
    const billed = reply({ cost: 0.1, is_byok: true, cost_details: { upstream_inference_cost: 0.2 } });
    const overrides = [
      { model: 'openai/*', provider: 'elsewhere', input_mtok: 9, output_mtok: 9 },
      { model: 'openai/*', service_tier: 'batch', input_mtok: 8, output_mtok: 8 },
      { model: 'OpenAI/*', input_mtok: 7, output_mtok: 7 },
    ];
    expect(priced(billed, { overrides, model: '' }).usd).toBe('7');
    expect(priced(billed, { model: '' })).toMatchObject({ usd: '0.3', prices: [{ source: 'billed' }] });
    expect(priced(reply({ cost: 5 }), { model: '' }).usd).toBe('1.25');
  });

  it('with no rate for the cache charges it as input', () => {
    const overrides = [{ model: 'm', input_mtok: 1, output_mtok: 1 }];
    const usage = { input_tokens: 1, cache_read_input_tokens: 20, cache_creation_input_tokens: 300 };
    expect(priced(anthropic(usage), { overrides }).usd).toBe('0.000321');
  });

  it('has a worst case at the dearest rate of the tier that the bound reaches', () => {
    const priceList = createPriceList([{ model: 'm', ...rates }]);
    const worst = (input) => decimal(worstCost(priceList({ provider: '', models: ['m'], time }, input), input, 1000));
    expect([worst(1000), worst(300_000)]).toEqual(['0.021', '3.63']);
  });
});
