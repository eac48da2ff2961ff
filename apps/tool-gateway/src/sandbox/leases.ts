import { Client, connectivityState } from '@grpc/grpc-js';
import type { Lease, LeaseServiceDefinition } from '@turnyard/proto/scheduler/v1/leases';
import { daemonCredentials } from '@turnyard/rpc';
import type { Call, Peer } from '@turnyard/service';
import { LRUCache } from 'lru-cache';
import type { Locator } from '../workspaces/locator';

const MOST_CONNECTIONS = 20_000;
const UNUSED_MS = 15 * 60_000;

/** A lease, with the kept connection to its daemon. */
export interface HeldLease extends Lease {
  daemon: Client;
}

export const dialDaemon = (address: string, channelKey = ''): Client =>
  new Client(address, daemonCredentials(channelKey), {
    // Twice what an honest daemon sends, after any decompression.
    'grpc.max_receive_message_length': 128 * 1024,
    'grpc.keepalive_time_ms': 30_000,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_channelz': 0,
    'grpc.enable_http_proxy': 0,
    'grpc.enable_retries': 0,
  });

const isConnected = (daemon: Client) => daemon.getChannel().getConnectivityState(false) === connectivityState.READY;

/** Keeps leases for their term and connections for longer, so that most commands ask the scheduler nothing. */
export function createLeases(scheduler: Peer<typeof LeaseServiceDefinition>, locate: Locator['locate']) {
  const leases = new LRUCache<string, HeldLease>({ max: MOST_CONNECTIONS });
  const daemons = new LRUCache<string, Client>({
    max: MOST_CONNECTIONS,
    ttl: UNUSED_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    // Calls in progress run to their end.
    dispose: (daemon) => daemon.close(),
  });

  return {
    async acquire(workspace: string, waitMs: number, call: Call): Promise<HeldLease> {
      const key = JSON.stringify([call.tenant, workspace]);
      const kept = leases.get(key);
      // Only the scheduler's word opens a new connection: a dead pod's address may be another tenant's by now.
      if (kept && isConnected(kept.daemon)) return kept;
      // The scheduler outwaits a host that is away.
      const location = await locate(workspace, call).catch(() => undefined);
      const lease = await scheduler.acquireLease({ workspace, waitMs, location }, call);
      const held = { ...lease, daemon: daemons.get(lease.sandbox) ?? dialDaemon(lease.address, lease.channelKey) };
      daemons.set(lease.sandbox, held.daemon);
      leases.set(key, held, { ttl: lease.termMs });
      return held;
    },
    drop: ({ sandbox }: Lease): void => void daemons.delete(sandbox),
    close: (): void => daemons.clear(),
  };
}
