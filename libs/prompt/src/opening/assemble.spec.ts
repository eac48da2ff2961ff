import { recall, schemaOf } from '@turnyard/tools';
import * as fc from 'fast-check';
import { assembleOpening, createContext, loadPlan, resolveSettings } from '..';
import { bodyOf, call, MODELS, o200k, reply, result, words } from '../context/session.fixture';

const textOf = (parts) => parts.map(({ text }) => text).join('');
const filesOf = (files) => new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));

function open(keys, { templates = {}, counter = o200k, ...request } = {}) {
  const text =
    typeof keys === 'string' ? keys : JSON.stringify({ name: 'p', model: 'gpt-5', stages: [{ name: 'fix' }], ...keys });
  const { settings, stages } = loadPlan({ file: 'plan.yaml', text, templates });
  return assembleOpening({ settings, stage: stages[0], tools: [schemaOf(recall)], ...request }, counter);
}

const earlier = (turns) =>
  Array.from({ length: turns }, (_, at) => [
    reply({ calls: [call(`c${at}`, { command: `step ${at}` })] }),
    result(`c${at}`, words(40)),
  ]).flat();

test('by default: knowledge, bugs, handoff, reading in order, the task, and last the earlier transcript', () => {
  const { system, message } = open(
    {
      reading: ['b.md', { text: 'Inline.' }, { file: 'a.js', lines: '2-3' }],
      stages: [
        {
          name: 'fix',
          instructions: 'Mend it.',
          milestones: [{ goal: 'One.' }, { goal: 'Two.', command: 'npm test' }],
        },
      ],
    },
    {
      milestone: 1,
      files: filesOf({ 'b.md': '\uFEFFB\r\n', 'a.js': '1\n2\n3\n4\n' }),
      memory: { notes: ['A note.'], bugs: ['A bug.'], handoff: 'Go on.', transcript: [reply({ text: 'Done.' })] },
    },
  );
  expect(textOf(system)).toContain('"is_retryable": false means');
  expect(textOf(message).split('\n\n')).toEqual([
    '# Notes\nA note.',
    '# Open bugs\nA bug.',
    '# Handoff\nGo on.',
    '# Required reading\n<file path="b.md">\nB\n</file>',
    'Inline.',
    '<file path="a.js" lines="2-3">\n2\n3\n</file>',
    '# Stage\nfix\nMend it.',
    '# Milestones\n- Two.\n  Reached when this exits with 0: npm test',
    '# The earlier session, newest turn first\nYou: Done.\n',
  ]);
});

test("a first session's empty memory is a value", () => {
  const { message } = open({ templates: { opening: '{stage}|{knowledge}|{open_bugs}|{handoff}|{transcript}' } });
  expect(textOf(message)).toBe('fix|No notes yet.|No open bugs.|No handoff yet.|No earlier session.');
});

test('a refusal names the file, line and slot of every fault', () => {
  const plan = `name: p
model: gpt-5
slots: { blank: " " }
templates:
  system: >
    One line,
    folded with {knowlege},

    and {open bugs}.
  opening: { file: open.md }
reading:
  - gone.md
  - { file: short.md, lines: 2-9 }
  - empty.md
  - image.png
stages: [{ name: fix }]
`;
  const files = filesOf({ 'short.md': 'a\nb\n', 'empty.md': '\n', 'image.png': '\0' }).set(
    'gone.md',
    'It does not exist.',
  );
  const refuse = () =>
    open(plan, {
      templates: { 'open.md': '{{blank}}\r\n{blank}\r\n{milestone} {constructor}' },
      files,
      slots: { spare: 'x', stage: 'y' },
    });
  let error;
  try {
    refuse();
  } catch (thrown) {
    error = thrown;
  }
  expect(error.code).toBe('PROMPT_REFUSED');
  expect(error.message.split('\n')).toEqual([
    'A value was given for "spare", but no template has that slot.',
    'A value was given for "stage", but Turnyard fills that slot.',
    'open.md:2: {blank} resolves to nothing in stage "fix".',
    'open.md:3: {milestone} resolves to nothing in stage "fix".',
    expect.stringContaining('open.md:3: {constructor} is an unknown slot.'),
    'plan.yaml:7: {knowlege} is an unknown slot. Did you mean {knowledge}? For the text itself, write {{knowlege}}.',
    expect.stringContaining('plan.yaml:9: {open bugs} is an unknown slot. Did you mean {open_bugs}?'),
    'plan.yaml:12: {reading} needs gone.md, which cannot be read. It does not exist.',
    'plan.yaml:13: {reading} needs short.md, lines 2-9, but it has 2 lines.',
    'plan.yaml:14: {reading} needs empty.md, which is empty.',
    'plan.yaml:15: {reading} needs image.png, which is not UTF-8 text.',
  ]);
});

test('any template reaches any provider with its JSON and escapes as text, and its values as typed', async () => {
  const hazards = [
    '{a}',
    '{{b}}',
    '{knowledge}',
    '$&',
    '$1',
    '<|endoftext|>',
    '"',
    '\\',
    '\n',
    '\r\n',
    '\0',
    '😀',
    '{',
    '}',
  ];
  const value = fc
    .array(fc.oneof(fc.constantFrom(...hazards), fc.string({ unit: 'grapheme' })))
    .map((parts) => `v${parts.join('')}`);
  const part = fc.oneof(
    fc.constantFrom('a', 'b').map((slot) => ({ written: `{${slot}}`, slot })),
    fc.constantFrom('a', 'unknown', 'reading').map((name) => ({ written: `{{${name}}}`, text: `{${name}}` })),
    fc
      .dictionary(fc.stringMatching(/^\w*$/), fc.oneof(fc.nat(), fc.constant({}), fc.constant({ a: { b: [] } })))
      .map((json) => ({ written: JSON.stringify(json) })),
    fc.constantFrom('$&', 'f() { x; }', '{1}', '{ a }', '{}', '<|im_start|>').map((written) => ({ written })),
  );
  const property = fc.property(
    fc.array(part),
    fc.record({ a: value, b: value }),
    fc.constantFrom(...Object.values(MODELS)),
    (parts, slots, model) => {
      const all = [...parts, { written: '{a}', slot: 'a' }, { written: '{b}', slot: 'b' }];
      const template = all.map(({ written }) => written).join(' ');
      const expected = all.map(({ written, text, slot }) => (slot ? slots[slot] : (text ?? written))).join(' ');
      const opening = open({ model, templates: { system: { file: 't' } } }, { templates: { t: template }, slots });
      const body = JSON.parse(bodyOf(createContext(opening, o200k).render({ nowMs: 0 })));
      expect(
        body.system?.[0].text ?? body.instructions ?? body.systemInstruction?.parts[0].text ?? body.messages[0].content,
      ).toBe(expected);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('with any memory the opening takes at most half of both caps, is cut from the end, and says so', async () => {
  const items = (label) =>
    fc
      .array(fc.nat(120), { maxLength: 40, size: 'max' })
      .map((sizes) => sizes.map((size, at) => `${label}${at}:${words(size, '"語"')}`));
  const input = fc.record({
    tokens: fc.integer({ min: 1600, max: 20_000 }),
    bytes: fc.integer({ min: 5000, max: 80_000 }),
    model: fc.constantFrom(...Object.values(MODELS)),
    isExact: fc.boolean(),
    notes: items('note'),
    bugs: items('bug'),
    handoff: items('hand'),
    turns: fc.nat(30),
  });
  const property = fc.property(input, ({ tokens, bytes, model, isExact, notes, bugs, handoff, turns }) => {
    const counter = { ...o200k, isExact };
    const keys = { model, cap: { tokens, bytes }, reading: [{ text: words(100, 'read') }] };
    const memory = { notes, bugs, handoff: handoff.join('\n'), transcript: earlier(turns) };
    const opening = open(keys, { memory, counter });
    const request = createContext(opening, counter).render({ nowMs: 0 });
    expect(request.tokens).toBeLessThanOrEqual(tokens / 2);
    expect(request.bytes).toBeLessThanOrEqual(bytes / 2);

    const section = ({ message }, name) => textOf(message.filter((part) => part.section === name));
    expect(section(opening, 'reading')).toBe(words(100, 'read'));
    const shown = section(opening, 'knowledge');
    expect(shown.startsWith(notes.slice(0, opening.notesShown).join('\n'))).toBe(true);
    expect(shown.includes('left out for space')).toBe(opening.notesShown < notes.length);
    // Notes cost the bugs nothing but the words that say they were left out.
    const withoutNotes = open(keys, { memory: { ...memory, notes: [], moreNotes: notes.length }, counter });
    expect(section(opening, 'bugs')).toBe(section(withoutNotes, 'bugs'));
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('the earlier transcript gives way first, from its oldest turn', () => {
  const memory = { notes: ['A note.'], bugs: [], handoff: 'Go on.', transcript: earlier(100) };
  const text = textOf(open({ cap: { tokens: 2000 } }, { memory }).message);
  expect(text).toMatch(/A note\.[^]*Go on\.[^]*step 99[^]*step 98[^]*\[\d+ older turns left out for space\.\]$/);
});

test('required reading that does not fit is refused, never cut', () => {
  const reading = [{ text: words(900) }];
  expect(() => open({ cap: { tokens: 2000 }, reading })).toThrow(
    /plan.yaml:1: .*\{reading\} .* take 1\d{3} tokens, but the opening gets at most 1000/,
  );
  expect(() => open({ cap: { bytes: 8000 }, reading })).toThrow('at most 4000, half the cap');
});

test("without a plan, the client's system prompt is no template, and only memory that exists follows it", () => {
  const request = { settings: resolveSettings({ model: 'gpt-5' }), tools: [], system: 'Say {hello}.' };
  const opened = (memory) => assembleOpening({ ...request, memory }, o200k);
  expect(textOf(opened().system)).toBe('Say {hello}.');
  expect(opened({ notes: ['A note.'], bugs: [] }).message).toEqual([]);
  expect(textOf(opened({ notes: ['A note.'], bugs: [] }).system)).toBe('Say {hello}.\n\n# Notes\nA note.');
});
