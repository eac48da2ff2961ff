import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { cli, scratch } from '@turnyard/testing';
import Ajv from 'ajv';
import { parse } from 'yaml';

const EXAMPLE = 'examples/plans/changelog/plan.yaml';

async function doctor(files, ...args) {
  const { code, stdout } = await cli(['doctor', join(scratch(files), 'plan.yaml'), '--json', ...args]);
  return { code, ...JSON.parse(stdout) };
}

test("shows each section's tokens against the cap, for every stage", async () => {
  const { code, stdout } = await cli(['doctor', EXAMPLE]);
  expect(stdout).toMatch(
    /Tokens are estimated[^]*Stage draft[^]*\nreading +\d+ +0\.\d%[^]*Stage tighten[^]*No faults\./,
  );
  expect(code).toBe(0);
});

test('the published schema takes the example, and no unknown key', () => {
  const passes = new Ajv({ validateFormats: false, allowUnionTypes: true }).compile(
    JSON.parse(readFileSync('docs/plan.schema.json', 'utf8')),
  );
  const plan = parse(readFileSync(EXAMPLE, 'utf8'));
  expect([passes(plan), passes({ ...plan, stage: [] })]).toEqual([true, false]);
});

test('reports the faults of every kind and stage at once', async () => {
  const plan = `name: shop
model: gpt-5
cap: { tokens: 3000 }
tool: []
reading: [gone.md, ../outside.md]
stages:
  - name: one
  - name: two
    templates: { opening: { file: two.md } }
  - name: three
    reading: [long.md]
`;
  const { code, faults, stages } = await doctor({
    'plan.yaml': plan,
    'two.md': 'Fix\n{ticket}',
    'long.md': 'word '.repeat(2000),
  });
  expect(faults.map(({ file, line, message }) => `${file}:${line} ${message}`)).toEqual([
    expect.stringMatching(/^plan.yaml:4 .*Did you mean "tools"/),
    expect.stringMatching(/^plan.yaml:5 .*gone.md.*does not exist/),
    expect.stringMatching(/^plan.yaml:5 .*outside the workspace/),
    expect.stringMatching(/^plan.yaml:\d+ .*stage "three" take \d+ tokens/),
    expect.stringMatching(/^two.md:2 \{ticket\} is an unknown slot/),
  ]);
  expect(stages[2].sections.find(({ section }) => section === 'reading').tokens).toBeGreaterThan(2000);
  expect(code).toBe(1);
});

test('finds reading that the workspace would not get, and a budget that no turn fits in', async () => {
  const { faults } = await doctor({
    'plan.yaml':
      'name: a\nmodel: gpt-5\nbudgets: { session: { tokens: 5000 } }\nstages: [{ name: one, reading: [a/é.md] }]',
    'a/.turnyardignore': 'é.*',
    'a/é.md': 'Kept out.',
  });
  expect(faults.map(({ message }) => message)).toEqual([
    expect.stringContaining('.turnyardignore keeps it out'),
    expect.stringMatching(/reserves \d+ tokens, but budgets.session has 5000/),
  ]);
});

test('finds reading that an import withholds as a secret, and only that', async () => {
  const reading = ['.env', 'id_rsa', 'app/.env', 'app/tracked.env', 'let-in.env', '.env.example'];
  const root = scratch({
    'plan.yaml': `name: a\nmodel: gpt-5\nreading: [${reading}]\nstages: [{ name: one }]`,
    'tree/.turnyardignore': '!let-in.env',
    ...Object.fromEntries(reading.map((path) => [`tree/${path}`, 'A=1'])),
  });
  // Only the inner repository is imported.
  execFileSync('sh', ['-ec', 'git init -q; git add tree/.env; cd tree/app; git init -q; git add tracked.env'], {
    cwd: root,
  });
  const { stdout } = await cli(['doctor', join(root, 'plan.yaml'), '--from', join(root, 'tree'), '--json']);
  expect(JSON.parse(stdout).faults.map(({ message }) => message)).toEqual([
    expect.stringMatching(/[ "]\.env.*withheld .* untracked \.env file/),
    expect.stringMatching(/id_rsa.*withheld .* private SSH key/),
    expect.stringMatching(/app\/\.env.*withheld .* untracked \.env file/),
  ]);
});

test('reads a plan and its reading in UTF-16', async () => {
  const plan = 'name: a\r\nmodel: gpt-5\r\nreading: [é.md]\r\nstages: [{ name: one }]';
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const plain = await doctor({ 'plan.yaml': plan, 'é.md': 'Café' });
  expect(plain.code).toBe(0);
  expect(await doctor({ 'plan.yaml': utf16(plan), 'é.md': utf16('Café').swap16() })).toEqual(plain);
});

test("takes a client's slot values, and the workspace from another directory", async () => {
  const plan =
    'name: a\nmodel: gpt-5\nreading: [/home/workspace/a.md]\nstages: [{ name: one }, { name: two, templates: { opening: "{ticket}" } }]';
  expect(await doctor({ 'plan.yaml': plan }, '--slot', 'ticket=a=b', '--from', scratch({ 'a.md': 'A' }))).toMatchObject(
    { code: 0, faults: [] },
  );
});

test('a plan that fits only while it has no memory does not pass', async () => {
  const sized = (tokens) => ({
    'plan.yaml': `name: a\nmodel: gpt-5\ncap: { tokens: ${tokens} }\nstages: [{ name: one }]`,
  });
  const { tokens } = (await doctor(sized(9000))).stages[0];
  expect((await doctor(sized(2 * tokens + 2))).faults).toEqual([
    expect.objectContaining({ message: expect.stringContaining('half the cap') }),
  ]);
});

test('a line is taken from a file at the limit of reading, and not from one past it', async () => {
  const plan =
    'name: a\nmodel: gpt-5\nstages: [{ name: one, reading: [{ file: at, lines: 1 }, { file: past, lines: 1 }] }]';
  const from = scratch();
  for (const [over, name] of ['at', 'past'].entries())
    writeFileSync(join(from, name), 'First.\n'.padEnd(limits.readingFileBytes + over, 'x'));
  expect((await doctor({ 'plan.yaml': plan }, '--from', from)).faults).toMatchObject([
    { message: expect.stringMatching(/needs past.*past the limit/) },
  ]);
});

test.each([
  [2000, [{ message: expect.stringContaining('must be under max_tokens') }]],
  [1999, []],
])("holds a thinking budget of %d against Anthropic's output limit", async (budget, faults) => {
  const plan = `name: shop
model: claude-sonnet-4-5
parameters: { max_tokens: 2000, thinking: { type: enabled, budget_tokens: ${budget} } }
stages: [{ name: one, instructions: Go. }]
`;
  expect(await doctor({ 'plan.yaml': plan })).toMatchObject({ code: faults.length, faults });
});
