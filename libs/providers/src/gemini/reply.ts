import { StopReason } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import type { ParsedReply } from '../format';
import { toJson } from '../json';

const part = z.looseObject({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  functionCall: z.looseObject({ id: z.string().optional(), name: z.string(), args: z.unknown().optional() }).optional(),
});
const candidate = z.object({
  content: z.object({ parts: z.array(part).optional() }).optional(),
  finishReason: z.string().optional(),
  finishMessage: z.string().optional(),
});
const chunks = z
  .array(
    z.object({
      candidates: z.array(candidate).optional(),
      promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
    }),
  )
  .refine((all) => all.some((chunk) => chunk.candidates ?? chunk.promptFeedback), 'It has no candidates');

type Part = z.output<typeof part>;

const isPlainText = (each: Part | undefined) => each?.text !== undefined && Object.keys(each).length === 1;

/** Joins the text that a stream split. A part with a signature is never joined to another. */
function joinText(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const each of parts) {
    const last = joined.at(-1);
    if (last && isPlainText(last) && isPlainText(each)) last.text = `${last.text}${each.text}`;
    else if (each.text || !isPlainText(each)) joined.push(each);
  }
  return joined;
}

function stopOf(reason: string, hasCalls: boolean): StopReason {
  if (reason === 'STOP') return hasCalls ? StopReason.TOOL_CALLS : StopReason.FINISHED;
  if (reason === 'MAX_TOKENS' || reason === 'CONTINUATION') return StopReason.LENGTH;
  return /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|ESCALATION|MODEL_ARMOR/.test(reason)
    ? StopReason.REFUSED
    : StopReason.UNSPECIFIED;
}

export function parse(raw: unknown, newCallId: (index: number) => string): ParsedReply {
  const all = chunks.parse(Array.isArray(raw) ? raw : [raw]);
  const candidates = all.flatMap((chunk) => chunk.candidates?.[0] ?? []);
  const native = joinText(candidates.flatMap(({ content }) => content?.parts ?? []));
  const calls = native
    .flatMap(({ functionCall }) => functionCall ?? [])
    .map(({ id, name, args }, index) => ({ id: id || newCallId(index), name, argumentsJson: toJson(args ?? {}) }));
  const { finishReason: reason = '', finishMessage = '' } =
    candidates.findLast(({ finishReason }) => finishReason && finishReason !== 'FINISH_REASON_UNSPECIFIED') ?? {};
  const isBlocked = all.some(({ promptFeedback }) => promptFeedback?.blockReason);
  const stopReason = isBlocked ? StopReason.REFUSED : stopOf(reason, calls.length > 0);
  // Every other reason is a failure, such as MALFORMED_FUNCTION_CALL.
  const hasFailed = reason !== '' && stopReason === StopReason.UNSPECIFIED;
  return {
    text: native.map(({ text, thought }) => (thought ? '' : (text ?? ''))).join(''),
    calls,
    stopReason,
    failure: hasFailed ? `its finish reason is "${reason}". ${finishMessage}`.trim() : undefined,
    hasReasoning: native.some((each) => each.thought || each.thoughtSignature),
    native,
  };
}
