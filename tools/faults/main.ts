// Kills the parts of an install under load, or soaks it, and exits 1 if a promise was broken. See docs/faults.md.
import { writeFileSync } from 'node:fs';
import { cleanUp } from '@turnyard/testing';
import { Command, InvalidArgumentError, Option } from 'commander';
import { startInstall, type Install } from './install';
import { kill, planKills } from './kills';
import { underLoad } from './load';
import { SOAK_JOB_EVERY_MS, watchMemory } from './soak';
import type { Tally } from './tally';

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

const { seed, kills, agents, soak, cluster, log } = new Command('npm run faults --')
  .option('--seed <n>', 'decides the order and the times of the kills', positive, 1)
  .option('--kills <n>', 'how many kills', positive, 100)
  .option('--agents <n>', 'how many agents work at once', positive, 6)
  .option('--soak <minutes>', 'kill nothing, and report memory', positive)
  .addOption(new Option('--cluster', 'install the chart on the test cluster, and kill its pods').conflicts('soak'))
  .option('--log <file>', 'keep what the services print')
  .parse()
  .opts<{ seed: number; kills: number; agents: number; soak?: number; cluster?: boolean; log?: string }>();

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void cleanUp().then(() => process.exit(1)));
try {
  const install = await (cluster ? (await import('./cluster')).startCluster() : startInstall());
  async function killAll(tally: Tally): Promise<void> {
    for (const [index, each] of (await planKills(install.victims, seed, kills)).entries()) {
      const time = new Date().toISOString();
      console.log(
        `${time} kill ${index + 1}: ${each.victim} (${tally.turns} turns, ${tally.findings.length} findings)`,
      );
      await kill(install, tally, each);
    }
  }
  const { turns, outcomes, findings } = await (soak
    ? underLoad(install, agents, (tally) => watchMemory(install as Install, tally, soak), SOAK_JOB_EVERY_MS)
    : underLoad(install, agents, killAll));
  if (log) writeFileSync(log, install.output());
  for (const outcome of Object.keys(outcomes).sort()) console.log(`${outcome}: ${outcomes[outcome]}`);
  console.log([`${turns} turns, ${findings.length} findings.`, ...findings].join('\n'));
  process.exitCode = findings.length > 0 ? 1 : 0;
} finally {
  await cleanUp();
}
