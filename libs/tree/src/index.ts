// A directory as a stream of entries. Clients use it too, so it runs on any system.
export { PIECE_BYTES, cleanPath, inBatches, secondsOf } from './entries';
export { directoryOf, IgnoreRules, linesOf } from './ignore-rules';
export { createMatcher, entering, literalGlob, verdictOf, type Layer } from './layers';
export { readDirectory } from './read-directory';
export { rulesAbove } from './rules-above';
export { savedText } from './saved-text';
export { secretOf, type Secret } from './secrets';
export { IGNORE_FILE, isIgnoreFile, WithholdingRules } from './withholding-rules';
export { writeDirectory } from './write-directory';
