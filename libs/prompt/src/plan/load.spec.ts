import { limits } from '@turnyard/limits';
import { loadPlan } from '..';

const HEAD = 'name: shop\nmodel: gpt-5\n';
const STAGES = 'stages:\n  - name: fix\n';
const load = (text, templates = {}) => loadPlan({ file: 'plan.yaml', text, templates });

function faultsOf(text) {
  try {
    load(text);
  } catch (error) {
    expect(error.code).toBe('INVALID_PLAN');
    return error.message.split('\n');
  }
  return [];
}

test("a stage takes the plan's reading first, and its own slots and templates over the plan's", () => {
  const plan = load(`${HEAD}budgets: { plan: { usd: 2.5 } }
slots: { release: 1.10, id: 007, who: plan }
reading: [README.md]
templates: { system: Plan., opening: Plan. }
stages:
  - name: fix
    slots: { who: stage }
    templates: { opening: Stage. }
    reading: [{ file: a.js, lines: 3-9 }, { file: b.js, lines: 4 }, { text: Hello }]
`);
  expect(plan).toMatchObject({
    settings: { provider: 'openai-responses', capTokens: 100_000, keepResults: 10 },
    budgets: { plan: { usd: '2.5', per: 'month' } },
  });
  expect(plan.tools).toHaveLength(6);
  expect(plan.stages[0]).toMatchObject({
    slots: { release: '1.10', id: '007', who: 'stage' },
    templates: { system: ['Plan.'], opening: ['Stage.'] },
    reading: [{ file: 'README.md' }, { lines: [3, 9] }, { lines: [4, 4] }, { text: 'Hello' }],
  });
});

test('JSON with tabs, and a file with a byte order mark and CRLF, load like clean YAML', () => {
  const yaml = `${HEAD}${STAGES}    instructions: |\n      One.\n      Two.\n`;
  const json = JSON.stringify(
    { name: 'shop', model: 'gpt-5', stages: [{ name: 'fix', instructions: 'One.\nTwo.\n' }] },
    null,
    '\t',
  );
  expect(load(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`)).toEqual(load(yaml));
  expect(load(json).stages[0].instructions).toBe(load(yaml).stages[0].instructions);
});

test('every fault is reported at once, with its line and a suggestion', () => {
  expect(
    faultsOf(`name: shop
modle: gpt-5
tools: [edit_file, grep]
cap: { tokens: lots }
templates: { opening: { file: gone.md } }
parameters: { messages: [] }
slots: { reading: mine }
stages:
  - name: fix
    milestons: []
    reading:
      - { file: a.js, line: 3 }
      - { file: a.js, lines: 9-3 }
  - name: fix
`),
  ).toEqual([
    'plan.yaml:1: model is missing.',
    'plan.yaml:2: The plan has an unknown key "modle". Did you mean "model"?',
    expect.stringMatching(/^plan.yaml:3: tools\[1\] cannot be "grep" \(did you mean "grep_search"\?\)/),
    'plan.yaml:4: cap.tokens must be a number, not "lots".',
    'plan.yaml:5: The template gone.md was not sent with the plan.',
    expect.stringMatching(/^plan.yaml:6: The parameter "messages" cannot be set/),
    'plan.yaml:7: slots.reading is a built-in slot.',
    'plan.yaml:10: stages[0] has an unknown key "milestons". Did you mean "milestones"?',
    'plan.yaml:12: stages[0].reading[0] has an unknown key "line". Did you mean "lines"?',
    'plan.yaml:13: The lines 9-3 end before they start.',
    'plan.yaml:14: An earlier stage is also named "fix".',
  ]);
});

const bomb = [...'abcdefgh'].map(
  (name, at, all) => `  ${name}: &${name} [${Array(9).fill(at ? `*${all[at - 1]}` : 'x')}]`,
);

test.each([
  ['', 'plan.yaml:1: The plan must be a map of keys, not empty.'],
  [`${HEAD}model: other\n${STAGES}`, 'plan.yaml:3: "model" is given twice.'],
  [`${HEAD}stages: [\n`, 'not valid YAML'],
  [`${HEAD}workspace:\u00a0here\n${STAGES}`, 'has a no-break space'],
  [`${HEAD}stages: []`, 'plan.yaml:3: stages must not be empty.'],
  [`${HEAD}${STAGES}parameters: *nowhere`, 'Unresolved alias'],
  [`${HEAD}${STAGES}parameters: &loop { a: *loop }`, 'not valid YAML'],
  [`${HEAD}${STAGES}parameters:\n${bomb.join('\n')}`, 'Excessive alias count'],
  [`${HEAD}${STAGES}parameters: ${'['.repeat(20_000)}`, 'not valid YAML'],
  [`${HEAD}shared: &shared { name: fix }\nstages: [*shared]`, 'unknown key "shared"'],
  [`${HEAD}${STAGES}budgets: { session: {} }`, 'budgets.session needs "tokens" or "usd".'],
  [`${HEAD}${STAGES}version: 2`, 'version cannot be 2'],
])('a wrong plan is refused with its cause (%#)', (text, fault) => {
  expect(faultsOf(text)[0]).toContain(fault);
});

test('a plan loads at its limits, and not past them', () => {
  const text = `${HEAD}${STAGES}templates: { opening: { file: t } }`;
  const sized = (bytes) => load(text, { t: 'x'.repeat(bytes - text.length) });
  expect(sized(limits.planBytes).name).toBe('shop');
  expect(() => sized(limits.planBytes + 1)).toThrow('The limit on the size of a plan');
  const staged = (count) =>
    `${HEAD}stages:\n${Array.from({ length: count }, (_, at) => `  - name: s${at}\n`).join('')}`;
  expect(faultsOf(staged(limits.planStages))).toEqual([]);
  expect(faultsOf(staged(limits.planStages + 1))).toEqual(['plan.yaml:3: stages is past its limit of 100.']);
  expect(faultsOf(`${HEAD}${STAGES}cap: { bytes: ${limits.capBytes} }`)).toEqual([]);
  expect(faultsOf(`${HEAD}${STAGES}cap: { bytes: ${limits.capBytes + 1} }`)).toHaveLength(1);
});
