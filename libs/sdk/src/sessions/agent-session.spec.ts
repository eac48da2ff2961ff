import { startServer } from '@turnyard/testing';

let turnyard;
beforeAll(async () => void ({ turnyard } = await startServer()));

const start = (model, more = {}) => turnyard.startSession({ model, messages: [{ text: 'Go.' }], ...more });

const STREAMS = {
  'claude-sonnet-4-5': [
    { type: 'message_start', message: { content: [], usage: { input_tokens: 500, output_tokens: 1 } } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 7000 } },
  ],
  'gemini-2.5-pro': [
    { candidates: [{ content: { parts: [{ text: 'Hal' }] } }], usageMetadata: { promptTokenCount: 500 } },
    { candidates: [{ finishReason: 'STOP' }], usageMetadata: { promptTokenCount: 500, candidatesTokenCount: 7000 } },
  ],
  'deepseek-chat': [
    { choices: [{ delta: { content: 'Hal' } }] },
    { choices: [{ finish_reason: 'stop' }], usage: { prompt_tokens: 500, completion_tokens: 7000 } },
  ],
  'gpt-5': [
    { type: 'response.created', response: { status: 'in_progress', output: [] } },
    {
      type: 'response.completed',
      response: {
        status: 'completed',
        output: [],
        usage: { input_tokens: 500, input_tokens_details: {}, output_tokens: 7000 },
      },
    },
  ],
};

test.each(Object.entries(STREAMS))(
  'a broken stream of %s stays reserved until its final usage comes',
  async (model, stream) => {
    const session = await start(model);
    const held = async () => (await turnyard.budgets.listReservations({ session: session.id })).usages;
    for (const mayBeBilled of [true, false]) {
      const prompt = await session.render();
      await session.fail(prompt, { partial: stream.slice(0, 1), mayBeBilled });
      expect(await held()).toMatchObject([{ reservation: prompt.reservation }]);
      const { usage } = await session.fail(prompt, { partial: stream });
      expect(usage).toMatchObject({ state: 'USAGE_STATE_BROKEN', tokens: { output: 7000 } });
      expect(await held()).toEqual([]);
    }
  },
);

test('an own tool gives the model text, a message, or any other value as JSON', async () => {
  const data = [
    { id: 7 },
    { id: 7, text: 'Late.' },
    { text: 5 },
    { images: ['a.png'] },
    { images: [{ data: 'abc', id: 1 }] },
    {},
    [1, 2],
    [],
    0,
    false,
    null,
  ];
  const values = ['Plain.', { text: 'Said.' }, undefined, ...data];
  const session = await start('claude-sonnet-4-5', {
    ownTools: [{ name: 'get', description: 'Gets.', run: ({ at }) => values[at] }],
  });
  const content = values.map((_, at) => ({ type: 'tool_use', id: `t${at}`, name: 'get', input: { at } }));
  await session.runCalls(await session.record(await session.render(), { content, stop_reason: 'tool_use' }));
  const { messages } = JSON.parse((await session.render()).body.toString());
  expect(messages.at(-1).content.map(({ content }) => content)).toEqual([
    'Plain.',
    'Said.',
    '',
    ...data.map((each) => JSON.stringify(each)),
  ]);
});

test("an own tool's returned error is a failure, and its maps and images are not lost", async () => {
  const values = [
    new Error('boom'),
    { stock: new Map([['a', new Set([1])]]), cause: new RangeError('low') },
    { images: [{ mediaType: 'image/png', data: Buffer.from('89504e470d0a1a0a', 'hex') }] },
  ];
  const session = await start('claude-sonnet-4-5', {
    ownTools: [{ name: 'get', description: 'Gets.', run: ({ at }) => values[at] }],
  });
  const content = values.map((_, at) => ({ type: 'tool_use', id: `t${at}`, name: 'get', input: { at } }));
  const reply = await session.record(await session.render(), { content, stop_reason: 'tool_use' });
  expect((await session.runCalls(reply)).map(({ isError }) => isError)).toEqual([true, false, false]);
  expect(JSON.parse((await session.render()).body.toString()).messages.at(-1).content).toMatchObject([
    { content: 'Error: boom', is_error: true },
    { content: '{"stock":[["a",[1]]],"cause":"RangeError: low"}' },
    { content: [{ type: 'image' }] },
  ]);
});

test('a reply can be given as its bytes', async () => {
  const session = await start('claude-sonnet-4-5');
  const bytes = Buffer.from(JSON.stringify(STREAMS['claude-sonnet-4-5']));
  expect((await session.fail(await session.render(), { partial: bytes })).usage.tokens.output).toBe(7000);
  expect((await session.record(await session.render(), new Uint8Array(bytes).buffer)).usage.tokens.output).toBe(7000);
});
