import { layout, nativeOf, piece, type Format, type Piece, type Role } from '../format';
import { dataUrl } from '../json';
import { isOpenAiModel, takesOpenAiBreakpoints } from '../models';
import { parse } from './reply';

export const OPENAI_BREAKPOINT = ',"prompt_cache_breakpoint":{"mode":"explicit"}';

/** Plain text unless a breakpoint needs a list of parts, which some compatible servers do not take. */
function textMessage(role: Role, fields: object, text: string, model: string): Piece {
  return takesOpenAiBreakpoints(model)
    ? piece(role, [{ ...fields, content: [{ type: 'text', text }] }], '}]}')
    : piece(role, [{ ...fields, content: text }]);
}

export const openAiChat: Format = {
  reserved: ['model', 'messages'],
  limitOutput(given, tokens, model) {
    // Given both names, a server may obey either, so the larger applies. One that is no number is left to be refused.
    const named = [given.max_completion_tokens, given.max_tokens].filter((each) => each != null);
    const own = named.find((each) => typeof each !== 'number') ?? named.toSorted((a, b) => Number(b) - Number(a))[0];
    // OpenAI's reasoning models refuse the old name, and many compatible servers know only that one.
    const name = isOpenAiModel(model) ? 'max_completion_tokens' : 'max_tokens';
    // Without this option a stream reports no usage.
    const usage = given.stream ? { stream_options: { include_usage: true, ...(given.stream_options as object) } } : {};
    return { parameters: { ...given, ...usage, ...(own == null && { [name]: tokens }) }, tokens: own ?? tokens };
  },
  head: (model) => ({ model }),
  tools: (tools) =>
    tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      function: { name, description, parameters: inputSchema },
    })),
  between: layout({ list: 'messages' }),
  system: (text, model) => textMessage('system', { role: 'system' }, text, model),
  user({ text, images }, model) {
    if (images.length === 0) return textMessage('user', { role: 'user' }, text, model);
    const content = [
      ...images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } })),
      ...(text ? [{ type: 'text', text }] : []),
    ];
    return piece('user', [{ role: 'user', content }], takesOpenAiBreakpoints(model) ? '}]}' : '');
  },
  reply(reply, withoutReasoning) {
    const { text, calls } = reply;
    if (!text && calls.length === 0) return undefined;
    const native = withoutReasoning ? undefined : nativeOf(reply);
    const toolCalls = calls.map(({ id, name, argumentsJson }) => ({
      id,
      type: 'function',
      function: { name, arguments: argumentsJson },
    }));
    return piece(
      'assistant',
      native ?? [{ role: 'assistant', content: text || null, tool_calls: calls.length > 0 ? toolCalls : undefined }],
    );
  },
  result: ({ callId, text }, model) => textMessage('results', { role: 'tool', tool_call_id: callId }, text, model),
  hasImagesInResults: false,
  breakpoint: () => OPENAI_BREAKPOINT,
  parse,
};
