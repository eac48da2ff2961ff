import type { TranscriptEntry } from '@turnyard/proto/ledger/v1/transcript';
import { createContext, type Rendered } from '../context/context';
import type { Rates } from '../context/masking';
import { assembleOpening } from '../opening/assemble';
import type { Settings } from '../plan/settings';
import type { Counter } from '../tokens/counter';
import type { Recording } from './recording';

/** The settings under which nothing is ever masked or cut. */
export const sendingEverything = (settings: Settings): Settings => ({
  ...settings,
  keepResults: Infinity,
  capTokens: Infinity,
  capBytes: Infinity,
});

/** Anthropic refuses some ids that other models write, such as `functions.bash:0`. */
function withPlainIds(entry: TranscriptEntry): TranscriptEntry {
  const plain = (id: string) => id.replace(/[^\w-]/g, '_');
  const { reply, result } = entry;
  if (reply) return { reply: { ...reply, calls: reply.calls.map((call) => ({ ...call, id: plain(call.id) })) } };
  return result ? { result: { ...result, callId: plain(result.callId) } } : entry;
}

/** The request that the renderer would have made before each reply of a run, with that reply's recorded count. */
export function* requestsOf(
  { system, tools, entries }: Recording,
  settings: Settings,
  counter: Counter,
  rates?: Rates,
) {
  const context = createContext(assembleOpening({ settings, tools, system }, counter), counter);
  let rendered: Rendered | undefined;
  for (const [index, entry] of entries.entries()) {
    if (entry.reply) {
      // A request must end with something to answer, and a recording can lack it.
      if (index === 0 || entries[index - 1]?.reply) context.append([{ notice: 'Go on.' }]);
      rendered = context.render({ previous: rendered?.decisions, nowMs: 0, rates });
      yield { rendered, reported: entry.reply.inputTokens };
    }
    context.append([settings.provider === 'anthropic' ? withPlainIds(entry) : entry]);
  }
}
