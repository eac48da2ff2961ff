import type { Runtime } from '@turnyard/service';
import { z } from 'zod';
import { createLocalQueue } from './local-queue';
import type { Job, JobQueue } from './queue';

export type { JobCounts, JobQueue } from './queue';

function canDecode(url: string): boolean {
  try {
    decodeURIComponent(url);
    return true;
  } catch {
    return false;
  }
}

export const redisUrlSetting = z
  .url({ protocol: /^rediss?$/ })
  .refine(canDecode, 'must have its password percent-encoded, with %25 for %')
  .optional()
  .describe('The Redis of the job queue. Without it, jobs are queued in this process.');

/** A queue that the replicas share through BullMQ, or with no Redis one in this process. A failed job is logged. */
export async function createJobQueue<Kind extends Job>(
  runtime: Runtime,
  { name, redisUrl, stopping }: { name: string; redisUrl?: string; stopping: AbortSignal },
  work: (job: Kind) => Promise<void>,
): Promise<JobQueue<Kind>> {
  const run = (job: Job) =>
    work(job as Kind).catch((err: unknown) => {
      if (!stopping.aborted) runtime.log.warn({ err, job }, 'a job failed, and a later sweep adds it again');
    });
  if (!redisUrl) return createLocalQueue(run);
  return (await import('./bullmq-queue')).createBullmqQueue(runtime, { name, redisUrl }, run);
}
