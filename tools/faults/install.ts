import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  clientOf,
  eventually,
  freePort,
  scratch,
  startPostgres,
  startRedis,
  startService,
  type Started,
  type StartedDatabase,
} from '@turnyard/testing';
import { localHoldings } from './holdings';
import { startMailbox } from './mailbox';

export const SERVICES = ['ledger', 'workspace-host', 'sandbox-scheduler', 'tool-gateway', 'prompt-renderer'] as const;
export const PARTS = ['postgresql', 'redis', ...SERVICES] as const;
type Part = (typeof PARTS)[number];
type ServiceName = (typeof SERVICES)[number];
const ON_NODE: Part[] = ['workspace-host', 'sandbox-scheduler'];

export type Install = Awaited<ReturnType<typeof startInstall>>;

/** Every service in a process of its own, with PostgreSQL, Redis, bubblewrap sandboxes and a mail server. */
export async function startInstall() {
  const ports = {} as Record<ServiceName, number>;
  for (const name of SERVICES) ports[name] = await freePort();
  const addressOf = (name: ServiceName) => `127.0.0.1:${ports[name]}`;
  const [postgresql, redis, mailbox] = await Promise.all([startPostgres(), startRedis(), startMailbox()]);
  const running = { postgresql, redis } as unknown as Record<Part, Started>;
  const [disks, store] = [scratch(), scratch()];
  const started: Started[] = [postgresql, redis];
  let nodes = 1;
  const volume = () => join(disks, `node-${nodes}`);

  const settings = (name: ServiceName) => ({
    TURNYARD_PORT: String(ports[name]),
    TURNYARD_LEDGER_ADDRESS: addressOf('ledger'),
    TURNYARD_SCHEDULER_ADDRESS: addressOf('sandbox-scheduler'),
    TURNYARD_GATEWAY_ADDRESS: addressOf('tool-gateway'),
    TURNYARD_DATABASE_URL: postgresql.url,
    TURNYARD_REDIS_URL: redis.url,
    TURNYARD_DRIVER: 'bubblewrap',
    TURNYARD_NODE: `node-${nodes}`,
    TURNYARD_VOLUME: volume(),
    TURNYARD_CHECKPOINT_DIR: store,
    TURNYARD_MAIL_SERVERS: JSON.stringify([mailbox.settings]),
    // Short, so that a run spends its time on work and not on waiting for leases to end.
    TURNYARD_LEASE_SECONDS: '3',
    TURNYARD_CALL_LEASE_SECONDS: '2',
  });

  /** PostgreSQL refuses to start until the children of the one that was killed have noticed and gone. */
  async function start(part: Part): Promise<void> {
    running[part] = await (part === 'postgresql' || part === 'redis'
      ? eventually(() => (running[part] as StartedDatabase).restart())
      : startService(part, { ...settings(part), TURNYARD_START_WAIT_SECONDS: '60' }));
    started.push(running[part]);
  }

  /** A "node" is a workspace-host, its sandboxes and its disk. Another takes its place, with an empty disk. */
  async function kill(victim: string, downMs: number): Promise<void> {
    const parts = victim === 'node' ? ON_NODE : [victim as Part];
    await Promise.all(parts.map((part) => running[part].kill('SIGKILL')));
    if (victim === 'node') {
      await rm(volume(), { recursive: true, maxRetries: 5 });
      nodes++;
    }
    await sleep(downMs);
    await Promise.all(parts.map(start));
  }

  await start('ledger');
  await Promise.all(SERVICES.filter((name) => name !== 'ledger').map(start));
  return {
    running,
    mailbox,
    volume,
    addressOf,
    victims: [...PARTS, 'node'],
    kill,
    holdings: () => localHoldings(disks, volume(), store, postgresql.url),
    output: () => started.map((each) => each.output()).join(''),
    ledger: clientOf(addressOf('ledger')),
    gateway: clientOf(addressOf('tool-gateway')),
    renderer: clientOf(addressOf('prompt-renderer')),
    scheduler: clientOf(addressOf('sandbox-scheduler')),
  };
}
