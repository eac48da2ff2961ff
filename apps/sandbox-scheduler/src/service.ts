import { TurnyardError } from '@turnyard/errors';
import { SandboxState, type Sandbox } from '@turnyard/proto/ledger/v1/sandboxes';
import { Role } from '@turnyard/proto/rpc/v1/access';
import { SandboxServiceDefinition } from '@turnyard/proto/scheduler/v1/sandboxes';
import { bind, housekeeping, type Binding, type Call, type OnBehalf } from '@turnyard/service';
import type { Death } from './drivers/driver';
import { beginEnd, remove } from './pool/tend';
import { findProfile } from './profiles';
import type { Scheduler } from './scheduler';

/** Pools span tenants, and so does whoever is on call for them. */
const reachOf = (call: Call): OnBehalf => (call.role === Role.OPERATOR ? { ...call, tenant: '' } : call);

/** The public RPCs. */
export function bindSandboxes(scheduler: Scheduler, driverName: string): Binding {
  const { records, placement, jobs, driver, profiles } = scheduler;

  async function end({ id }: Sandbox, death: Death & { told: boolean }, { signal }: Call): Promise<void> {
    await remove(scheduler, await beginEnd(scheduler, id, death), signal);
  }

  return bind(SandboxServiceDefinition, {
    async listSandboxes(request, call) {
      const { sandboxes, nextPageToken } = await records.listSandboxRecords(request, reachOf(call));
      return { sandboxes: sandboxes.map((sandbox) => ({ ...sandbox, address: '' })), nextPageToken };
    },
    async killSandbox({ sandbox }, call) {
      const record = await scheduler.findRecord(sandbox, reachOf(call));
      if (!record || record.state === SandboxState.ENDED)
        throw new TurnyardError('SANDBOX_NOT_FOUND', `There is no sandbox "${sandbox.slice(0, 100)}".`);
      await end(record, { cause: 'an administrator killed it', planned: false, told: false }, call);
      return {};
    },
    async resetSandbox({ workspace }, call) {
      await placement.getWorkspace({ workspace }, call);
      const { sandboxes } = await records.listSandboxRecords({ workspace }, call);
      const death = { cause: 'its workspace was reset, rolled back or deleted', planned: true, told: true };
      await Promise.all(sandboxes.map((sandbox) => end(sandbox, death, call)));
      return { sandbox: sandboxes[0]?.id };
    },
    getProfile: ({ profile }) => findProfile(profiles, profile),
    async getStatus() {
      const targets = await scheduler.listTargets();
      const { pools } = await records.listPools({ pools: targets }, housekeeping);
      const nodes = [...new Set(targets.map(({ node }) => node))];
      const faults = nodes.length > 0 ? [] : ['No node has a live workspace-host.'];
      const fault = (text: string) => () => void faults.push(text);
      const counts = await jobs.counts().catch(fault('Redis cannot be reached, so each scheduler runs its own jobs.'));
      await driver.drainingNodes().catch(fault('The Kubernetes API cannot be reached, or refuses to list nodes.'));
      return { driver: driverName, nodes, pools, jobs: counts && counts.waiting + counts.active, faults };
    },
  });
}
