import { limits } from '@turnyard/limits';
import { parseReply, readableRequest } from '@turnyard/providers';
import ts from 'typescript';
import { call, MODELS, png, reply, result, startSession, user } from './session.fixture';

const SIGNED = {
  anthropic: {
    content: [
      { type: 'thinking', thinking: '', signature: 'SIGNED' },
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'tool_use', id: 's', name: 'shell', input: { command: 'ls' }, caller: { type: 'direct' } },
    ],
  },
  'openai-chat': {
    choices: [{ message: { tool_calls: [{ id: 's', function: { name: 'shell', arguments: '{}' } }] } }],
  },
  'openai-responses': {
    output: [
      { type: 'reasoning', id: 'rs', summary: [], encrypted_content: 'SIGNED' },
      { type: 'function_call', id: 'fc', call_id: 's', name: 'shell', arguments: '{}' },
    ],
  },
  gemini: {
    candidates: [
      { content: { parts: [{ functionCall: { id: 's', name: 'shell', args: {} }, thoughtSignature: 'SIGNED' }] } },
    ],
  },
};

const PARAMETERS = {
  anthropic: {
    thinking: { type: 'enabled', budget_tokens: 10_000 },
    tool_choice: { type: 'auto' },
    tools: [{ type: 'web_search_20250305', name: 'web_search' }],
  },
  'openai-chat': { stream: true, response_format: { type: 'json_schema', json_schema: { name: 'a', schema: {} } } },
  'openai-responses': { reasoning: { effort: 'low' }, max_output_tokens: 500 },
  gemini: { generationConfig: { thinkingConfig: { thinkingBudget: 100 } } },
};

function fullSession(provider, model = MODELS[provider]) {
  const session = startSession({ provider, model, parameters: PARAMETERS[provider], task: '', cache: '1h' });
  session.add(user('What is this?', [png]), reply({ text: 'Looking.', calls: [call('a', {}), call('b', {})] }));
  session.add(
    result('a', 'a picture', { images: [png] }),
    result('b', 'it broke', { isError: true }),
    user('And now?'),
  );
  session.add({ reply: parseReply(provider, SIGNED[provider], 2) }, result('s', ''), { notice: 'Wrap up.' });
  return session;
}

const TYPES = {
  anthropic: "import('@anthropic-ai/sdk/resources/messages').MessageCreateParams",
  'openai-chat': "import('openai/resources/chat/completions').ChatCompletionCreateParams",
  'openai-responses': "import('openai/resources/responses/responses').ResponseCreateParams",
  gemini:
    '{ systemInstruction: G.Content; contents: G.Content[]; tools: G.Tool[]; generationConfig: G.GenerationConfig }',
};

test("every request has the type that its provider's SDK gives it", () => {
  const requests = [
    ...Object.keys(MODELS).map((provider) => [provider]),
    ['openai-chat', 'gpt-5.6'],
    ['openai-responses', 'gpt-5.6'],
  ];
  const source = [
    "import type * as G from '@google/genai';",
    ...requests.map(
      ([provider, model]) => `(${fullSession(provider, model).render().text}) satisfies ${TYPES[provider]};`,
    ),
    // It shows that the types were found.
    `({ model: 'm', messages: [], max_tokens: 1, wrong: 1 }) satisfies ${TYPES.anthropic};`,
  ].join('\n');
  const file = `${process.cwd()}/requests.ts`;
  const options = {
    strict: true,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    noLib: false,
    lib: ['lib.es2022.d.ts'],
    types: [],
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === file ? source : readFile(name));
  const program = ts.createProgram([file], options, host);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([
    expect.stringContaining("'wrong'"),
  ]);
});

test.each([
  ['anthropic', SIGNED.anthropic.content],
  ['openai-responses', SIGNED['openai-responses'].output],
  ['gemini', SIGNED.gemini.candidates[0].content.parts],
])('%s gets its reasoning back as it came', (provider, native) => {
  const { body } = fullSession(provider).render();
  const sent = body.input ?? (body.messages ?? body.contents).flatMap((each) => each.content ?? each.parts);
  expect(sent).toEqual(expect.arrayContaining(native));
});

test('parameters pass through, and the output limit is the one in the request', () => {
  const render = (provider, request) => fullSession(provider).render(request);
  expect(render('anthropic')).toMatchObject({
    maxOutputTokens: 18_192,
    body: { max_tokens: 18_192, tool_choice: { type: 'auto' }, tools: [{ name: 'shell' }, { name: 'web_search' }] },
  });
  expect(render('openai-chat').body).toMatchObject({ max_tokens: 8192, stream_options: { include_usage: true } });
  expect(render('openai-responses').maxOutputTokens).toBe(500);
  expect(render('openai-responses', { parameters: { max_output_tokens: 9 } })).toMatchObject({
    maxOutputTokens: 9,
    body: { reasoning: { effort: 'low' } },
  });
  expect(render('gemini').body.generationConfig).toEqual({
    maxOutputTokens: 8192,
    thinkingConfig: { thinkingBudget: 100 },
  });
});

test.each([
  { messages: [] },
  { model: 'other' },
  { n: 2 },
  { max_tokens: 'many' },
  { max_completion_tokens: 9, max_tokens: 'many' },
  { tools: [] },
])('a turn cannot have the parameters %j', (parameters) => {
  expect(() => fullSession('openai-chat').render({ parameters })).toThrow(
    expect.objectContaining({ code: 'INVALID_ARGUMENT' }),
  );
});

test("an image that a result cannot hold comes after all the turn's results", () => {
  const roles = fullSession('openai-chat')
    .render()
    .body.messages.map(({ role }) => role);
  expect(roles.slice(2, 7)).toEqual(['assistant', 'tool', 'tool', 'user', 'user']);
  expect(
    fullSession('gemini')
      .render()
      .body.contents[2].parts.map(({ functionResponse }) => functionResponse.response),
  ).toEqual([{ output: 'a picture' }, { error: 'it broke' }]);
});

test('only the OpenAI models that take breakpoints get them', () => {
  const marks = (model) =>
    fullSession('openai-responses', model).render().text.split('prompt_cache_breakpoint').length - 1;
  expect([marks('gpt-5.5'), marks('gpt-5.6-mini')]).toEqual([0, 1]);
});

test.each(Object.keys(MODELS))('a bare session renders for %s, and any request reads as text', (provider) => {
  expect(startSession({ provider, model: MODELS[provider], tools: [], system: '' }).render().body).not.toHaveProperty(
    'tools',
  );
  const readable = readableRequest(fullSession(provider).render().text);
  expect(readable).toMatch(
    /Be brief\.\n[^]*\[image\]\nWhat is this\?[^]*\[call\] shell \{\}[^]*\nit broke\n[^]*\nWrap up\./,
  );
  expect(readable).not.toContain(png.data.toString('base64'));
});

test('no parameter gets more output than is reserved', () => {
  const limitOf = (provider, parameters) => fullSession(provider).render({ parameters }).maxOutputTokens;
  expect(limitOf('openai-chat', { max_tokens: 8000, max_completion_tokens: 10 })).toBe(8000);
  expect(limitOf('openai-chat', { max_tokens: 10, max_completion_tokens: 8000 })).toBe(8000);
  for (const generationConfig of [{ candidate_count: 8 }, { candidateCount: 8 }])
    expect(() => limitOf('gemini', { n: 1, generationConfig })).toThrow('one reply');
  expect(limitOf('anthropic', { max_tokens: limits.requestTokens })).toBe(limits.requestTokens);
  expect(() => limitOf('anthropic', { max_tokens: limits.requestTokens + 1 })).toThrow('The output limit must be');
});

test("a turn's generationConfig is laid over its session's", () => {
  const parameters = { generationConfig: { maxOutputTokens: 100, topK: 3 } };
  const configOf = (generationConfig) =>
    startSession({ model: MODELS.gemini, parameters }).render({ parameters: { generationConfig } }).body
      .generationConfig;
  expect(configOf({ temperature: 0 })).toEqual({ maxOutputTokens: 100, topK: 3, temperature: 0 });
  expect(configOf({ max_output_tokens: 9 })).toEqual({ maxOutputTokens: 9, topK: 3 });
});

test("a tool's schema that names no type is an object's", () => {
  const tools = [{ name: 'find', description: 'Finds.', inputSchema: { properties: {} } }];
  expect(startSession({ tools }).render().body.tools[0].input_schema).toEqual({ type: 'object', properties: {} });
});
