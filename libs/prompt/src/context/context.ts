import { TurnyardError } from '@turnyard/errors';
import { StopReason, type TranscriptEntry } from '@turnyard/proto/ledger/v1/transcript';
import type { Parameters } from '@turnyard/providers';
import type { Opening } from '../opening/assemble';
import type { Counter } from '../tokens/counter';
import { estimate, isPlausible, type Report } from '../tokens/estimate';
import type { Block } from './blocks';
import { chooseBreakpoints } from './breakpoints';
import { decide, type Rewrite } from './decide';
import { WHOLE, type Decisions, type View } from './decisions';
import { createFrame, sizeOf } from './frame';
import { createHistory, type History } from './history';
import { sharedStart, type Rates } from './masking';
import { segmentOf, segmentsOf, type Section, type Segment } from './segments';
import { unansweredCalls, type Turn } from './turns';

export interface RenderRequest {
  /** What the last rendered turn decided. */
  previous?: Decisions;
  nowMs: number;
  rates?: Rates;
  /** For this turn only, over the session's. */
  parameters?: Parameters;
}

export interface Rendered {
  /** The body is their texts, joined. */
  segments: Segment[];
  decisions: Decisions;
  bytes: number;
  tokens: number;
  tokensAreEstimated: boolean;
  inputTokensAtMost: number;
  maxOutputTokens: number;
  /** The tokens that masking and cuts keep out of this request. */
  savedTokens: number;
  rewrite?: Rewrite;
  /** The reply will be a summary for Turnyard, not the end of the work. */
  asksForSummary: boolean;
}

export interface Context {
  /** How many entries it holds. */
  readonly length: number;
  append(entries: TranscriptEntry[]): void;
  /** Depends only on the opening, the entries and the request: a render that is never stored changes nothing. */
  render(request: RenderRequest): Rendered;
}

const ASK =
  'Older turns are about to be cut to fit the prompt. Call no tool now. Write a short summary for yourself: what you did, what you learned, what failed, and what is left. The work goes on after it.';

/** What a provider adds unseen, such as its instructions for using tools. */
const HIDDEN_TOKENS_AT_MOST = 1024;

function checkAnswered(newest: Turn): void {
  const calls = unansweredCalls(newest).map(({ name, id }) => `${name} (${id})`);
  if (calls.length > 0) throw new TurnyardError('RESULTS_MISSING', `No result has come for ${calls.join(', ')}.`);
}

function checkEnd(blocks: Block[], newest: Turn): void {
  const role = blocks.at(-1)?.piece.role ?? 'system';
  if (role === 'system') throw new TurnyardError('NOTHING_TO_ANSWER', 'The session has no message yet.');
  if (role === 'assistant' && newest.reply?.value.stopReason !== StopReason.PAUSED)
    throw new TurnyardError('NOTHING_TO_ANSWER', "Nothing has come since the model's last reply.");
}

/** The provider's count of the last request, or else the one before that. */
function reportOf(history: History, previous: Decisions | undefined): Report | undefined {
  if (!previous) return undefined;
  const reported = history.turns[previous.turns]?.reply?.value.inputTokens ?? 0;
  const report = { reported, counted: previous.counted, reasoning: previous.reasoning, entries: previous.entries };
  return isPlausible(report) ? report : previous.report;
}

/** Renders a session's requests. It keeps what it has written and counted, so one more turn costs what is new. */
export function createContext(opening: Opening, counter: Counter): Context {
  const { settings } = opening;
  const frame = createFrame(opening, counter);
  const history = createHistory(opening, frame, counter);
  const ask = frame.make.user({ text: ASK, images: [] }, 'notice', Infinity);
  const mark = segmentOf({ section: 'breakpoint', text: frame.format.breakpoint?.(settings.cache) ?? '', tokens: 0 });

  function tokensAtMost(blocks: Block[], report: Report | undefined, closingBytes: number): number {
    const sum = (some: Block[]) => some.reduce((total, block) => total + block.tokensAtMost, closingBytes);
    const whole = sum(blocks) + frame.head.bytes + HIDDEN_TOKENS_AT_MOST;
    if (!report) return whole;
    const unreported = blocks.filter(({ entry, section }) => entry >= report.entries || section === 'summary');
    return Math.min(whole, report.reported + sum(unreported));
  }

  function render({ previous, nowMs, rates, parameters }: RenderRequest): Rendered {
    const newest = history.turns.at(-1) as Turn;
    checkAnswered(newest);
    const closing = frame.closing(parameters);
    const report = reportOf(history, previous);
    function measure(blocks: Block[]) {
      const size = sizeOf(frame, closing, blocks, report?.entries);
      return { tokens: estimate(counter, report, size), ...size };
    }
    const show = (view: View, isAsking = false) => (isAsking ? [...history.show(view), ask] : history.show(view));
    const fixed = measure(history.show(WHOLE, 1));
    const share = (used: number, least: number, cap: number) =>
      used > cap ? Infinity : (used - least) / Math.max(1, cap - least);
    function fullness(view: View, isAsking?: boolean): number {
      const { tokens, bytes } = measure(show(view, isAsking));
      return Math.max(share(tokens, fixed.tokens, settings.capTokens), share(bytes, fixed.bytes, settings.capBytes));
    }

    const { view, rewrite, staleTokensSent, asksForSummary } = decide({
      settings,
      history,
      previous,
      nowMs,
      rates,
      fullness,
    });
    const blocks = show(view, asksForSummary);
    checkEnd(blocks, newest);
    const size = measure(blocks);
    if (size.tokens > settings.capTokens || size.bytes > settings.capBytes) throw overCap(size, settings, blocks);

    const uncut = rewrite ? show(previous?.view ?? WHOLE) : blocks;
    const sent = uncut.findLastIndex(({ entry }) => entry < (previous?.entries ?? 0)) + 1;
    const places = {
      cached: Math.min(sent, sharedStart(uncut, blocks)),
      masked: history.show(view, view.maskedBefore).length,
      opening: history.show(WHOLE, 1).length,
    };
    const marked = chooseBreakpoints(blocks, places, settings.provider !== 'anthropic');
    const segments = segmentsOf(frame, closing, blocks, marked, mark);
    const savedTokens = Math.max(0, (previous?.savedTokens ?? 0) + measure(uncut).counted - size.counted);
    history.forget(view);

    return {
      segments,
      decisions: {
        version: 1,
        view,
        entries: history.entries(),
        turns: history.turns.length,
        renderedAtMs: nowMs,
        counted: size.counted,
        reasoning: size.reasoning,
        report,
        staleTokensSent,
        savedTokens,
        askedForSummary: asksForSummary,
      },
      bytes: segments.reduce((sum, { bytes }) => sum + bytes, 0),
      tokens: size.tokens,
      tokensAreEstimated: !counter.isExact,
      inputTokensAtMost: Math.max(size.tokens, tokensAtMost(blocks, report, closing.text.length)),
      maxOutputTokens: closing.maxOutputTokens,
      savedTokens: Math.round(savedTokens * (report ? report.reported / report.counted : 1)),
      rewrite,
      asksForSummary,
    };
  }

  return {
    get length() {
      return history.entries();
    },
    append: history.append,
    render,
  };
}

/** Blames the larger of the two things that a client can change and that no cut removes. */
function overCap(
  size: { tokens: number; bytes: number },
  { capTokens, capBytes }: Opening['settings'],
  blocks: Block[],
): TurnyardError {
  const [unit, cap] = size.tokens > capTokens ? (['tokens', capTokens] as const) : (['bytes', capBytes] as const);
  const sum = (section: Section) =>
    blocks.reduce((total, block) => total + (block.section === section ? block[unit] : 0), 0);
  const [cause, remedy] =
    sum('assistant') > sum('user')
      ? [
          'The newest reply is too large. One with reasoning goes back whole, calls included, and any other keeps every call.',
          'a lower max_output_tokens',
        ]
      : ['The opening and the first messages cannot be cut.', 'a shorter first message'];
  return new TurnyardError(
    'PROMPT_REFUSED',
    `${cause} The request would take ${size[unit]} ${unit}, and the cap is ${cap}.`,
    { hint: `Start a session with a larger cap, or with ${remedy}.` },
  );
}
