import { TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import {
  completeParameters,
  mergeParameters,
  providerNames,
  providerOf,
  type Parameters,
  type ProviderName,
} from '@turnyard/providers';

/** How a session's requests are made. It is fixed when the session starts. */
export interface Settings {
  provider: ProviderName;
  model: string;
  /** Applies unless the parameters hold a limit of their own. */
  maxOutputTokens: number;
  parameters: Parameters;
  capTokens: number;
  capBytes: number;
  keepResults: number;
  summary: 'computed' | 'model';
  cache: '5m' | '1h';
  earlierTranscriptTokens: number;
}

export const DEFAULTS = {
  maxOutputTokens: 8192,
  // With the output, it fits the 128,000 that nearly every current model takes.
  capTokens: 100_000,
  // Under the 20 MB that Gemini takes, the least of the four.
  capBytes: 16 * 1024 * 1024,
  keepResults: 10,
  summary: 'computed',
  cache: '5m',
  // Every turn pays for it again, and the handoff already holds what matters most.
  earlierTranscriptTokens: 4000,
} as const;

type Choices = Partial<Omit<Settings, 'provider' | 'summary'>> & { provider?: string; summary?: string };

function oneOf<Value extends string>(name: string, value: string, values: readonly Value[]): Value {
  if (values.includes(value as Value)) return value as Value;
  throw new TurnyardError('INVALID_ARGUMENT', `The ${name} must be one of ${values.join(', ')}, not "${value}".`);
}

/** Lays choices over a plan's settings, or over the defaults. As in protobuf, an empty name or a size of 0 is unset. */
export function resolveSettings(choices: Choices, base?: Settings): Settings {
  const model = choices.model || base?.model;
  if (!model) throw new TurnyardError('INVALID_ARGUMENT', 'A session needs a model, or a plan that names one.');
  const under = base ?? DEFAULTS;
  const provider = choices.provider || (model === base?.model ? base.provider : providerOf(model));
  const settings: Settings = {
    provider: oneOf('provider', provider, providerNames),
    model,
    maxOutputTokens: choices.maxOutputTokens || under.maxOutputTokens,
    parameters: mergeParameters(base?.parameters, choices.parameters),
    capTokens: choices.capTokens || under.capTokens,
    capBytes: choices.capBytes || under.capBytes,
    keepResults: choices.keepResults ?? under.keepResults,
    summary: oneOf('summary', choices.summary || under.summary, ['computed', 'model']),
    cache: choices.cache ?? under.cache,
    earlierTranscriptTokens: choices.earlierTranscriptTokens ?? under.earlierTranscriptTokens,
  };
  checkLimit('capBytes', settings.capBytes);
  completeParameters(settings, settings.parameters);
  return settings;
}
