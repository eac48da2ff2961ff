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
