import { StopReason } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import type { ParsedReply } from '../format';

const item = z.looseObject({ type: z.string() });
const response = z.object({
  output: z.array(item),
  status: z.string().nullish(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
});
const events = z
  .array(z.object({ type: z.string(), response: response.optional(), item: item.optional() }))
  .refine((all) => all.some((event) => event.response), 'The stream has no event with a response');
const parts = z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() }));
const call = z.object({ call_id: z.string().min(1), name: z.string(), arguments: z.string() });

/** The last event holds the whole output, unless the stream broke. */
function join(stream: z.output<typeof events>): z.output<typeof response> {
  const last = stream.findLast((event) => event.response)?.response;
  if (last?.output.length) return last;
  return { ...last, output: stream.flatMap(({ type, item }) => (type === 'response.output_item.done' && item) || []) };
}

/** Leaves out what the SDK's helpers add, which the API would refuse. */
function asSent({ parsed_arguments, ...each }: z.output<typeof item>): z.output<typeof item> {
  if (each.type !== 'message') return each;
  return { ...each, content: parts.parse(each.content).map(({ parsed, ...part }) => part) };
}

export function parse(raw: unknown): ParsedReply {
  const { output, status, incomplete_details } = Array.isArray(raw) ? join(events.parse(raw)) : response.parse(raw);
  // The API refuses reasoning that comes back without the item that it led to.
  const native = output.slice(0, output.findLastIndex(({ type }) => type !== 'reasoning') + 1).map(asSent);
  const said = native.flatMap((each) => (each.type === 'message' ? parts.parse(each.content) : []));
  const calls = native.filter(({ type }) => type === 'function_call').map((each) => call.parse(each));

  // A stream's response is unfinished until its last event. A whole reply has no more to come.
  const failures = ['failed', 'cancelled', ...(Array.isArray(raw) ? [] : ['queued', 'in_progress'])];

  function stopReason(): StopReason {
    if (incomplete_details?.reason === 'content_filter' || said.some((part) => part.refusal)) return StopReason.REFUSED;
    if (status === 'incomplete') return StopReason.LENGTH;
    if (status !== 'completed') return StopReason.UNSPECIFIED;
    return calls.length > 0 ? StopReason.TOOL_CALLS : StopReason.FINISHED;
  }

  return {
    text: said.map((part) => part.text ?? part.refusal ?? '').join(''),
    calls: calls.map((each) => ({ id: each.call_id, name: each.name, argumentsJson: each.arguments })),
    stopReason: stopReason(),
    failure: failures.includes(status ?? '') ? `its status is "${status}".` : undefined,
    hasReasoning: native.some(({ type }) => type === 'reasoning'),
    native,
  };
}
