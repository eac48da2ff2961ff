import { TurnyardError } from '@turnyard/errors';
import { StopReason, type Reply } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import { anthropic } from './anthropic/request';
import type { Format } from './format';
import { gemini } from './gemini/request';
import { toJson } from './json';
import { openAiChat } from './openai-chat/request';
import { openAiResponses } from './openai-responses/request';

export const formats = {
  anthropic,
  'openai-chat': openAiChat,
  'openai-responses': openAiResponses,
  gemini,
} satisfies Record<string, Format>;

export type ProviderName = keyof typeof formats;
export const providerNames = Object.keys(formats) as [ProviderName, ...ProviderName[]];

/** Reads a provider's reply, or the array of its stream's events. The caller fills in the token counts. */
export function parseReply(provider: ProviderName, raw: unknown, turn: number): Reply {
  try {
    const { native, ...reply } = formats[provider].parse(raw, (index) => `local_${turn}_${index}`);
    return { ...reply, nativeJson: toJson(native), inputTokens: 0, outputTokens: 0 };
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const [{ path, message }] = error.issues as [z.core.$ZodIssue];
    const where = path.length > 0 ? ` at ${z.core.toDotPath(path)}` : '';
    throw new TurnyardError('INVALID_REPLY', `This is not a reply in the ${provider} format${where}: ${message}.`);
  }
}

/** How much of a reply arrived. Until the provider has ended it, its usage is a running count. */
export function progressOf(provider: ProviderName, raw: unknown): 'none' | 'begun' | 'ended' {
  try {
    const { stopReason } = formats[provider].parse(raw, String);
    return stopReason === StopReason.UNSPECIFIED ? 'begun' : 'ended';
  } catch (error) {
    if (error instanceof z.ZodError) return 'none';
    throw error;
  }
}
