export { cacheSeconds, bindsReasoning, isOpenAiModel, providerOf } from './models';
export type { Format, Parameters, Piece, Role, ToolSchema } from './format';
export { argumentsOf, isObject, toJson } from './json';
export { formats, parseReply, progressOf, providerNames, type ProviderName } from './providers';
export { completeParameters, mergeParameters } from './parameters';
export { readableRequest } from './readable';
