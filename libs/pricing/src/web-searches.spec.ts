import { costOf } from './cost';
import { decimal } from './money';
import { createPriceList } from './price-list';
import { readUsage } from './read-usage';

/** These replies have no tokens, so all of their cost is for searches. */
function charged(...events) {
  const asked = { provider: '', models: [], time: new Date('2026-12-01T12:00Z') };
  return decimal(costOf(createPriceList([]), readUsage(events), asked).total);
}

describe("OpenAI's Responses", () => {
  const usage = { input_tokens: 0, input_tokens_details: { cached_tokens: 0 }, output_tokens: 0 };
  const call = (type, status = 'completed') => ({ type: 'web_search_call', status, action: { type } });
  const output = [call('search'), call('open_page'), call('find_in_page'), call('search', 'failed'), call('search')];
  const response = { id: 'resp_1', model: 'gpt-5', output, usage };
  const stating = (num_requests) => ({ ...response, tool_usage: { web_search: { num_requests } } });
  const streamOf = (last) => [
    { type: 'response.created', response: { ...stating(0), output: [], usage: null } },
    ...output.flatMap((item) => ['added', 'done'].map((step) => ({ type: `response.output_item.${step}`, item }))),
    { type: 'response.completed', response: last },
  ];

  it.each([
    ['each search, and no page that it opens', response, '0.02'],
    ['a call that names no action', { ...response, output: [{ type: 'web_search_call' }] }, '0.01'],
    ['the billable count, if the reply states it', stating(3), '0.03'],
    ['nothing, if that count is 0', stating(0), '0'],
    ['nothing for other output', { ...response, output: [null, { type: 'message' }] }, '0'],
  ])('charges %s, whole or streamed', (_, reply, usd) =>
    expect([charged(reply), charged(...streamOf(reply))]).toEqual([usd, usd]),
  );

  it('refuses a count that cannot be true', () => expect(() => charged(stating(-1))).toThrow('-1 for web_searches'));
});

describe('Gemini', () => {
  const chunk = (modelVersion, webSearchQueries?) => ({
    modelVersion,
    candidates: [{ groundingMetadata: { webSearchQueries } }],
    usageMetadata: { promptTokenCount: 0 },
  });

  it.each([
    ['gemini-2.5-flash', ['a', 'b'], '0.035'],
    ['gemini-2.5-flash', [], '0'],
    ['gemini-3-flash-preview', ['a', '', 'b', 'a'], '0.028'],
    ['gemini-3-flash-preview', undefined, '0'],
  ])('charges %s for %j, whole or streamed', (model, queries, usd) => {
    expect(charged(chunk(model, queries))).toBe(usd);
    expect(charged(chunk(model, queries?.slice(0, 1)), chunk(model, queries), chunk(model))).toBe(usd);
  });

  it('goes by the model that was asked if the reply names none', () =>
    expect(readUsage([chunk(undefined, ['a', 'b'])], 'gemini-2.5-flash').runs[0].counts.web_searches).toBe(1));

  it('charges image searches as well', () => {
    const candidates = [{ groundingMetadata: { webSearchQueries: ['a'], imageSearchQueries: ['a'] } }];
    expect(charged({ ...chunk('gemini-3.1-flash-image-preview'), candidates })).toBe('0.028');
  });
});
