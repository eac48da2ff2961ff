// What an install takes from its cluster while it does nothing.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { kubectl, type Release } from '@turnyard/cluster';
import { SERVICES } from '../faults/install';
import { report } from './measure';
import { reportReadyMemory } from './memory';

/** The kubelet's rates are over its last two samples, which are up to 20 s apart. */
const SETTLE_MS = 45_000;

interface PodStats {
  podRef: { name: string };
  memory: { workingSetBytes: number };
  cpu: { usageNanoCores: number };
}

export async function reportServices(release: Release): Promise<void> {
  for (const name of SERVICES) {
    const [metrics = ''] = await release.metrics(name);
    const bytes = /^process_resident_memory_bytes\S* (\d+)/m.exec(metrics)?.[1];
    assert(bytes);
    reportReadyMemory(name, Number(bytes) / 1e6);
  }
}

/** `barePod` is on the sandbox's node, and only sleeps under gVisor. */
export async function reportIdleSandbox({ id, node }: { id: string; node: string }, barePod: string): Promise<void> {
  await sleep(SETTLE_MS);
  const summary = await kubectl(['get', '--raw', `/api/v1/nodes/${node}/proxy/stats/summary`]);
  const { pods } = JSON.parse(summary) as { pods: PodStats[] };
  const [ours, bare] = [id, barePod].map((name) => pods.find(({ podRef }) => podRef.name === name));
  assert(ours && bare);
  report({
    what: "an idle sandbox's working set",
    unit: 'MiB',
    ours: ours.memory.workingSetBytes / 2 ** 20,
    atMost: 50,
  });
  report({
    what: 'its CPU time a second',
    unit: 'ms',
    ours: ours.cpu.usageNanoCores / 1e6,
    peer: { name: 'a bare gVisor pod', value: bare.cpu.usageNanoCores / 1e6 },
  });
}
