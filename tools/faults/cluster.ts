import { randomInt } from 'node:crypto';
import { core, createNamespace, install } from '@turnyard/cluster';
import { SandboxState } from '@turnyard/sdk';
import { eventually } from '@turnyard/testing';
import { fromProcesses, onVolume } from './holdings';
import { PARTS } from './install';
import { startMailbox } from './mailbox';
import { PATIENCE_MS } from './tally';
import { MAKE_PACKS_DUE, type Target } from './target';

const REPLICATED = ['ledger', 'promptRenderer', 'toolGateway', 'sandboxScheduler', 'proxy'];

const anyOf = <Item>(items: Item[]) => items[randomInt(items.length)] as Item;
const linesOf = (text: string) => text.split('\n').filter(Boolean);

/** `id` is a pod's or a container's. The API cannot end one without warning, so the node must be this machine. */
function killProcessesOf(id: string | undefined): void {
  const pids = fromProcesses('cgroup', (groups, pid) => (id && groups.includes(id) ? [pid] : []));
  if (pids.length === 0) throw new Error('No process of the pod is on this machine.');
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended with its parent.
    }
  }
}

/** The chart on the test cluster, with two replicas of each service, its default leases, and gVisor pods. */
export async function startCluster(): Promise<Target> {
  const [node] = (await core.listNode()).items;
  const mailbox = await startMailbox(node?.status?.addresses?.find(({ type }) => type === 'InternalIP')?.address);
  const namespace = await createNamespace();
  const { turnyard, sandboxNamespace, pods, exec } = await install(namespace, {
    ...Object.fromEntries(REPLICATED.map((name) => [name, { replicas: 2 }])),
    gates: { mailServers: [mailbox.settings] },
  });
  let output = '';

  async function kill(victim: string): Promise<void> {
    if (victim === 'sandbox')
      return eventually(async () => {
        const { id } = anyOf((await turnyard.sandboxes.list()).filter(({ state }) => state === SandboxState.CLAIMED));
        killProcessesOf((await core.readNamespacedPod({ namespace: sandboxNamespace, name: id })).metadata?.uid);
      }, PATIENCE_MS);
    const pod = await eventually(async () => {
      const all = await pods(victim);
      if (all.length === 0 || !all.every(({ status }) => status?.containerStatuses?.[0]?.ready))
        throw new Error(`A pod of ${victim} has not come back.`);
      const chosen = anyOf(all);
      output += await core.readNamespacedPodLog({ namespace, name: chosen.metadata?.name ?? '' });
      killProcessesOf(chosen.status?.containerStatuses?.[0]?.containerID?.split('://')[1]);
      return chosen;
    }, PATIENCE_MS);
    // It comes back at the same address the first time. The next restart would be held back, so it is replaced.
    if (pod.status?.containerStatuses?.[0]?.restartCount)
      await core.deleteNamespacedPod({ namespace, name: pod.metadata?.name ?? '', gracePeriodSeconds: 1 });
  }

  async function holdings() {
    const { items } = await core.listNamespacedPod({ namespace: sandboxNamespace });
    const packs = `${MAKE_PACKS_DUE}; select distinct pack from pack_parts`;
    return {
      pod: items.map(({ metadata }) => metadata?.name ?? ''),
      ...(await onVolume(async (directory) => linesOf(await exec('workspace-host', ['ls', `/volume/${directory}`])))),
      pack: linesOf(await exec('postgresql', ['psql', '-U', 'turnyard', '-qAtc', packs])),
    };
  }

  const clients = { ledger: turnyard, gateway: turnyard, renderer: turnyard, scheduler: turnyard };
  return { ...clients, mailbox, victims: [...PARTS, 'proxy', 'sandbox'], kill, holdings, output: () => output };
}
