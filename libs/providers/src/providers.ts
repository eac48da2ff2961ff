import { TurnyardError } from '@turnyard/errors';
import { StopReason, type Reply } from '@turnyard/proto/ledger/v1/transcript';
import { z } from 'zod';
import { anthropic } from './anthropic/request';
import { errorIn } from './errors';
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

const REASON_CHARACTERS = 500;

const failed = (reason: string) =>
  new TurnyardError(
    'INVALID_REPLY',
    `The provider reports a failure: ${reason.slice(0, REASON_CHARACTERS).toWellFormed()}`,
    {
      hint: 'Send it to FailTurn, and render again.',
    },
  );

/** Reads a provider's reply, or the array of its stream's events. The caller fills in the token counts. */
export function parseReply(provider: ProviderName, raw: unknown, turn: number): Reply {
  const reported = errorIn(raw);
  if (reported) throw failed(reported);
  try {
    const { native, failure, ...reply } = formats[provider].parse(raw, (index) => `local_${turn}_${index}`);
    if (failure) throw failed(failure);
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
    const { stopReason, failure } = formats[provider].parse(raw, String);
    return stopReason === StopReason.UNSPECIFIED && !failure ? 'begun' : 'ended';
  } catch (error) {
    if (error instanceof z.ZodError) return 'none';
    throw error;
  }
}
