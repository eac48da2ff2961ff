import type { Report } from '../tokens/estimate';

/** Which form each turn is shown in. Turns count from 1, by their replies. */
export interface View {
  /** Turns before this one are replaced by a summary. */
  droppedBefore: number;
  /** Turns before this one have stubs for their results. */
  maskedBefore: number;
  /** Turns before this one go without their reasoning, since what came before it has changed. */
  reasoningFrom: number;
  /** A turn that was over the cap on its own, and the length that its texts were cut to. */
  clipped?: { turn: number; characters: number };
  /** Turns whose reply is a summary that the model was asked for. The last one is in use. */
  summaryTurns: number[];
}

/** What one render passes to the next. With the opening and the transcript, it is all that another replica needs. */
export interface Decisions {
  version: 1;
  view: View;
  /** How many entries and turns the request covered. */
  entries: number;
  turns: number;
  renderedAtMs: number;
  counted: number;
  /** The part of `counted` that is reasoning. */
  reasoning?: number;
  report?: Report;
  /** The tokens that have been sent again since the last masking, though they could have been masked. */
  staleTokensSent: number;
  /** How much larger the request would be with nothing masked or cut. */
  savedTokens: number;
  askedForSummary: boolean;
}

export const WHOLE: View = { droppedBefore: 1, maskedBefore: 1, reasoningFrom: 1, summaryTurns: [] };
