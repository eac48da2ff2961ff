import { fieldsOf, type Json } from './usage-block';

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Opening a page and finding in it are free. */
function isSearch(item: unknown): boolean {
  const { type, status, action } = fieldsOf(item);
  return type === 'web_search_call' && status !== 'failed' && (fieldsOf(action)['type'] ?? 'search') === 'search';
}

/** The searches that OpenAI bills. Only the response that has the usage is read, since it repeats a stream's items. */
export function responsesSearches(events: unknown[]): number {
  const responseIn = (event: unknown): Json => fieldsOf(fieldsOf(event)['response'] ?? event);
  const { tool_usage, output } = responseIn(events.findLast((event) => responseIn(event)['usage']));
  const stated = fieldsOf(fieldsOf(tool_usage)['web_search'])['num_requests'];
  return typeof stated === 'number' ? stated : listIn(output).filter(isSearch).length;
}

/** Google bills each distinct query that is not empty, but before Gemini 3 each prompt that has any. */
export function geminiSearches(events: unknown[], model: string): number {
  const queries = new Set<string>();
  for (const event of events) {
    for (const candidate of listIn(fieldsOf(event)['candidates'])) {
      const grounding = fieldsOf(candidate)['groundingMetadata'];
      if (!grounding) continue;
      for (const kind of ['webSearchQueries', 'imageSearchQueries']) {
        for (const query of listIn(fieldsOf(grounding)[kind]))
          if (query && typeof query === 'string') queries.add(`${kind} ${query}`);
      }
    }
  }
  return queries.size > 1 && /gemini-(live-)?[12]\./.test(model) ? 1 : queries.size;
}
