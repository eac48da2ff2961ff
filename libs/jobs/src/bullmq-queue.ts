import { setTimeout as sleep } from 'node:timers/promises';
import type { Runtime } from '@turnyard/service';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { createLocalQueue } from './local-queue';
import { keyOf, type Job, type JobCounts, type JobQueue, type RunJob } from './queue';

/** The braces keep all keys in one slot of a Redis Cluster. */
const PREFIX = '{turnyard}';
/** Jobs mostly wait for pods or for servers. */
const CONCURRENCY = 500;
/** How long the jobs of a killed replica stay locked. A lock that lapses by mistake only runs a job twice. */
const LOCK_MS = 6000;
const COMMAND_TIMEOUT_MS = 2000;

/** The whole error has its command's arguments, which may be the password. */
const reasonOf = ({ message, code }: NodeJS.ErrnoException): string => message || String(code);

/** Shares jobs among the replicas. While Redis is away, each runs its own: the ledger keeps that safe. */
export function createBullmqQueue(
  { log }: Runtime,
  { name, redisUrl }: { name: string; redisUrl: string },
  run: RunJob,
): JobQueue {
  const producer = new Redis(redisUrl, { commandTimeout: COMMAND_TIMEOUT_MS });
  const consumer = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const queue = new Queue<Pick<Job, 'id'>>(name, {
    connection: producer,
    prefix: PREFIX,
    skipWaitingForReady: true,
    skipVersionCheck: true,
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  });
  const worker = new Worker<Pick<Job, 'id'>>(name, (job) => run({ name: job.name, id: job.data.id }), {
    connection: consumer,
    prefix: PREFIX,
    concurrency: CONCURRENCY,
    lockDuration: LOCK_MS,
    stalledInterval: LOCK_MS / 3,
  });
  const hush = (error: Error) => log.debug({ reason: reasonOf(error) }, 'job queue error');
  for (const emitter of [producer, consumer, queue, worker] as NodeJS.EventEmitter[]) emitter.on('error', hush);
  // Each cause is told once in an outage. Every try to reach Redis would fill the log.
  const told = new Set<string>();
  producer.on('ready', () => told.clear());
  producer.on('error', (error) => {
    const reason = reasonOf(error);
    if (!told.has(reason)) log.warn({ reason }, 'Redis cannot be used');
    told.add(reason);
  });

  const local = createLocalQueue(run);
  const isConnected = () => producer.status === 'ready';
  return {
    add(job) {
      if (!isConnected()) return local.add(job);
      const deduplication = { id: keyOf(job), keepLastIfActive: true };
      queue.add(job.name, { id: job.id }, { deduplication }).catch(() => local.add(job));
    },
    async counts() {
      if (!isConnected()) throw new Error('Not connected.');
      return (await queue.getJobCounts('waiting', 'active')) as JobCounts;
    },
    async close() {
      const closed = Promise.all([worker.close(), queue.close()]).catch(hush);
      await Promise.all([local.close(), Promise.race([closed, sleep(COMMAND_TIMEOUT_MS, undefined, { ref: false })])]);
      producer.disconnect();
      consumer.disconnect();
    },
  };
}
