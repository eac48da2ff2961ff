import { TurnyardError } from '@turnyard/errors';
import {
  completeParameters,
  formats,
  mergeParameters,
  toJson,
  type Format,
  type Parameters,
  type Piece,
} from '@turnyard/providers';
import type { Opening, Part } from '../opening/assemble';
import { countingUpTo, type Counter } from '../tokens/counter';
import { createBlockMaker, MESSAGE_TOKENS, type Block, type BlockMaker } from './blocks';
import { segmentOf, type Segment } from './segments';

/** The parts of a session's requests that its transcript does not change. */
export interface Frame {
  format: Format;
  make: BlockMaker;
  /** The start of the body, with the tools. */
  head: Segment;
  /** The system prompt and the opening message. */
  blocks: Block[];
  closing(forThisTurn?: Parameters): Closing;
}

/** The end of the body: the parameters come last, so that a change in them changes no other segment. */
export interface Closing {
  text: string;
  tokens: number;
  maxOutputTokens: number;
}

/** The brackets and role between two blocks, and four breakpoints, at the most. */
const BETWEEN_BYTES = 48;
const BREAKPOINT_BYTES = 4 * 48;

export function createFrame({ settings, tools, system, message }: Opening, given: Counter): Frame {
  const { model, provider, capTokens } = settings;
  const counter = countingUpTo(capTokens, given);
  const format = formats[provider];
  const make = createBlockMaker(settings, counter);

  /** One message whose text is split by section, so that each section's cost can be told. */
  function sliced(parts: Part[], write: (text: string) => Piece): Block[] {
    const [first] = parts;
    if (!first) return [];
    const whole = parts.map(({ text }) => text).join('');
    const block = make.block(write(whole), first.section, -1, [whole]);
    const slices = parts.map(({ section, text }) => ({
      section,
      text: toJson(text).slice(1, -1),
      tokens: counter.count(text),
    }));
    const [start, end] = [slices[0], slices.at(-1)] as [Segment, Segment];
    // The text is the last string of the piece.
    const { body } = block.piece;
    const written = toJson(whole);
    const at = body.lastIndexOf(written);
    start.text = body.slice(0, at + 1) + start.text;
    start.tokens += MESSAGE_TOKENS;
    end.text += body.slice(at + written.length - 1);
    return [Object.assign(block, { slices, tokens: slices.reduce((sum, { tokens }) => sum + tokens, 0) })];
  }

  // Tools in the parameters are the provider's own, such as web search.
  const { tools: providersTools = [], ...parameters } = settings.parameters;
  // Providers refuse a tool's schema that does not say it is an object.
  const typed = tools.map((tool) => ({
    ...tool,
    inputSchema: { ...tool.inputSchema, type: tool.inputSchema.type ?? 'object' },
  }));
  const allTools = [...format.tools(typed), ...(providersTools as unknown[])];
  const text = toJson({ ...format.head(model), tools: allTools.length > 0 ? allTools : undefined }).slice(0, -1);
  const tokens = allTools.length > 0 ? counter.count(toJson(allTools)) : 0;

  function closing(forThisTurn: Parameters = {}): Closing {
    const completed = completeParameters(settings, mergeParameters(parameters, forThisTurn));
    const json = toJson(completed.parameters);
    // Of the parameters, the model reads only a response schema.
    return {
      text: `,${json.slice(1)}`,
      tokens: /schema/i.test(json) ? counter.count(json) : 0,
      maxOutputTokens: completed.maxOutputTokens,
    };
  }
  const usual = closing();

  return {
    format,
    make,
    head: segmentOf({ section: 'tools', text, tokens }),
    blocks: [
      ...sliced(system, (whole) => format.system(whole, model)),
      ...sliced(message, (whole) => format.user({ text: whole, images: [] }, model)),
    ],
    closing(forThisTurn) {
      if (forThisTurn?.tools !== undefined)
        throw new TurnyardError('INVALID_ARGUMENT', "A session's tools are fixed when it starts.");
      return forThisTurn ? closing(forThisTurn) : usual;
    },
  };
}

/** A request's counted tokens, those of them from entry `freshFrom` on, the reasoning in each, and a bound on its bytes. */
export function sizeOf({ head }: Frame, closing: Closing, blocks: Block[], freshFrom = 0) {
  let counted = head.tokens + closing.tokens;
  let bytes = head.bytes + Buffer.byteLength(closing.text) + BREAKPOINT_BYTES + BETWEEN_BYTES;
  let fresh = 0;
  let reasoning = 0;
  let freshReasoning = 0;
  for (const block of blocks) {
    counted += block.tokens;
    bytes += block.bytes + BETWEEN_BYTES;
    reasoning += block.reasoningTokens;
    if (block.entry < freshFrom) continue;
    fresh += block.tokens;
    freshReasoning += block.reasoningTokens;
  }
  return { counted, fresh, reasoning, freshReasoning, bytes };
}
