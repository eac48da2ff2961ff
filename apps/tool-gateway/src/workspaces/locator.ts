import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '@turnyard/errors';
import { PlacementServiceDefinition, type Location, type Placement } from '@turnyard/proto/ledger/v1/placement';
import { createMemo, detached, type OnBehalf, type Runtime } from '@turnyard/service';
import { LRUCache } from 'lru-cache';

/** A host refuses a stale placement itself, so this bounds only how long calls go to one that has stopped answering. */
const TRUSTED_MS = 2000;
const MOST_MOVES = 3;
/** Long enough for a host to be replaced in an upgrade. */
const PATIENCE_MS = 45_000;
const PAUSE_MS = 250;

/** grpc-js's words for a call that it could not begin. */
const NEVER_SENT = /No connection established|Name resolution failed/;

/** Whether a call surely did not reach its server. */
export const isUnsent = (error: unknown): boolean =>
  hasCode(error, 'UNAVAILABLE') && NEVER_SENT.test((error.cause as Error | undefined)?.message ?? '');

export interface Locator {
  /** Where a workspace was a moment ago. `onHost` goes by the same answer, so it can be asked for ahead of need. */
  locate(workspace: string, call: OnBehalf): Promise<Location>;
  /**
   * Runs `work` against the host of a workspace. It runs again only if it surely had no effect: the host was not
   * reached, as while it restarts, or answered STALE_PLACEMENT.
   */
  onHost<Result>(
    workspace: string,
    call: OnBehalf,
    work: (address: string, placement: Placement) => Promise<Result>,
  ): Promise<Result>;
  /** For a call whose ending is on record. If that is WORKSPACE_RESTORED, later calls need not be told again. */
  ended(workspace: string, call: OnBehalf, errorCode: string): Promise<void>;
}

export function createLocator(runtime: Runtime): Locator {
  const ledger = runtime.ledger(PlacementServiceDefinition);
  const known = createMemo<Location>(50_000, TRUSTED_MS);
  /** Where a host had news of lost changes. The ledger keeps that news, so that it outlasts this process. */
  const restored = new LRUCache<string, Location>({ max: 50_000 });
  const keyOf = (workspace: string, { tenant }: OnBehalf) => `${tenant}\0${workspace}`;
  const locate: Locator['locate'] = (workspace, call) =>
    known.get(keyOf(workspace, call), () => ledger.locate({ workspace }, detached(call)));

  return {
    locate,
    async onHost(workspace, call, work) {
      const key = keyOf(workspace, call);
      const untilMs = Date.now() + PATIENCE_MS;
      for (let moves = 0; ;) {
        let location: Location | undefined;
        try {
          location = await locate(workspace, call);
          return await work(location.address, location.placement as Placement);
        } catch (error) {
          if (hasCode(error, 'WORKSPACE_RESTORED')) restored.set(key, location);
          if (!hasCode(error, 'STALE_PLACEMENT', 'UNAVAILABLE')) throw error;
          known.forget(key);
          if (error.code === 'STALE_PLACEMENT' && ++moves < MOST_MOVES) continue;
          // With no location, the ledger's own answer says that the host is away. A cause says that the ledger is.
          const isAway = location ? isUnsent(error) : !error.cause;
          if (!isAway || Date.now() > untilMs || call.signal?.aborted) throw error;
          await sleep(PAUSE_MS);
        }
      }
    },
    async ended(workspace, call, errorCode) {
      const location = errorCode === 'WORKSPACE_RESTORED' && restored.get(keyOf(workspace, call));
      if (!location) return;
      restored.delete(keyOf(workspace, call));
      // If this fails, the news is told again.
      await ledger.forgetLostCalls({ placement: location.placement }, call).catch(() => undefined);
    },
  };
}
