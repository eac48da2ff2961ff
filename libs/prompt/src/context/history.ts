import type { TranscriptEntry } from '@turnyard/proto/ledger/v1/transcript';
import type { Opening } from '../opening/assemble';
import { greatestThat } from '../search';
import { clip, plural } from '../text';
import type { Counter } from '../tokens/counter';
import type { Block } from './blocks';
import type { View } from './decisions';
import { createForms } from './forms';
import { sizeOf, type Frame } from './frame';
import { summarizeTurns } from './summary';
import { addEntry, noTurns, resultCount, type Turn } from './turns';

/** Notices before the first reply stay for good, so they get only this share of the room that the rest leaves. */
const FIRST_NOTICES_SHARE = 1 / 4;

export type History = ReturnType<typeof createHistory>;

/** A session's transcript, and the blocks that show it under any view. */
export function createHistory({ settings, tools }: Opening, frame: Frame, { firstFactor }: Counter) {
  const turns = noTurns();
  const forms = createForms(frame.make, tools);
  /** The blocks of each turn in the forms that it was asked for, so that an unchanged turn costs one look-up. */
  const shown: (Map<number, Block[]> | undefined)[] = [];
  const summaries = new Map<string, Block>();
  /** One render asks for the same view several times. */
  let requests = new WeakMap<View, Block[]>();
  let entries = 0;
  let forgottenBefore = 1;
  let thinnedBefore = 1;

  /** About a sixteenth of the cap, and no more than a few pages. */
  const summaryBytes = Math.floor(Math.min(settings.capTokens / 5, settings.capBytes / 16, 12_000));

  /** Turn 0, which no view changes. */
  function firstBlocks(): Block[] {
    const turn = turns[0] as Turn;
    const form = { isMasked: false, withoutReasoning: false, isSummary: false };
    const clipped = (clippedTo?: number) => forms.blocksOf(turn, { ...form, clippedTo });
    const sizeWith = (blocks: Block[]) => sizeOf(frame, frame.closing(), [...frame.blocks, ...blocks]);
    const least = sizeWith(clipped(0));
    function fits(clippedTo?: number): boolean {
      const { counted, bytes } = sizeWith(clipped(clippedTo));
      return (
        counted - least.counted <= (settings.capTokens / firstFactor - least.counted) * FIRST_NOTICES_SHARE &&
        bytes - least.bytes <= (settings.capBytes - least.bytes) * FIRST_NOTICES_SHARE
      );
    }
    const longest = turn.rest.reduce((most, { value }) => Math.max(most, value.notice?.length ?? 0), 0);
    return fits() ? clipped() : clipped(greatestThat(longest, fits));
  }

  function blocksOf(index: number, view: View): Block[] {
    if (index === 0) return (shown[0] ??= new Map<number, Block[]>()).getOrInsertComputed(0, firstBlocks);
    const isMasked = index < view.maskedBefore;
    const withoutReasoning = index < view.reasoningFrom;
    const isSummary = view.summaryTurns.includes(index);
    const clippedTo = view.clipped?.turn === index ? view.clipped.characters : undefined;
    const key = +isMasked + 2 * +withoutReasoning + 4 * +isSummary + 8 * ((clippedTo ?? -1) + 1);
    const known = (shown[index] ??= new Map());
    let blocks = known.get(key);
    if (!blocks)
      known.set(
        key,
        (blocks = forms.blocksOf(turns[index] as Turn, { isMasked, withoutReasoning, isSummary, clippedTo })),
      );
    return blocks;
  }

  function summaryOf({ droppedBefore, summaryTurns }: View): Block {
    const writtenIn = summaryTurns.at(-1);
    const key = `${droppedBefore} ${writtenIn}`;
    let block = summaries.get(key);
    if (block) return block;
    const written = writtenIn && turns[writtenIn]?.reply?.value.text;
    const text = [
      droppedBefore > 1 && `[Cut to fit the prompt: the first ${plural(droppedBefore - 1, 'turn')}. The record says:]`,
      summarizeTurns(turns.slice(1, droppedBefore), summaryBytes),
      written && `Your own summary, written at turn ${writtenIn}:\n${clip(written, summaryBytes)}`,
    ];
    block = frame.make.user({ text: text.filter(Boolean).join('\n'), images: [] }, 'summary', -1);
    summaries.set(key, block);
    return block;
  }

  function gather(view: View, end: number): Block[] {
    const blocks = [...frame.blocks, ...blocksOf(0, view)];
    if (view.droppedBefore > 1 || view.summaryTurns.length > 0) blocks.push(summaryOf(view));
    for (let index = view.droppedBefore; index < end; index++) {
      for (const block of blocksOf(index, view)) blocks.push(block);
    }
    return blocks;
  }

  return {
    turns: turns as readonly Turn[],
    entries: () => entries,

    append(added: TranscriptEntry[]): void {
      requests = new WeakMap();
      for (const entry of added) {
        addEntry(turns, entries++, entry);
        shown[turns.length - 1] = undefined;
      }
    },

    /** The blocks of a request, with all turns or with those before `end`. */
    show: (view: View, end?: number): Block[] =>
      end === undefined ? requests.getOrInsertComputed(view, () => gather(view, turns.length)) : gather(view, end),

    /** The first of the turns that hold the newest results. The newest turn is always one of them. */
    firstKept(): number {
      let index = turns.length - 1;
      let kept = resultCount(turns[index] as Turn);
      while (index > 1 && kept < settings.keepResults) kept += resultCount(turns[--index] as Turn);
      return Math.max(1, index);
    },

    /** Frees the blocks that a view has no more use for. They are made again if an older view is asked for. */
    forget({ droppedBefore, maskedBefore, summaryTurns }: View): void {
      requests = new WeakMap();
      for (; thinnedBefore < maskedBefore; thinnedBefore++) {
        shown[thinnedBefore] = undefined;
        forms.forgetMasked(turns[thinnedBefore] as Turn);
      }
      for (; forgottenBefore < droppedBefore; forgottenBefore++) {
        shown[forgottenBefore] = undefined;
        forms.forget(turns[forgottenBefore] as Turn);
      }
      for (const key of summaries.keys()) if (key !== `${droppedBefore} ${summaryTurns.at(-1)}`) summaries.delete(key);
    },
  };
}
