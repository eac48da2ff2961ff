import { tierIn } from '@turnyard/pricing';
import { applyRuns, createContext, loadCounter, type Context, type Decisions, type Opening } from '@turnyard/prompt';
import { PromptServiceDefinition, type Prompt } from '@turnyard/proto/ledger/v1/prompts';
import {
  RenderingServiceDefinition,
  type EntryPlace,
  type LoadTurnResponse,
} from '@turnyard/proto/ledger/v1/rendering';
import type { RenderRequest } from '@turnyard/proto/renderer/v1/renderer';
import type { Call } from '@turnyard/service';
import { LRUCache } from 'lru-cache';
import { artifactOf, sectionsOf } from './artifact';
import { objectIn, type Renderer } from './renderer';

/** A text is held as an entry, as JSON and as a segment. */
const COPIES = 3;
const ENTRY_OVERHEAD_BYTES = 500;
/** A replica is not told when a session ends, so it lets go of one that has been quiet this long. */
const IDLE_MS = 5 * 60_000;

/** What a replica keeps of a session. The ledger checks the caller's reach on every render, so a hit grants nothing. */
interface Held {
  opening: Opening;
  context: Context;
  last?: EntryPlace;
  generation: string;
  /** The hashes of the segments of turn `listedTurn`. */
  hashes: string[];
  listedTurn: number;
  bytes: number;
}

function sizeOf({ entries }: LoadTurnResponse): number {
  let bytes = 0;
  for (const { user, reply, result, notice } of entries) {
    bytes += ENTRY_OVERHEAD_BYTES + (reply?.nativeJson ?? (user ?? result)?.text ?? notice ?? '').length;
    for (const { data } of (user ?? result)?.images ?? []) bytes += data.length;
  }
  return bytes * COPIES;
}

export function createRender({ runtime, settings, recordingRefusals }: Renderer) {
  const ledger = runtime.ledger(RenderingServiceDefinition);
  const maxSize = settings.sessionCacheMib * 2 ** 20;
  const cache = new LRUCache<string, Held>({ maxSize, ttl: IDLE_MS, ttlResolution: 0, ttlAutopurge: true });
  const queues = new Map<string, Promise<unknown>>();

  async function takeIn(before: Held | undefined, loaded: LoadTurnResponse): Promise<Held> {
    let held = loaded.opening.length > 0 ? undefined : before;
    if (!held) {
      const opening = JSON.parse(loaded.opening.toString()) as Opening;
      const context = createContext(opening, await loadCounter(opening.settings.model, settings.tokenizerDir));
      held = {
        opening,
        context,
        generation: loaded.generation,
        hashes: [],
        listedTurn: 0,
        bytes: loaded.opening.length * COPIES,
      };
    }
    held.context.append(loaded.entries);
    return {
      ...held,
      last: loaded.last,
      hashes: loaded.isPruned ? [] : loaded.prompts.reduce((list, { runs }) => applyRuns(list, runs), held.hashes),
      listedTurn: loaded.turn - 1,
      bytes: held.bytes + sizeOf(loaded),
    };
  }

  /** Undefined if the session moved on while this was rendered. */
  async function renderAndStore(
    held: Held,
    loaded: LoadTurnResponse,
    request: RenderRequest,
    call: Call,
  ): Promise<Partial<Prompt> | undefined> {
    const { session } = request;
    const { turn, messages, rates } = loaded;
    const parameters = objectIn('parameters_json', request.parametersJson);
    const previous = loaded.decisions.length > 0 ? (JSON.parse(loaded.decisions.toString()) as Decisions) : undefined;
    const rendered = held.context.render({ previous, nowMs: Date.now(), rates, parameters });
    const { body, sha256, hashes, runs, fresh } = artifactOf(rendered.segments, held.hashes);
    const { tokens, tokensAreEstimated, savedTokens, rewrite, asksForSummary, inputTokensAtMost, maxOutputTokens } =
      rendered;
    const facts = { sha256, tokens, tokensAreEstimated, savedTokens, rewrite };
    const { provider, model, parameters: usual } = held.opening.settings;
    const { isStored, reservation } = await ledger.storePrompt(
      {
        session,
        turn,
        messages,
        record: { facts, runs },
        segments: fresh,
        decisions: Buffer.from(JSON.stringify(rendered.decisions)),
        asksForSummary,
        inputTokensAtMost,
        maxOutputTokens,
        sections: sectionsOf(rendered.segments),
        serviceTier: tierIn({ ...usual, ...parameters }),
      },
      call,
    );
    if (!isStored) return undefined;
    Object.assign(held, { hashes, listedTurn: turn });
    return { session, turn, provider, model, body, ...facts, reservation };
  }

  async function render(key: string, request: RenderRequest, call: Call): Promise<Partial<Prompt>> {
    const { session } = request;
    for (let held = cache.get(key); ;) {
      const loaded = await ledger.loadTurn(
        { session, turn: request.turn, after: held?.last, listedTurn: held?.listedTurn, generation: held?.generation },
        call,
      );
      if (loaded.isRendered)
        return runtime.ledger(PromptServiceDefinition).getPrompt({ session, turn: loaded.turn }, call);
      const current: Held = (held = await takeIn(held, loaded).catch((error: unknown) => {
        // It may have failed halfway.
        cache.delete(key);
        throw error;
      }));
      cache.set(key, current, { size: Math.min(current.bytes, maxSize) });
      if (loaded.hasMore) continue;
      const where = { plan: loaded.plan, session, workspace: loaded.workspace };
      const prompt = await recordingRefusals(call, where, () => renderAndStore(current, loaded, request, call));
      if (prompt) return prompt;
    }
  }

  /** One render of a session at a time, since they share what is held. */
  return (request: RenderRequest, call: Call): Promise<Partial<Prompt>> => {
    const key = `${call.tenant}\0${request.session}`;
    const result = (queues.get(key) ?? Promise.resolve()).then(() => render(key, request, call));
    const settled: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => queues.get(key) === settled && queues.delete(key));
    queues.set(key, settled);
    return result;
  };
}
