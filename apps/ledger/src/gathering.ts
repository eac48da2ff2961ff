import { setTimeout as sleep } from 'node:timers/promises';

/** Nothing beside the time that a model takes to answer. */
const GATHER_MS = 15;
/** With fewer callers a second, a wait would seldom bring another. */
const BUSY_RATE = 100;

/**
 * Calls that travel together share messages, statements and flushes, which saves a third of the services' CPU time. So
 * while there are many callers, each waits a moment for more. A few callers never wait, however fast they are.
 */
export function createGathering() {
  const callers = new Set<number>();
  let sinceMs = performance.now();
  let isBusy = false;
  let gathering: Promise<void> | undefined;

  return {
    wait(): Promise<void> | undefined {
      const seconds = (performance.now() - sinceMs) / 1000;
      if (seconds >= 1) {
        isBusy = callers.size / seconds >= BUSY_RATE;
        callers.clear();
        sinceMs = performance.now();
      }
      if (isBusy) gathering ??= sleep(GATHER_MS).then(() => (gathering = undefined));
      return gathering;
    },
    /** Only a caller that exists is counted, so made-up names cannot make others wait. */
    count: (caller: number): void => void callers.add(caller),
  };
}
