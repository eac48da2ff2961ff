import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import type { Parameters } from './format';
import { isObject } from './json';
import { formats, type ProviderName } from './providers';

/** Checks a client's parameters, and adds the output limit that a turn's reservation rests on. */
export function completeParameters(
  { provider, model, maxOutputTokens }: { provider: ProviderName; model: string; maxOutputTokens: number },
  given: Parameters,
): { parameters: Parameters; maxOutputTokens: number } {
  const refuse = (message: string) => new TurnyardError('INVALID_ARGUMENT', message);
  const format = formats[provider];
  const reserved = format.reserved.find((name) => name in given);
  if (reserved) throw refuse(`The parameter "${reserved}" cannot be set: Turnyard decides what the model is shown.`);
  if (given.tools !== undefined && !Array.isArray(given.tools)) throw refuse('The parameter "tools" must be a list.');
  const config = isObject(given.generationConfig) ? given.generationConfig : {};
  if ([given.n, config.candidateCount, config.candidate_count].some((answers) => (answers ?? 1) !== 1))
    throw refuse('A turn has one reply, so the parameters cannot ask for several.');
  const { parameters, tokens } = format.limitOutput(given, maxOutputTokens, model);
  if (typeof tokens !== 'number' || !Number.isInteger(tokens) || tokens < 1 || tokens > limits.requestTokens)
    throw refuse(
      `The output limit must be a whole number from 1 to ${limits.requestTokens}, not ${JSON.stringify(tokens)}.`,
    );
  return { parameters, maxOutputTokens: tokens };
}

const camelCase = (name: string) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** Lays parameters over others. Gemini keeps most of its own in one object, and takes two spellings of each. */
export function mergeParameters(under: Parameters = {}, over: Parameters = {}): Parameters {
  const [earlier, later] = [under.generationConfig, over.generationConfig];
  if (!isObject(earlier) || !isObject(later)) return { ...under, ...over };
  const replaced = new Set(Object.keys(later).map(camelCase));
  const kept = Object.entries(earlier).filter(([name]) => !replaced.has(camelCase(name)));
  return { ...under, ...over, generationConfig: { ...Object.fromEntries(kept), ...later } };
}
