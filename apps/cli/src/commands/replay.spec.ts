import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { cli, scratch } from '@turnyard/testing';

const output = (turn) => `output ${turn}. ${'line '.repeat(500)}`;
const opening = [
  { role: 'system', content: 'Use the shell.' },
  { role: 'user', content: [{ type: 'text', text: 'Fix it.' }] },
];
const runOf = (turnOf) => [...opening, ...Array.from({ length: 50 }, (_, index) => turnOf(index + 1)).flat()];
const withCalls = runOf((turn) => [
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: `c${turn}`, function: { name: 'bash', arguments: '{"command":"ls"}' } }],
  },
  { role: 'tool', tool_call_id: `c${turn}`, content: output(turn) },
]);
const withTextActions = runOf((turn) => [
  { role: 'assistant', content: '```bash\nls\n```' },
  { role: 'user', content: output(turn) },
]);

test('prints what each policy would have cost, and writes every request', async () => {
  const cwd = scratch({
    'calls.json': JSON.stringify({ messages: [...withCalls, { role: 'exit', content: '' }] }),
    'text.json': `\uFEFF${JSON.stringify(withTextActions, null, 1).replaceAll('\n', '\r\n')}`,
  });
  const args = ['--provider', 'openai-chat', '--model', 'claude-sonnet-4-5', '--keep', '3', '--max-tokens', '9000'];
  const { stdout } = await cli(['replay', 'calls.json', 'text.json', ...args, '--out', 'out', '--json'], { cwd });
  const { turns, policies } = JSON.parse(stdout);
  const [everything, everyTurn, dropping, ours] = policies;
  expect([turns, everything.ratio, ours.policy]).toEqual([100, 1, 'turnyard']);
  expect(Number(everything.costUsd)).toBeCloseTo(
    (3 * everything.uncached + 0.3 * everything.read + 3.75 * everything.written) / 1e6,
    3,
  );
  expect(ours.ratio).toBeLessThan(Math.min(1, everyTurn.ratio, dropping.ratio));

  for (const name of ['calls.json', 'text.json']) {
    expect(readdirSync(join(cwd, 'out', name))).toHaveLength(50);
    const request = (turn) => JSON.parse(readFileSync(join(cwd, 'out', name, `${turn}.json`), 'utf8'));
    expect(request(1).messages.map(({ content }) => content)).toEqual(['Use the shell.', 'Fix it.']);
    expect(request(50).messages.at(-1).content).toBe(output(49));
    expect(request(50).messages[3].content).toContain('masked');
  }
});

test.each([
  ['{"messages": [', 'run.json is not JSON'],
  ['{"messages": [{"role": "assistant", "content": 3}]}', 'at messages[0].content'],
  [JSON.stringify(withCalls.toSpliced(3, 1)), 'run.json: No result has come for bash (c1).'],
])('a recording that cannot be replayed is refused with its cause (%#)', async (text, cause) => {
  const { code, stderr } = await cli(['replay', 'run.json', '--model', 'gpt-5'], {
    cwd: scratch({ 'run.json': text }),
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test('a recording is read up to its limit, and not past it', async () => {
  const cwd = scratch({ 'run.json': '' });
  for (const [over, cause] of ['is not UTF-8 text', 'is past the limit'].entries()) {
    truncateSync(join(cwd, 'run.json'), limits.recordedRunBytes + over);
    expect((await cli(['replay', 'run.json', '--model', 'gpt-5'], { cwd })).stderr).toContain(cause);
  }
});

test('gives Anthropic only ids that it takes', async () => {
  const cwd = scratch({ 'run.json': JSON.stringify(withCalls.slice(0, 5)).replaceAll('"c1"', '"functions.bash:0"') });
  await cli(['replay', 'run.json', '--model', 'claude-sonnet-4-5', '--out', 'out'], { cwd });
  expect(JSON.parse(readFileSync(join(cwd, 'out/run.json/2.json'), 'utf8')).messages.slice(1)).toMatchObject([
    { content: [{ id: 'functions_bash_0' }] },
    { content: [{ tool_use_id: 'functions_bash_0' }] },
  ]);
});
