import * as fc from 'fast-check';
import { applyRuns, runsBetween } from './segment-runs';

const list = fc.array(
  fc.integer({ min: 16, max: 24 }).map((each) => each.toString(16)),
  { maxLength: 40 },
);

it('gives back any list from any other, repeats and all', async () => {
  await fc.assert(
    fc.property(
      list,
      list,
      (before, after) => void expect(applyRuns(before, runsBetween(before, after))).toEqual(after),
    ),
    { seed: 1, numRuns: 500 },
  );
});

it('describes a cut from the middle of a long list in a few runs', () => {
  const before = Array.from({ length: 3000 }, (_, index) => (0x1000 + index).toString(16));
  expect(runsBetween(before, [...before.slice(0, 5), 'aa', ...before.slice(2000), 'bb'])).toHaveLength(4);
});
