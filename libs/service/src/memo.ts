import { LRUCache } from 'lru-cache';

/** Keeps answers for `ttl` ms from when each was asked for. Calls that come together share one, and no failure is kept. */
export function createMemo<Answer>(most: number, ttl: number) {
  // With `max`, the cache makes arrays of that length anew each time that it empties. Its default clock sets timers.
  const known = new LRUCache<string, Promise<Answer>>({
    maxSize: most,
    sizeCalculation: () => 1,
    ttl,
    ttlResolution: 0,
  });
  return {
    get(key: string, ask: () => Promise<Answer>): Promise<Answer> {
      let answer = known.get(key);
      if (!answer) {
        known.set(key, (answer = ask()));
        answer.catch(() => known.delete(key));
      }
      return answer;
    },
    forget: (key: string): void => void known.delete(key),
  };
}
