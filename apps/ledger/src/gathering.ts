import { setTimeout as sleep } from 'node:timers/promises';

/** Nothing beside the time that a model takes to answer. */
const GATHER_MS = 15;
/** With fewer callers a second, a wait would seldom bring another. */
const BUSY_RATE = 100;

/**
 * Calls that travel together share messages, statements and flushes, which saves a third of their CPU time in all the
 * services. So while there are many callers, each waits a moment for more. A few callers never wait, however fast they are.
 */
export function createGathering(): (caller: string) => Promise<void> | undefined {
  const callers = new Set<string>();
  let sinceMs = performance.now();
  let isBusy = false;
  let gathering: Promise<void> | undefined;

  return (caller) => {
    const seconds = (performance.now() - sinceMs) / 1000;
    if (seconds >= 1) {
      isBusy = callers.size / seconds >= BUSY_RATE;
      callers.clear();
      sinceMs = performance.now();
    }
    callers.add(caller);
    if (isBusy) gathering ??= sleep(GATHER_MS).then(() => (gathering = undefined));
    return gathering;
  };
}
