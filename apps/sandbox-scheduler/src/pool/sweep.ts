import { SandboxState, type Sandbox } from '@turnyard/proto/ledger/v1/sandboxes';
import { housekeeping } from '@turnyard/service';
import type { Sighting } from '../drivers/driver';
import type { Metrics } from '../metrics';
import type { Scheduler } from '../scheduler';

const { STARTING, CLAIMED, ENDING } = SandboxState;

/** How long a sandbox may be recorded before whoever recorded it has made it. */
const MAKING_MS = 8000;

async function listRecords({ records }: Scheduler): Promise<Sandbox[]> {
  const all: Sandbox[] = [];
  let pageToken = '';
  do {
    const page = await records.listSandboxRecords({ pageSize: 1000, pageToken }, housekeeping);
    all.push(...page.sandboxes);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all;
}

function needsTending({ state, createTime }: Sandbox, seen: Sighting | undefined): boolean {
  if (state === STARTING) return seen !== undefined || Date.now() - Number(createTime) > MAKING_MS;
  return state === ENDING || !seen || seen.isDead || (state === CLAIMED && !seen.isMarkedBusy);
}

/** Compares the records with what there is, and adds every job that is due. So no lost job or event matters for long. */
export async function sweep(scheduler: Scheduler, metrics: Metrics): Promise<void> {
  const { driver, jobs, placement, runtime } = scheduler;
  // First, or the count would always have the jobs that this sweep adds.
  await jobs
    .counts()
    .then(metrics.showJobs, (err: unknown) =>
      runtime.log.warn({ err }, 'Redis is away, so this replica runs its own jobs'),
    );
  const sightings = driver.list();
  const records = await listRecords(scheduler);
  for (const record of records) {
    if (needsTending(record, sightings.get(record.id))) jobs.add({ name: 'tend', id: record.id });
    sightings.delete(record.id);
  }
  for (const id of sightings.keys()) jobs.add({ name: 'tend', id });
  jobs.add({ name: 'expire' });
  jobs.add({ name: 'refill' });

  metrics.showSandboxes(records, await scheduler.listTargets());
  await placement.setDrainingNodes({ nodes: await driver.drainingNodes() }, housekeeping);
}
