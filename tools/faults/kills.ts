import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@turnyard/testing';
import * as fc from 'fast-check';
import { PARTS, type Install, type Part } from './install';
import { PATIENCE_MS, type Tally } from './tally';

/** A "node" is a workspace-host, its sandboxes and its disk, which do not come back. */
const VICTIMS = [...PARTS, 'node'] as const;
const ON_NODE: Part[] = ['workspace-host', 'sandbox-scheduler'];

interface Kill {
  victim: (typeof VICTIMS)[number];
  afterMs: number;
  downMs: number;
  /** The next kill does not wait for the clients to recover from this one. */
  isHasty: boolean;
}

/** Rounds in which each is killed once, in a random order. The same seed gives the same list. */
export async function planKills(seed: number, count: number): Promise<Kill[]> {
  const sample = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.sample(fc.noBias(arbitrary), { seed, numRuns: count });
  const victims = (await sample(fc.shuffledSubarray([...VICTIMS], { minLength: VICTIMS.length }))).flat();
  const timings = fc.record({ afterMs: fc.nat(800), downMs: fc.nat(800), isHasty: fc.nat(3).map((die) => die === 0) });
  return (await sample(timings)).map((timing, index) => ({ ...timing, victim: victims[index] as Kill['victim'] }));
}

export function untilTurns(tally: Tally, turns: number): Promise<void> {
  return eventually(() => {
    if (tally.turns < turns) throw new Error(`No turn has ended for ${PATIENCE_MS / 1000} s.`);
  }, PATIENCE_MS);
}

export async function kill(install: Install, tally: Tally, { victim, afterMs, downMs, isHasty }: Kill): Promise<void> {
  await sleep(afterMs);
  const parts = victim === 'node' ? ON_NODE : [victim];
  await Promise.all(parts.map((part) => install.running[part].kill('SIGKILL')));
  if (victim === 'node') {
    await rm(install.volume(), { recursive: true, maxRetries: 5 });
    install.replaceNode();
  }
  await sleep(downMs);
  await Promise.all(parts.map(install.start));
  if (!isHasty) await untilTurns(tally, tally.turns + 2);
}
