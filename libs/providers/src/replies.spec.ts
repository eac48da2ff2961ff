import { startScriptedModel } from '@turnyard/scripted-model';
import { parseReply, progressOf, providerOf } from '.';

const nativeOf = (provider, raw) => JSON.parse(parseReply(provider, raw, 1).nativeJson);

test.each([
  ['anthropic', '/v1/messages', '/v1/messages'],
  ['openai-chat', '/v1/chat/completions', '/v1/chat/completions'],
  ['openai-responses', '/v1/responses', '/v1/responses'],
  ['gemini', '/v1beta/models/m:generateContent', '/v1beta/models/m:streamGenerateContent?alt=sse'],
])('a whole %s reply and its stream read the same', async (provider, whole, streamed) => {
  const calls = [
    { name: 'read', arguments: { path: 'é "x"' } },
    { name: 'list', arguments: {} },
  ];
  const model = await startScriptedModel(() => ({ text: 'Let me look at both.', calls }));
  const post = (path, stream) =>
    fetch(model.url + path, { method: 'POST', body: JSON.stringify({ model: 'm', stream }) });
  const reply = await (await post(whole, false)).json();
  const lines = (await (await post(streamed, true)).text()).split('\n');
  await model.close();
  const events = lines.filter((line) => line.startsWith('data: {')).map((line) => JSON.parse(line.slice(6)));
  for (const raw of [reply, events]) {
    const parsed = parseReply(provider, raw, 1);
    expect(parsed).toMatchObject({
      text: 'Let me look at both.',
      stopReason: 'STOP_REASON_TOOL_CALLS',
      hasReasoning: false,
    });
    expect(parsed.calls.map(({ name, argumentsJson }) => ({ name, arguments: JSON.parse(argumentsJson) }))).toEqual(
      calls,
    );
    expect(new Set(parsed.calls.map(({ id }) => id)).size).toBe(2);
  }
});

test.each(['anthropic', 'openai-chat', 'openai-responses', 'gemini'])('what is no %s reply is refused', (provider) => {
  for (const raw of [
    null,
    'text',
    {},
    [],
    [{}],
    { error: { message: 'Overloaded' } },
    { content: 1, choices: [], output: [1], candidates: 1 },
  ])
    expect(() => parseReply(provider, raw, 1)).toThrow(expect.objectContaining({ code: 'INVALID_REPLY' }));
});

describe("Anthropic's stream", () => {
  const start = (index, content_block) => ({ type: 'content_block_start', index, content_block });
  const delta = (index, type, fields) => ({ type: 'content_block_delta', index, delta: { type, ...fields } });
  const events = [
    { type: 'message_start', message: { content: [], stop_reason: null } },
    start(0, { type: 'thinking', thinking: '', signature: '' }),
    delta(0, 'thinking_delta', { thinking: 'Hm' }),
    delta(0, 'thinking_delta', { thinking: 'm.' }),
    delta(0, 'signature_delta', { signature: 'SIGNED' }),
    { type: 'ping' },
    start(1, { type: 'text', text: '\n' }),
    start(2, { type: 'tool_use', id: 't', name: 'write', input: {} }),
    delta(2, 'input_json_delta', { partial_json: '{"content": "half' }),
    { type: 'message_delta', delta: { stop_reason: 'max_tokens' } },
  ];

  test('keeps signed thinking, and gives a call that was cut short as it came, so that it is refused and not run', () => {
    expect(parseReply('anthropic', events, 1)).toMatchObject({
      stopReason: 'STOP_REASON_LENGTH',
      calls: [{ argumentsJson: '{"content": "half' }],
    });
    expect(nativeOf('anthropic', events)).toEqual([
      { type: 'thinking', thinking: 'Hmm.', signature: 'SIGNED' },
      { type: 'tool_use', id: 't', name: 'write', input: {} },
    ]);
  });

  test('drops thinking that broke off before its signature', () => {
    expect(nativeOf('anthropic', events.slice(0, 4))).toEqual([]);
  });
});

test("a compatible server's reasoning is kept, and its calls are told apart without indexes or ids", () => {
  const chunk = (delta) => ({ choices: [{ delta }] });
  const call = (id, text) => chunk({ tool_calls: [{ id, function: { name: id && 'list', arguments: text } }] });
  const detail = (fields) =>
    chunk({ reasoning_content: fields.text, reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const stream = [
    detail({ text: 'Hm' }),
    detail({ text: 'm.', signature: 'SIGNED' }),
    call('a', '{'),
    call(undefined, '}'),
    call('b', ''),
  ];
  expect(nativeOf('openai-chat', stream)).toMatchObject([
    {
      reasoning_content: 'Hmm.',
      reasoning_details: [{ text: 'Hmm.', signature: 'SIGNED' }],
      tool_calls: ['a', 'b'].map((id) => ({ id, function: { name: 'list', arguments: '{}' } })),
    },
  ]);
  const unnamed = { function: { name: 'list', arguments: '{}' } };
  const { calls } = parseReply('openai-chat', { choices: [{ message: { tool_calls: [unnamed, unnamed] } }] }, 7);
  expect(calls.map(({ id }) => id)).toEqual(['local_7_0', 'local_7_1']);
});

test('a response keeps its phase, and loses what the API would refuse to take back', () => {
  const message = { type: 'message', phase: 'commentary', content: [{ type: 'output_text', text: 'Hi.' }] };
  const output = [
    { ...message, content: [{ ...message.content[0], parsed: null }] },
    { type: 'reasoning', id: 'rs' },
  ];
  expect(nativeOf('openai-responses', { status: 'incomplete', output })).toEqual([message]);
});

test("Gemini's signed parts are never joined, and its thoughts are not its text", () => {
  const parts = [
    { text: 'Hm.', thought: true },
    { text: 'It is ' },
    { text: 'done.' },
    { text: '', thoughtSignature: 'SIGNED' },
  ];
  const stream = parts.map((part) => ({ candidates: [{ content: { parts: [part] } }] }));
  expect(parseReply('gemini', stream, 1)).toMatchObject({ text: 'It is done.', hasReasoning: true });
  expect(nativeOf('gemini', stream)).toEqual([parts[0], { text: 'It is done.' }, parts[3]]);
  expect(parseReply('gemini', { promptFeedback: { blockReason: 'SAFETY' } }, 1).stopReason).toBe('STOP_REASON_REFUSED');
});

test("a model's name suggests its format", () => {
  expect(
    ['claude-opus-5', 'gemini-3-pro', 'o3', 'gpt-oss-120b', 'openai/gpt-5', 'deepseek-chat'].map(providerOf),
  ).toEqual(['anthropic', 'gemini', 'openai-responses', 'openai-chat', 'openai-chat', 'openai-chat']);
});

describe('a reply that reports a failure', () => {
  const error = { message: 'Out of order' };
  const failed = { status: 'failed', output: [], error };
  const malformed = { candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL', finishMessage: 'print(' }] };

  test.each([
    ['openai-responses', failed, error.message],
    ['openai-responses', [{ type: 'response.failed', response: failed }], error.message],
    ['openai-responses', [{ type: 'error', ...error }], error.message],
    ['openai-responses', { status: 'queued', output: [] }, 'queued'],
    ['openai-chat', { choices: [{ message: {}, finish_reason: 'error', error }] }, error.message],
    ['openai-chat', { choices: [{ message: {}, finish_reason: 'error' }] }, '"error"'],
    ['openai-chat', [{ choices: [{ finish_reason: 'insufficient_system_resource' }] }], 'insufficient'],
    ['openai-chat', [{ choices: [{ delta: { content: 'Hal' } }] }, { error }], error.message],
    ['anthropic', [{ type: 'message_start' }, { type: 'error', error }], error.message],
    ['anthropic', { content: [], stop_reason: 'schema_enforcement_failed' }, 'schema_enforcement_failed'],
    ['gemini', malformed, 'MALFORMED_FUNCTION_CALL". print('],
    ['gemini', [malformed], 'MALFORMED_FUNCTION_CALL'],
  ])("is refused in %s's own words (%#)", (provider, raw, reason) => {
    expect(() => parseReply(provider, raw, 1)).toThrow(
      expect.objectContaining({ code: 'INVALID_REPLY', message: expect.stringContaining(reason) }),
    );
  });

  test('has its final usage, unless an error cut it off', () => {
    expect(progressOf('gemini', [malformed])).toBe('ended');
    expect(progressOf('anthropic', [{ type: 'message_start' }, { type: 'error', error }])).toBe('begun');
  });
});

test('a stream is whole whatever its server calls a normal end', () => {
  const chat = (...reasons) => reasons.map((finish_reason) => ({ choices: [{ delta: {}, finish_reason }] }));
  const stopOf = (provider, stream) => parseReply(provider, stream, 1).stopReason;
  expect(stopOf('openai-chat', chat(null, 'eos', ''))).toBe('STOP_REASON_FINISHED');
  expect(stopOf('openai-chat', chat('model_length'))).toBe('STOP_REASON_LENGTH');
  expect(stopOf('openai-chat', chat(null, ''))).toBe('STOP_REASON_UNSPECIFIED');
  const stream = [{ type: 'message_start' }, { type: 'message_delta', delta: { stop_reason: 'eos' } }];
  expect(stopOf('anthropic', stream)).toBe('STOP_REASON_FINISHED');
});

test("a chat reply's content can be a list of parts", () => {
  const content = [
    { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
    { type: 'text', text: 'It is' },
  ];
  expect(parseReply('openai-chat', { choices: [{ message: { content } }] }, 1).text).toBe('It is');
  const stream = [content, ' done.'].map((content) => ({ choices: [{ delta: { content } }] }));
  expect(nativeOf('openai-chat', stream)).toEqual([{ role: 'assistant', content: 'It is done.' }]);
});
