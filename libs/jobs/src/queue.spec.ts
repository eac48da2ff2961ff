import { eventually, startRedis, testRuntime, atEnd } from '@turnyard/testing';
import { Redis } from 'ioredis';
import { createBullmqQueue } from './bullmq-queue';
import { createLocalQueue } from './local-queue';

/** Jobs that note their start, and run until `finish`. */
function heldJobs() {
  const started = [];
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  return { started, finish, run: async ({ name, id }) => (started.push(id ?? name), finished) };
}

async function twoReplicas(run) {
  const redis = await startRedis();
  const queues = [1, 2].map(() => createBullmqQueue(testRuntime(), { name: 'test', redisUrl: redis.url }, run));
  for (const queue of queues) atEnd(queue.close);
  await eventually(() => Promise.all(queues.map((queue) => queue.counts())));
  return { redis, queues };
}

test.each([
  ['in this process', async (run) => [createLocalQueue(run)]],
  ['on BullMQ, over two replicas', async (run) => (await twoReplicas(run)).queues],
])('%s, a job that is added while it runs runs once more, afterwards', async (_, create) => {
  const { started, finish, run } = heldJobs();
  const queues = await create(run);
  queues[0].add({ name: 'refill' });
  await eventually(() => expect(started).toEqual(['refill']));
  for (const queue of [...queues, ...queues]) queue.add({ name: 'refill' });
  queues.forEach((queue, index) => queue.add({ name: 'tend', id: `sbx-${index}` }));
  await eventually(() => expect(started).toHaveLength(1 + queues.length));
  expect(started.lastIndexOf('refill')).toBe(0);
  finish();
  await eventually(() => expect(started.at(-1)).toBe('refill'));
  await eventually(async () => expect(await queues[0].counts()).toEqual({ waiting: 0, active: 0 }));
  expect(started).toHaveLength(2 + queues.length);
});

test('jobs run while Redis is away, and go through it again when it is back', async () => {
  const { started, finish, run } = heldJobs();
  const { redis, queues } = await twoReplicas(run);
  await redis.kill('SIGKILL');
  queues[0].add({ name: 'tend', id: 'without' });
  await eventually(() => expect(started).toEqual(['without']));
  await expect(queues[0].counts()).rejects.toThrow();

  await redis.restart();
  await eventually(() => queues[1].counts());
  queues[1].add({ name: 'tend', id: 'with' });
  await eventually(async () =>
    expect([started.includes('with'), (await queues[0].counts()).active > 0]).toEqual([true, true]),
  );
  finish();
});

test('a wrong password is warned of once, and is not in the log', async () => {
  const { url } = await startRedis();
  const admin = new Redis(url);
  atEnd(() => admin.disconnect());
  await admin.config('SET', 'requirepass', 'right');
  const [warnings, details] = [[], []];
  const log = { warn: (fields) => warnings.push(fields), debug: (fields) => details.push(fields) };
  const redisUrl = url.replace('//', '//:mistaken@');
  const { started, finish, run } = heldJobs();
  const queue = createBullmqQueue({ log }, { name: 'test', redisUrl }, run);
  atEnd(queue.close);
  const tries = async () => Number(/total_connections_received:(\d+)/.exec(await admin.info('stats'))[1]);
  await eventually(async () => expect(await tries()).toBeGreaterThan(8));
  expect(warnings).toEqual([{ reason: expect.stringContaining('WRONGPASS') }]);
  expect(JSON.stringify(details)).not.toContain('mistaken');

  await admin.config('SET', 'requirepass', 'mistaken');
  await eventually(() => queue.counts());
  queue.add({ name: 'refill' });
  finish();
  await eventually(() => expect(started).toEqual(['refill']));
});
