import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@turnyard/testing';
import * as fc from 'fast-check';
import { PATIENCE_MS, type Tally } from './tally';
import type { Target } from './target';

interface Kill {
  victim: string;
  afterMs: number;
  downMs: number;
  /** The next kill does not wait for the clients to recover from this one. */
  isHasty: boolean;
}

/** Rounds in which each is killed once, in a random order. The same seed gives the same list. */
export async function planKills(victims: readonly string[], seed: number, count: number): Promise<Kill[]> {
  const sample = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.sample(fc.noBias(arbitrary), { seed, numRuns: count });
  const order = (await sample(fc.shuffledSubarray([...victims], { minLength: victims.length }))).flat();
  const timings = fc.record({ afterMs: fc.nat(800), downMs: fc.nat(800), isHasty: fc.nat(3).map((die) => die === 0) });
  return (await sample(timings)).map((timing, index) => ({ ...timing, victim: order[index] as string }));
}

export function untilTurns(tally: Tally, turns: number): Promise<void> {
  return eventually(() => {
    if (tally.turns < turns) throw new Error(`No turn has ended for ${PATIENCE_MS / 1000} s.`);
  }, PATIENCE_MS);
}

export async function kill(target: Target, tally: Tally, { victim, afterMs, downMs, isHasty }: Kill): Promise<void> {
  await sleep(afterMs);
  await target.kill(victim, downMs);
  if (!isHasty) await untilTurns(tally, tally.turns + 2);
}
