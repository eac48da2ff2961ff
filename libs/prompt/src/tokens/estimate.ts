import type { Counter } from './counter';

/** What a provider reported for an earlier request, and what was counted for it here. */
export interface Report {
  reported: number;
  counted: number;
  /** The part of `counted` that is reasoning, which is in the provider's own tokens already. */
  reasoning?: number;
  /** How many transcript entries that request covered. */
  entries: number;
}

/** New text may be of a dearer kind than what was reported on. */
const FRESH_MARGIN = 1.05;
/** A provider's own servers count one conversation a little differently from each other. */
const REPORT_MARGIN = 1.008;
/** What a provider usually adds unseen to a request of any length, such as Anthropic's 346 tokens on using tools. */
const OVERHEAD = 400;
/** What a shorter request has in excess is more likely further overhead than a finer vocabulary. */
const LEAST_SAMPLE = 1000;

/** A report far from the count is of something else, such as the sum over a server-side tool loop. */
export const isPlausible = ({ reported, counted }: Report): boolean =>
  reported >= counted / 3 && reported <= counted * 2 + 2000;

/** The provider's tokens for each counted one, at the least. */
const leastRatio = ({ reported, counted }: Report): number => Math.max(0, reported - OVERHEAD) / counted;

/** The provider's tokens for each counted one of new text. Neither overhead nor reasoning says anything of that. */
function textRatio({ firstFactor }: Counter, { reported, counted, reasoning = 0 }: Report): number {
  const [theirs, ours] = [reported - reasoning, counted - reasoning];
  const excess = Math.max(0, theirs - OVERHEAD - ours * firstFactor);
  return Math.min(theirs / ours, firstFactor + excess / Math.max(ours, LEAST_SAMPLE));
}

/** The provider's count for a request of `counted` tokens, of which `fresh` came after the report. */
export function estimate(
  counter: Counter,
  report: Report | undefined,
  { counted, fresh, freshReasoning }: { counted: number; fresh: number; freshReasoning: number },
): number {
  const { isExact, firstFactor } = counter;
  if (!report) return Math.ceil(counted * firstFactor);
  const change = counted - fresh - report.counted;
  const freshFactor = isExact ? 1 : Math.max(1, textRatio(counter, report)) * FRESH_MARGIN;
  // What masking took out may have been the cheaper part.
  const changeFactor = change > 0 ? freshFactor : leastRatio(report) * 0.9;
  const added = freshReasoning + (fresh - freshReasoning) * freshFactor;
  return Math.ceil(report.reported * (isExact ? 1 : REPORT_MARGIN) + change * changeFactor + added);
}
