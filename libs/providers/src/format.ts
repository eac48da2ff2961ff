import type { Reply, ToolResult, UserMessage } from '@turnyard/proto/ledger/v1/transcript';
import { toJson } from './json';

export interface ToolSchema {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

/** Top-level fields of a request body, in the provider's own names. */
export type Parameters = Record<string, unknown>;

/** Pieces of one role that follow each other share a message, where the format nests them. */
export type Role = 'system' | 'user' | 'assistant' | 'results';

/** A run of JSON in a request. A cache breakpoint fits between `body` and `tail`, and only if there is a tail. */
export interface Piece {
  role: Role;
  body: string;
  tail: string;
}

/** What a format reads from a reply. */
export interface ParsedReply extends Pick<Reply, 'text' | 'calls' | 'stopReason' | 'hasReasoning'> {
  native: unknown[];
  /** The provider's reason, if it ended the reply as a failure. */
  failure?: string;
}

/** How one provider's requests are written and its replies read. */
export interface Format {
  /** Fields that Turnyard writes, or that would put context into the request which it cannot see. */
  reserved: string[];
  /** Adds the output limit unless the parameters hold one, and gives the limit that applies. */
  limitOutput(parameters: Parameters, tokens: number, model: string): { parameters: Parameters; tokens: unknown };
  /** The fields that come before the system prompt. */
  head(model: string): Parameters;
  tools(tools: ToolSchema[]): unknown[];
  /** The JSON between two pieces. No role means the start or the end of the conversation. */
  between(before: Role | undefined, after: Role | undefined): string;
  system(text: string, model: string): Piece;
  user(message: UserMessage, model: string): Piece;
  /** Nothing for a reply with no content, which providers refuse. */
  reply(reply: Reply, withoutReasoning: boolean): Piece | undefined;
  result(result: ToolResult, model: string): Piece;
  /** If false, a result's images must follow the turn's results in a user message. */
  hasImagesInResults: boolean;
  /** The JSON that marks a cache breakpoint, if the provider has such a thing. */
  breakpoint?(cache: '5m' | '1h'): string;
  parse(raw: unknown, newCallId: (index: number) => string): ParsedReply;
}

/** `tail` is the closing brackets from the last object that can take a breakpoint. */
export function piece(role: Role, values: unknown[], tail = ''): Piece {
  return { role, body: toJson(values).slice(1, -1 - tail.length), tail };
}

/** A reply as it came, if it came from a provider. */
export function nativeOf(reply: Reply): Record<string, unknown>[] | undefined {
  return reply.nativeJson ? (JSON.parse(reply.nativeJson) as Record<string, unknown>[]) : undefined;
}

/** The punctuation of a body that has its system prompt in one field, and then its conversation in `list`. */
export function layout(shape: {
  system?: [open: string, close: string];
  list: string;
  message?: { open(role: Role): string; close: string };
}): Format['between'] {
  const { system, list, message } = shape;
  return (before, after) => {
    if (system && after === 'system') return system[0];
    const open = after ? (message?.open(after) ?? '') : '';
    if (!before || (system && before === 'system')) return `${before ? system?.[1] : ''},"${list}":[${open}`;
    if (before === after) return ',';
    return `${message?.close ?? ''}${after ? `,${open}` : ']'}`;
  };
}
