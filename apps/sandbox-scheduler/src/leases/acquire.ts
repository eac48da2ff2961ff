import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, TurnyardError } from '@turnyard/errors';
import { HostServiceDefinition } from '@turnyard/proto/host/v1/workspaces';
import { SandboxState, type PoolTarget } from '@turnyard/proto/ledger/v1/sandboxes';
import type { AcquireLeaseRequest, Lease } from '@turnyard/proto/scheduler/v1/leases';
import { housekeeping, type Call } from '@turnyard/service';
import type { Metrics } from '../metrics';
import { beginEnd, remove } from '../pool/tend';
import { findProfile } from '../profiles';
import type { Scheduler } from '../scheduler';

const LONGEST_TERM_MS = 30_000;
/** Making a pod takes the node's CPU, so the workspace's first command goes ahead of that. */
const REFILL_DELAY_MS = 250;
const REFILL_NUDGE_MS = 1000;

/** A wait grows by a tenth at most for being polled, and a long one costs the ledger little. */
const pollDelayMs = (waitedMs: number) => Math.min(Math.max(waitedMs / 10, 15), 500);

async function noCapacity({ records }: Scheduler, target: PoolTarget, waitMs: number): Promise<TurnyardError> {
  const { pools } = await records.listPools({ pools: [target] }, housekeeping);
  const isStarting = pools.some(
    ({ profile, node, starting }) => profile === target.profile && node === target.node && starting > 0,
  );
  const why = isStarting ? 'one is still starting, and may be pulling its image' : 'the quota of sandboxes is full';
  return new TurnyardError(
    'NO_SANDBOX_CAPACITY',
    `No sandbox was to be had in ${Math.round(waitMs / 1000)} s: ${why}.`,
  );
}

export async function acquire(
  scheduler: Scheduler,
  metrics: Metrics,
  { workspace, waitMs, location: found }: AcquireLeaseRequest,
  call: Call,
): Promise<Lease> {
  const { runtime, records, jobs, key } = scheduler;
  const startedMs = performance.now();
  let nudgedMs: number | undefined;
  let hasClaimed = false;

  /** Undefined while the workspace has to wait. */
  async function attempt(isLast: boolean): Promise<Lease | undefined> {
    const { placement, node, address, ...location } = found ?? (await scheduler.placement.locate({ workspace }, call));
    found = undefined;
    const {
      name: profile,
      idleSeconds,
      lifetimeSeconds,
      processes,
    } = findProfile(scheduler.profiles, location.profile);
    const pool = scheduler.targetOf(profile, node);
    const termMs = Math.min(idleSeconds * 250, LONGEST_TERM_MS);
    // A command may start a term after this, and renews a term after that.
    const keepSeconds = idleSeconds + (2 * termMs) / 1000;
    const claim = { workspace, placement, pool, keepSeconds, lifetimeSeconds };
    const { sandbox, fresh, failure } = await records.claimSandbox(claim, call);
    if (failure) throw TurnyardError.fromEnvelope(failure);
    if (!sandbox) {
      if (isLast) throw await noCapacity(scheduler, pool, waitMs);
      if (nudgedMs === undefined || performance.now() - nudgedMs > REFILL_NUDGE_MS) {
        nudgedMs = performance.now();
        jobs.add({ name: 'refill' });
      }
      return undefined;
    }
    const { id, state, cause, planned, told } = sandbox;
    if (state !== SandboxState.CLAIMED) {
      if (!planned && !told) {
        await beginEnd(scheduler, id, { cause, planned, told: true });
        throw new TurnyardError('SANDBOX_LOST', `The sandbox ended before the command, which did not run: ${cause}.`);
      }
      await remove(scheduler, sandbox, call.signal);
      return attempt(isLast);
    }
    if (fresh) {
      hasClaimed = true;
      setTimeout(() => (jobs.add({ name: 'tend', id }), jobs.add({ name: 'refill' })), REFILL_DELAY_MS).unref();
    }
    // Each time, because the replica that made the claim may have died before this.
    await runtime.peer(HostServiceDefinition, address).attach({ placement, slot: id }, call);
    const start = nudgedMs === undefined ? 'warm' : 'cold';
    if (hasClaimed) metrics.claimSeconds.observe({ profile, start }, (performance.now() - startedMs) / 1000);
    const channelKey = sandbox.address.startsWith('unix:') ? '' : key.channelKeyFor(id);
    return { sandbox: id, address: sandbox.address, token: key.tokenFor(id), channelKey, termMs, processes };
  }

  for (;;) {
    const waitedMs = performance.now() - startedMs;
    const isLast = waitedMs >= waitMs;
    const lease = await attempt(isLast).catch((error: unknown) => {
      // The workspace-host is restarting, the workspace has just moved, or its sandbox has just been reset.
      if (isLast || !hasCode(error, 'UNAVAILABLE', 'STALE_PLACEMENT', 'SANDBOX_NOT_FOUND')) throw error;
    });
    if (lease) return lease;
    metrics.waiting.inc();
    await sleep(pollDelayMs(waitedMs), undefined, { signal: call.signal }).finally(() => metrics.waiting.dec());
  }
}
