import { createFrame, sizeOf } from '../context/frame';
import type { Fault } from '../plan/fault';
import type { Stage } from '../plan/plan';
import type { Settings } from '../plan/settings';
import { jsonBytes } from '../text';
import type { Counter } from '../tokens/counter';
import type { Opening } from './assemble';
import { cut, type Cuttable, type MemorySlot } from './memory';

export interface Room {
  tokens: number;
  bytes: number;
}

function needOf(opening: Opening, counter: Counter): Room {
  const frame = createFrame(opening, counter);
  const { counted, bytes } = sizeOf(frame, frame.closing(), frame.blocks);
  return { tokens: Math.ceil(counted * counter.firstFactor), bytes };
}

/** What is left of half the cap. */
export function roomAfter(opening: Opening, counter: Counter): Room {
  const { tokens, bytes } = needOf(opening, counter);
  return {
    tokens: Math.floor(opening.settings.capTokens / 2) - tokens,
    bytes: Math.floor(opening.settings.capBytes / 2) - bytes,
  };
}

export function overflow(opening: Opening, room: Room, stage: Stage | undefined, counter: Counter): Fault {
  const { settings } = opening;
  const [unit, cap] =
    room.tokens < 0 ? (['tokens', settings.capTokens] as const) : (['bytes', settings.capBytes] as const);
  const half = Math.floor(cap / 2);
  const what = stage
    ? `The tools, templates and required {reading} of stage "${stage.name}"`
    : 'The tools and the system prompt';
  // Under the cap, a text that is far over it is counted only in part.
  const need = needOf({ ...opening, settings: { ...settings, capTokens: Infinity } }, counter)[unit];
  return {
    ...(stage?.reading[0]?.at ?? stage?.at),
    message: `${what} take ${need} ${unit}, but the opening gets at most ${half}, half the cap. Shorten them, or raise the cap to ${2 * need} ${unit}.`,
  };
}

/** The most that a slot may take, even if there is room for more. */
export function shareOf(slot: MemorySlot, { capTokens, capBytes, earlierTranscriptTokens }: Settings): Room {
  if (slot === 'knowledge') return { tokens: capTokens / 4, bytes: capBytes / 4 };
  return { tokens: slot === 'transcript' ? earlierTranscriptTokens : Infinity, bytes: Infinity };
}

/** Cuts a slot's value to fit, and takes from `room` what it needs beyond saying that all was left out. */
export function takeRoom(room: Room, list: Cuttable, slot: { uses: number; share: Room; counter: Counter }) {
  const { uses, share, counter } = slot;
  const tokensOf = (text: string) => counter.count(text) * counter.firstFactor;
  const least = list.show([]);
  const tokens = Math.min(room.tokens / uses + tokensOf(least), share.tokens);
  const bytes = Math.min(room.bytes / uses + jsonBytes(least), share.bytes);
  const taken = cut(list, (text) => jsonBytes(text) <= bytes && tokensOf(text) <= tokens);
  room.tokens -= uses * (tokensOf(taken.text) - tokensOf(least));
  room.bytes -= uses * (jsonBytes(taken.text) - jsonBytes(least));
  return taken;
}
