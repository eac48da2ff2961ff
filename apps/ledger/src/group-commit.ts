import { explain } from './database/explain';
import { isOutdatedPlan } from './database/prepared';
import type { Database } from './database/tables';

/** Larger groups save little more, and move from service to service as one crowd, for which the other cores wait. */
const MOST_IN_A_GROUP = 48;
/** A second transaction works while the first waits for the disk or a lock. More would only make the groups smaller. */
const MOST_RUNNING = 2;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Exclude<Result, Error>): void;
  reject(error: unknown): void;
}

/**
 * Gives the calls that arrive together one transaction, and so one set of statements and one flush. A lone call waits
 * for nothing. `work` answers each item in order, and refuses one by giving an Error, having written nothing for it.
 * If it throws, each item is tried alone, so that one caller's fault is no other's. Items with the same `keyOf` never
 * share a group.
 */
export function groupCommit<Item, Result>(
  db: Database,
  work: (tx: Database, items: Item[]) => Promise<Result[]>,
  keyOf: (item: Item) => unknown = (item) => item,
): (item: Item) => Promise<Exclude<Result, Error>> {
  return inGroups((items) => db.transaction().execute((tx) => work(tx, items)), keyOf);
}

/** The same for work that needs no transaction, such as one statement. */
export function inGroups<Item, Result>(
  work: (items: Item[]) => Promise<Result[]>,
  keyOf: (item: Item) => unknown = (item) => item,
): (item: Item) => Promise<Exclude<Result, Error>> {
  let queue: Waiting<Item, Result>[] = [];
  let running = 0;

  async function answer(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await work(group.map(({ item }) => item));
      group.forEach(({ resolve, reject }, index) => {
        const result = results[index];
        if (result instanceof Error) reject(result);
        else resolve(result as Exclude<Result, Error>);
      });
    } catch (error) {
      if (isOutdatedPlan(error)) return answer(group);
      if (group.length === 1 || explain(error)?.code === 'UNAVAILABLE') group.forEach(({ reject }) => reject(error));
      else for (const each of group) await answer([each]);
    }
  }

  async function drain(): Promise<void> {
    running++;
    // Calls that came in one network message are all queued before the first is taken.
    await new Promise(setImmediate);
    while (queue.length > 0) {
      const group = new Map<unknown, Waiting<Item, Result>>();
      queue = queue.filter((each) => {
        const key = keyOf(each.item);
        return group.size === MOST_IN_A_GROUP || group.has(key) || !group.set(key, each);
      });
      await answer([...group.values()]);
    }
    running--;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (running < MOST_RUNNING) void drain();
    });
}
