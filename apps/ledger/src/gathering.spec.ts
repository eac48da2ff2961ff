import { jest } from '@jest/globals';
import { createGathering } from './gathering';

/** A gathering that has had each of these callers in the second that has just ended. */
function after(callers) {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const gather = createGathering();
  for (const caller of callers) expect(gather(caller)).toBeUndefined();
  clock.mockReturnValue(1000);
  return { gather, clock };
}
const different = (count) => Array.from({ length: count }, (_, index) => `caller ${index}`);

afterEach(() => jest.restoreAllMocks());

test('among 100 callers a second, those that come close together go on together', async () => {
  const { gather } = after(different(100));
  const first = gather('a');
  expect(first).toBeDefined();
  expect(gather('b')).toBe(first);
  await first;
  const next = gather('c');
  expect(next).toBeDefined();
  expect(next).not.toBe(first);
  await next;
});

test('fewer callers never wait, however often they call', () => {
  const { gather } = after([...different(99), ...different(99)]);
  expect(gather('a')).toBeUndefined();
});

test('nobody waits for a crowd that has gone', async () => {
  const { gather, clock } = after(different(200));
  await gather('a');
  clock.mockReturnValue(2000);
  expect(gather('b')).toBeUndefined();

  const quiet = after(different(200));
  quiet.clock.mockReturnValue(60_000);
  expect(quiet.gather('a')).toBeUndefined();
});
