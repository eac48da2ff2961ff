import { limits } from '@turnyard/limits';
import { createOutputRate } from './output-rate';

test('output at the limit never waits, and a byte more does', () => {
  const waitAfter = createOutputRate();
  expect([0, 1000, 2000].map((nowMs) => waitAfter(limits.outputBytesPerSecond, nowMs))).toEqual([0, 0, 0]);
  expect(waitAfter(limits.outputBytesPerSecond + 1, 3000)).toBeGreaterThan(0);
});
