import { jest } from '@jest/globals';
import { createGathering } from './gathering';

/** A gathering that has had each of these callers in the second that has just ended. */
function after(callers) {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const { wait, count } = createGathering();
  for (const caller of callers) {
    expect(wait()).toBeUndefined();
    count(caller);
  }
  clock.mockReturnValue(1000);
  return { wait, clock };
}
const different = (count) => Array.from({ length: count }, (_, index) => index);

afterEach(() => jest.restoreAllMocks());

test('among 100 callers a second, those that come close together go on together', async () => {
  const { wait } = after(different(100));
  const first = wait();
  expect(first).toBeDefined();
  expect(wait()).toBe(first);
  await first;
  const next = wait();
  expect(next).toBeDefined();
  expect(next).not.toBe(first);
  await next;
});

test('fewer callers never wait, however often they call', () => {
  const { wait } = after([...different(99), ...different(99)]);
  expect(wait()).toBeUndefined();
});

test('nobody waits for a crowd that has gone', async () => {
  const { wait, clock } = after(different(200));
  await wait();
  clock.mockReturnValue(2000);
  expect(wait()).toBeUndefined();

  const quiet = after(different(200));
  quiet.clock.mockReturnValue(60_000);
  expect(quiet.wait()).toBeUndefined();
});
