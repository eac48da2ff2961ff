import pLimit, { type LimitFunction } from 'p-limit';
import type { Scope } from './scope';

/** Runs at most `atOnce` pieces of each workspace's work at a time, in the order in which they came. */
export function createTurns(atOnce: number) {
  const queues = new Map<string, { limit: LimitFunction; users: number }>();
  return async <Result>({ workspaceId }: Scope, work: () => Promise<Result>): Promise<Result> => {
    const queue = queues.getOrInsertComputed(workspaceId, () => ({ limit: pLimit(atOnce), users: 0 }));
    queue.users++;
    try {
      return await queue.limit(work);
    } finally {
      if (--queue.users === 0) queues.delete(workspaceId);
    }
  };
}
