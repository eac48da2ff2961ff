import { StopReason } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import type { ParsedReply } from '../format';
import { argumentsOf, toJson } from '../json';

const optionalText = z.string().nullish();
const block = z.looseObject({ type: z.string() });
const message = z.object({ content: z.array(block), stop_reason: optionalText });
const toolUse = z.object({ id: z.string().min(1), name: z.string(), input: z.unknown() });
const events = z
  .array(
    z.object({
      type: z.string(),
      index: z.number().default(0),
      message: message.optional(),
      content_block: block.optional(),
      delta: z.looseObject({ stop_reason: optionalText, partial_json: optionalText }).optional(),
    }),
  )
  .refine((all) => all.some(({ type }) => type === 'message_start'), 'The stream has no message_start event');

type Block = z.output<typeof block>;

/** Any other reason is a normal end. */
const STOPS: Record<string, StopReason> = {
  tool_use: StopReason.TOOL_CALLS,
  max_tokens: StopReason.LENGTH,
  model_context_window_exceeded: StopReason.LENGTH,
  refusal: StopReason.REFUSED,
  pause_turn: StopReason.PAUSED,
  compaction: StopReason.PAUSED,
};

const FAILURES = ['schema_enforcement_failed', 'server_timeout'];

/** The blocks that the API binds to the conversation before them. */
export const isReasoning = ({ type }: Record<string, unknown>): boolean =>
  type === 'thinking' || type === 'redacted_thinking' || type === 'connector_text';

/** Builds the message from its events. `written` gets each call's arguments as they came, whole or not. */
function join(stream: z.output<typeof events>, written: Map<Block, string>): z.output<typeof message> {
  const blocks = new Map<number, Block>();
  let stop: string | null | undefined;
  for (const { message, index, content_block, delta } of stream) {
    message?.content.forEach((each, at) => blocks.set(at, each));
    if (content_block) blocks.set(index, content_block);
    stop = delta?.stop_reason ?? message?.stop_reason ?? stop;
    const target = blocks.get(index);
    if (!target || !delta?.type) continue;
    if (delta.partial_json) written.set(target, (written.get(target) ?? '') + delta.partial_json);
    if (delta.citation) ((target.citations ??= []) as unknown[]).push(delta.citation);
    if (delta.signature) target.signature = delta.signature;
    for (const field of ['text', 'thinking']) {
      if (typeof delta[field] === 'string') target[field] = `${(target[field] as string) ?? ''}${delta[field]}`;
    }
  }
  for (const [target, json] of written) target.input = argumentsOf(json);
  // Thinking that a broken stream left unsigned cannot be sent back.
  const content = [...blocks.values()].filter((each) => stop || each.type !== 'thinking' || each.signature);
  return { content, stop_reason: stop };
}

export function parse(raw: unknown): ParsedReply {
  const written = new Map<Block, string>();
  const { content, stop_reason } = Array.isArray(raw) ? join(events.parse(raw), written) : message.parse(raw);
  const textOf = (each: Block) => (each.type === 'text' ? z.string().parse(each.text) : '');
  return {
    text: content.map(textOf).join(''),
    calls: content
      .filter(({ type }) => type === 'tool_use')
      .map((each) => {
        const { id, name, input } = toolUse.parse(each);
        return { id, name, argumentsJson: written.get(each) ?? toJson(input ?? {}) };
      }),
    stopReason: stop_reason ? (STOPS[stop_reason] ?? StopReason.FINISHED) : StopReason.UNSPECIFIED,
    failure: FAILURES.includes(stop_reason ?? '') ? `its stop reason is "${stop_reason}".` : undefined,
    hasReasoning: content.some(isReasoning),
    // The API can write a blank text block, and refuses to take one back.
    native: content.filter((each) => each.type !== 'text' || textOf(each).trim()),
  };
}
