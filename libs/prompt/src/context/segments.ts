import type { Piece } from '@turnyard/providers';
import type { Block } from './blocks';
import type { Closing, Frame } from './frame';

export type Section =
  | 'tools'
  | 'system'
  | 'template'
  | 'knowledge'
  | 'bugs'
  | 'handoff'
  | 'reading'
  | 'transcript'
  | 'summary'
  | 'user'
  | 'assistant'
  | 'result'
  | 'masked'
  | 'notice'
  | 'parameters'
  | 'breakpoint';

/** A run of a request's body. One that did not change since the last turn is the same object. */
export interface Segment {
  text: string;
  bytes: number;
  /** As counted here, before any correction from reported usage. */
  tokens: number;
  section: Section;
  tool?: string;
  /** Its name in the store, which the renderer works out once. */
  hash?: string;
}

export const segmentOf = ({ text, tokens, section, tool }: Omit<Segment, 'bytes'>): Segment => ({
  text,
  bytes: Buffer.byteLength(text),
  tokens,
  section,
  tool,
  hash: undefined,
});

/**
 * The body. A block's segment starts with the closing brackets of the block before it, so a cache breakpoint can be a
 * segment of its own, and moving it changes no other.
 */
export function segmentsOf(
  frame: Frame,
  closing: Closing,
  blocks: Block[],
  marked: Set<Block>,
  mark: Segment,
): Segment[] {
  const { format, head } = frame;

  function lead(after: Piece | undefined, piece?: Piece): string {
    const text = (after?.tail ?? '') + format.between(after?.role, piece?.role);
    return !after && head.text === '{' ? text.slice(1) : text;
  }

  function place(block: Block, after: Piece | undefined): Segment[] {
    const { piece, section, tool, tokens, placed } = block;
    if (placed && placed.after?.role === after?.role && placed.after?.tail === after?.tail) return placed.segments;
    const segments = (block.slices ?? [{ text: piece.body, section, tool, tokens }]).map((slice, index) =>
      segmentOf(index > 0 ? slice : { ...slice, text: lead(after, piece) + slice.text }),
    );
    block.placed = { after, segments };
    return segments;
  }

  const segments = [head];
  let after: Piece | undefined;
  for (const block of blocks) {
    for (const segment of place(block, after)) segments.push(segment);
    if (marked.has(block)) segments.push(mark);
    after = block.piece;
  }
  segments.push(segmentOf({ section: 'parameters', text: lead(after) + closing.text, tokens: closing.tokens }));
  return segments;
}
