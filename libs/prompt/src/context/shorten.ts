import type { Reply } from '@turnyard/proto/ledger/v1/transcript';
import { argumentsOf, isObject } from '@turnyard/providers';
import { plural } from '../text';

/** Anything longer is a file's content or a script. Its start is enough to tell what the call was. */
const BULKY_CHARACTERS = 240;
const KEPT_CHARACTERS = 100;
/** However short the texts must be, a call keeps this many of its arguments, and a list of its items. */
const LEAST_ITEMS = 16;

/** The code block of a reply whose action is text. The last fence closes it, since a script can hold fences. */
export function codeBlockOf(text: string): { start: number; end: number } | undefined {
  const fence = /^```\w*\r?\n/m.exec(text);
  const [start, end] = [fence ? fence.index + fence[0].length : Infinity, text.lastIndexOf('\n```')];
  return start < end ? { start, end } : undefined;
}

function shortText(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const kept = text.slice(0, Math.min(longest, KEPT_CHARACTERS));
  const start = kept.includes('\n', 1) ? kept.slice(0, kept.indexOf('\n', 1) + 1) : kept;
  return `${start.toWellFormed()}[${plural(text.length - start.length, 'character')} masked]`;
}

/** Bulk can also be many short items, so a list keeps as many of them as a text may have characters. */
function shortValue(value: unknown, longest: number): unknown {
  if (typeof value === 'string') return shortText(value, longest);
  if (!Array.isArray(value) && !isObject(value)) return value;
  const all = Object.entries(value);
  const kept = all.slice(0, Math.max(longest, LEAST_ITEMS)).map(([key, item]) => [key, shortValue(item, longest)]);
  if (kept.length < all.length) kept.push(['...', `[${plural(all.length - kept.length, 'item')} masked]`]);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

const shortArguments = (json: string, longest: number): string =>
  json.length <= longest ? json : JSON.stringify(shortValue(argumentsOf(json), longest));

/** An old reply without the bulk of its arguments. */
export function shorten(reply: Reply, hasTextAction: boolean, longest = BULKY_CHARACTERS): Reply {
  const calls = reply.calls.map((call) => ({ ...call, argumentsJson: shortArguments(call.argumentsJson, longest) }));
  const code = hasTextAction ? codeBlockOf(reply.text) : undefined;
  const text = code
    ? reply.text.slice(0, code.start) +
      shortText(reply.text.slice(code.start, code.end), longest) +
      reply.text.slice(code.end)
    : reply.text;
  return { ...reply, text, calls, nativeJson: '', hasReasoning: false };
}

export const isSame = (a: Reply, b: Reply): boolean =>
  a.text === b.text && a.calls.every((call, index) => call.argumentsJson === b.calls[index]?.argumentsJson);
