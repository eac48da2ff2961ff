import { StopReason } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import type { ParsedReply } from '../format';

const optionalText = z.string().nullish();
const call = z.object({
  index: z.number().nullish(),
  id: optionalText,
  function: z.object({ name: optionalText, arguments: optionalText }).nullish(),
  // Gemini's compatible endpoint puts its thought signature here.
  extra_content: z.unknown().optional(),
});
const detail = z.looseObject({ type: optionalText, index: z.number().nullish() });
/** Mistral's reasoning models give a list of parts, with their thinking among them. */
const textParts = z
  .array(z.object({ text: optionalText }))
  .transform((parts) => parts.map(({ text }) => text ?? '').join(''));
const message = z.object({
  content: z.union([z.string(), textParts]).nullish(),
  refusal: optionalText,
  tool_calls: z.array(call).nullish(),
  // Reasoning that compatible servers want back: DeepSeek's and vLLM's, then OpenRouter's.
  reasoning_content: optionalText,
  reasoning_details: z.array(detail).nullish(),
});
const choice = z.object({ message, finish_reason: optionalText });
const completion = z.object({ choices: z.tuple([choice], z.unknown()) });
const chunks = z
  .array(z.object({ choices: z.array(z.object({ delta: message.nullish(), finish_reason: optionalText })).nullish() }))
  .refine((all) => all.some(({ choices }) => choices?.length), 'The stream has no chunk with a choice');

/** Any other reason is a normal end. Compatible servers have their own names for that, such as `eos`. */
const STOPS: Record<string, StopReason> = {
  tool_calls: StopReason.TOOL_CALLS,
  length: StopReason.LENGTH,
  model_length: StopReason.LENGTH,
  max_tokens: StopReason.LENGTH,
  content_filter: StopReason.REFUSED,
};

/** What compatible servers say of a reply that they gave up on. */
const FAILED = /error|abort|insufficient_system_resource/i;

function joinDetail(details: z.output<typeof detail>[], next: z.output<typeof detail>): void {
  const last = details.at(-1);
  const field = ['text', 'summary'].find((name) => next.type === `reasoning.${name}`);
  if (!field || !last || last.type !== next.type || last.index !== next.index) return void details.push(next);
  last[field] = `${(last[field] as string) ?? ''}${(next[field] as string) ?? ''}`;
  if (next.signature) last.signature = next.signature;
}

function join(stream: z.output<typeof chunks>): z.output<typeof choice> {
  const whole: z.output<typeof choice> = { message: {} };
  const calls: z.output<typeof call>[] = [];
  for (const { delta, finish_reason } of stream.flatMap(({ choices }) => choices ?? [])) {
    whole.finish_reason = finish_reason || whole.finish_reason;
    for (const field of ['content', 'refusal', 'reasoning_content'] as const) {
      if (delta?.[field] != null) whole.message[field] = (whole.message[field] ?? '') + delta[field];
    }
    for (const each of delta?.reasoning_details ?? []) joinDetail((whole.message.reasoning_details ??= []), each);
    for (const part of delta?.tool_calls ?? []) {
      // Some servers give every call the same index, or none, so a new id starts a new call too.
      const open = calls.findLast(({ index }) => index === part.index);
      if (!open || (part.id && open.id && part.id !== open.id)) calls.push(part);
      else {
        const [before, more] = [open.function, part.function];
        open.function = {
          name: before?.name || more?.name,
          arguments: (before?.arguments ?? '') + (more?.arguments ?? ''),
        };
        open.extra_content ??= part.extra_content;
      }
    }
  }
  whole.message.tool_calls = calls;
  return whole;
}

export function parse(raw: unknown, newCallId: (index: number) => string): ParsedReply {
  const { message, finish_reason } = Array.isArray(raw) ? join(chunks.parse(raw)) : completion.parse(raw).choices[0];
  const { content, refusal, reasoning_content, reasoning_details } = message;
  const ids = new Set<string>();
  const toolCalls = (message.tool_calls ?? []).map((each, index) => {
    const id = each.id && !ids.has(each.id) ? each.id : newCallId(index);
    ids.add(id);
    const target = { name: each.function?.name ?? '', arguments: each.function?.arguments || '{}' };
    return { id, type: 'function', function: target, extra_content: each.extra_content ?? undefined };
  });
  const text = content || refusal || '';
  const said = finish_reason ? (STOPS[finish_reason] ?? StopReason.FINISHED) : StopReason.UNSPECIFIED;
  const stop = refusal ? StopReason.REFUSED : said;
  return {
    text,
    calls: toolCalls.map(({ id, function: target }) => ({ id, name: target.name, argumentsJson: target.arguments })),
    stopReason: stop === StopReason.FINISHED && toolCalls.length > 0 ? StopReason.TOOL_CALLS : stop,
    failure: FAILED.test(finish_reason ?? '') ? `its finish reason is "${finish_reason}".` : undefined,
    hasReasoning:
      reasoning_content != null || Boolean(reasoning_details?.length) || toolCalls.some((each) => each.extra_content),
    native: [
      {
        role: 'assistant',
        content: text || null,
        reasoning_content: reasoning_content ?? undefined,
        reasoning_details: reasoning_details ?? undefined,
        tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
      },
    ],
  };
}
