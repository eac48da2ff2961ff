import { join } from 'node:path';
import { scratch } from '@turnyard/testing';
import { examinePlan } from '..';
import { words } from '../context/session.fixture';

test.each([
  ['a little over the cap', words(600)],
  ['far over the cap, and denser at its end', words(4000) + '1 2 '.repeat(2000)],
])('the cap that is advised passes, for reading that is %s', async (_, text) => {
  async function faultsAt(tokens) {
    const plan = `name: a\nmodel: claude-sonnet-4-5\ncap: { tokens: ${tokens} }\ntools: [recall]\nreading: [a.md]\nstages: [{ name: one }]`;
    return (await examinePlan(join(scratch({ 'plan.yaml': plan, 'a.md': text }), 'plan.yaml'))).faults;
  }
  const [{ message }] = await faultsAt(1500);
  expect(await faultsAt(/raise the cap to (\d+) tokens/.exec(message)[1])).toEqual([]);
});
