import * as fc from 'fast-check';
import { summarize } from '..';
import { bodyOf, call, MODELS, o200k, png, reply, result, run, startSession, user, words } from './session.fixture';

const output = (turn) => `output ${turn}. ${words(150)}`;

/** The ids of the calls and of the results, in order, in any format. */
function idsIn(text) {
  const ids = (pattern) => [...text.matchAll(pattern)].map(([, id]) => id);
  return {
    calls: ids(
      /(?:"tool_use","id"|"function_call","call_id"|"functionCall":\{"id"|\{"id"(?=:"\w+","type":"function")):"(\w+)"/g,
    ),
    results: ids(
      /(?:"tool_use_id"|"tool_call_id"|"function_call_output","call_id"|"functionResponse":\{"id"):"(\w+)"/g,
    ),
  };
}

test('any transcript fits both caps, keeps its opening and newest turn, and renders alike on another replica', async () => {
  const text = fc
    .tuple(
      fc.constantFrom('word ', '"\\\n', '語', '😀', '\0', '7', '<|endoftext|>', '\ud800'),
      fc.nat(300),
      fc.constantFrom(1, 1, 1, 20),
    )
    .map(([unit, count, times]) => unit.repeat(count * times));
  const turn = fc.record({
    args: text,
    results: fc.array(text, { minLength: 1, maxLength: 3 }),
    message: fc.option(text, { freq: 2 }),
    hasImage: fc.constantFrom(false, false, false, true),
    pauseMs: fc.constantFrom(0, 0, 0, 4e6),
  });
  const choices = fc.record({
    provider: fc.constantFrom(...Object.keys(MODELS)),
    capTokens: fc.integer({ min: 1500, max: 12_000 }),
    capBytes: fc.integer({ min: 6000, max: 60_000 }),
    keepResults: fc.nat(12),
    isExact: fc.boolean(),
  });
  let cuts = 0;
  const property = fc.property(
    choices,
    fc.array(turn, { minLength: 5, maxLength: 25 }),
    ({ isExact, ...chosen }, turns) => {
      const session = startSession({ ...chosen, model: MODELS[chosen.provider], counter: { ...o200k, isExact } });
      const opening = session
        .render()
        .segments.filter(({ section }) => !['breakpoint', 'parameters'].includes(section));
      let nowMs = 0;
      turns.forEach(({ args, results, message, hasImage, pauseMs }, index) => {
        const ids = results.map((_, at) => `c${index}_${at}`);
        session.add(reply({ calls: ids.map((id) => call(id, { command: args })) }));
        if (message !== null) session.add(user(message));
        session.add(...results.map((each, at) => result(ids[at], each, { images: hasImage ? [png] : [] })));
        nowMs += pauseMs;
        const elsewhere = index % 4 === 3 && session.renderElsewhere({ nowMs });
        const request = session.render({ nowMs });
        cuts += +(request.rewrite === 'cap');

        expect(request.tokens).toBeLessThanOrEqual(chosen.capTokens);
        expect(request.bytes).toBe(Buffer.byteLength(request.text));
        expect(request.bytes).toBeLessThanOrEqual(chosen.capBytes);
        expect(request.inputTokensAtMost).toBeGreaterThanOrEqual(request.tokens);
        expect(request.segments.filter(({ section }) => section !== 'breakpoint').slice(0, opening.length)).toEqual(
          opening,
        );
        const { calls, results: answered } = idsIn(request.text);
        expect(answered).toEqual(calls);
        expect(calls.slice(-ids.length)).toEqual(ids);
        if (elsewhere) expect([bodyOf(elsewhere), elsewhere.decisions]).toEqual([request.text, request.decisions]);
      });
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 25, endOnFailure: true });
  expect(cuts).toBeGreaterThan(30);
});

test('near the cap it cuts deep once, and the last 10 results stay while they fit', () => {
  const requests = run(startSession({ capTokens: 5000 }), 120, output, {
    rates: { input: 1, cacheRead: 0, cacheWrite: 1 },
  });
  const cuts = requests.flatMap(({ rewrite }, index) => (rewrite ? [index] : []));
  expect(cuts.length).toBeGreaterThan(3);
  for (const [at, index] of cuts.entries()) {
    expect(requests[index].tokens).toBeLessThan(2800);
    expect(requests[index].text).toContain(output(index - 8));
    expect(index - (cuts[at - 1] ?? 0)).toBeGreaterThan(12);
  }
});

test('a result over the cap on its own keeps both its ends, and says what is missing', () => {
  const session = startSession({ capTokens: 2000 });
  session.work(`first line\n${words(50_000)}\nlast line`);
  const { text, tokens } = session.render();
  expect(text).toMatch(
    /first line.*\[\d+ characters left out to fit the prompt\. Ask for a smaller part\.\].*last line/,
  );
  expect(tokens).toBeGreaterThan(1400);
});

test.each([
  ['list', (lines) => lines],
  ['map', (lines) => Object.fromEntries(lines.map((line) => [line, 1]))],
])('a call over the cap keeps the start of a %s of many short items', (_, of) => {
  const session = startSession({ capTokens: 2000 });
  session.work('Written.', { lines: of(Array.from({ length: 700 }, (_, index) => `line ${index}`)), path: 'a.txt' });
  expect(session.render().text).toMatch(/"line 0".*"line 99".*"\[\d+ items masked\]".*a\.txt.*Written\./);
});

test('a result far over the cap is not counted whole', () => {
  let read = 0;
  const counter = { ...o200k, count: (text) => ((read += text.length), o200k.count(text)) };
  const session = startSession({ capTokens: 2000, counter });
  session.work(words(1e6));
  expect(session.render().tokens).toBeLessThanOrEqual(2000);
  expect(read).toBeLessThan(500_000);
});

test('a first message over the cap is refused, not cut', () => {
  expect(() => startSession({ capTokens: 2000, task: words(3000) }).render()).toThrow(
    /first messages cannot be cut.* take 3\d{3} tokens, and the cap is 2000/,
  );
});

test('a reply with reasoning that is over the cap is refused, and named as the cause', () => {
  const session = startSession({ model: 'claude-sonnet-4-5', capTokens: 2000 });
  session.add(reply({ calls: [call('a', { command: words(3000) })], hasReasoning: true }), result('a', 'Written.'));
  expect(() => session.render()).toThrow(
    expect.objectContaining({
      code: 'PROMPT_REFUSED',
      message: expect.stringMatching(/^The newest reply is too large.*reasoning/),
      hint: expect.stringContaining('max_output_tokens'),
    }),
  );
});

test.each([{ capTokens: 4000 }, { capBytes: 20_000 }])('notices before the first reply are cut to fit %j', (cap) => {
  const task = words(1000, 'task');
  const session = startSession({ ...cap, system: words(1500), task });
  session.add({ notice: `New notes: ${words(4000)}` }, { notice: `${words(4000)} the last` });
  const first = session.render().text;
  expect(first).toContain(task);
  expect(first).toMatch(/New notes: line.*characters left out.*line +the last/);
  session.work(output(1));
  const elsewhere = bodyOf(session.renderElsewhere());
  expect(session.render()).toMatchObject({ text: elsewhere, rewrite: undefined });
});

const record = [
  reply({ calls: [call('a', { file_path: 'cart.js' }, 'edit_file'), call('b', { file_path: 'tax.js' }, 'edit_file')] }),
  result('a', 'Edited.'),
  result('b', '{"message":"It matches twice."}', { isError: true }),
  reply({
    calls: [call('c', { command: 'npm test' }, 'exec_in_container'), call('d', { command: 'ls' }, 'exec_in_container')],
  }),
  result('c', '{"message":"The command exited with 1.\\nFAIL"}', { isError: true }),
  result('d', 'cart.js'),
  reply({ calls: [call('e', { text: 'Prices are in cents.' }, 'note'), call('f', { command: 'make' })] }),
  result('e', 'Kept.'),
  result('f', 'all good?'),
  user('Leave the API alone.'),
];

test('the computed summary says only what the record does', () => {
  expect(summarize(record).split('\n')).toEqual([
    'Messages:',
    '- User: Leave the API alone.',
    'Files changed:',
    '- cart.js',
    'Notes:',
    '- note: Prices are in cents.',
    'Commands:',
    '- npm test -> failed: The command exited with 1.',
    '- ls -> exit 0',
    '- make',
    'Other calls:',
    '- edit_file {"file_path":"tax.js"} -> failed: It matches twice.',
  ]);
});

test('history that is cut is replaced by its summary', () => {
  const session = startSession({ capTokens: 4000 });
  session.add(...record);
  const { segments, text } = run(session, 60, output).at(-1);
  expect(text).not.toContain('Edited.');
  expect(segments.find(({ section }) => section === 'summary').text).toMatch(
    /Leave the API alone.*cart\.js.*Prices are in cents/,
  );
});

describe("a summary by the client's model", () => {
  function untilAsked() {
    const session = startSession({ capTokens: 4000, summary: 'model' });
    for (let turn = 1; turn < 100; turn++) {
      session.work(output(turn));
      const request = session.render();
      if (request.asksForSummary) return { session, request, turn };
      expect(request.rewrite).not.toBe('cap');
    }
    throw new Error('It never asked.');
  }

  test('is asked for before the cut, and stands in for the history from then on', () => {
    const { session, request, turn } = untilAsked();
    expect(request.body.messages.at(-1).content.at(-1).text).toContain('Write a short summary');
    session.add(reply({ text: 'The fault is in the tax code.' }));
    const next = session.render();
    expect(next).toMatchObject({ rewrite: 'cap', asksForSummary: false });
    expect(next.text).toContain(output(turn));
    expect(next.text).not.toContain('Write a short summary');
    session.work('more');
    expect(bodyOf(session.renderElsewhere()).split('The fault is in the tax code.')).toHaveLength(2);
  });

  test('is computed after all if the model calls a tool instead', () => {
    const { session } = untilAsked();
    session.work('more');
    expect(session.render().text).toMatch(/The record says.*Commands/);
  });
});
