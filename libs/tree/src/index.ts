// A directory as a stream of entries. Clients use it too, so it runs on any system.
export { PIECE_BYTES, cleanPath, inBatches, secondsOf } from './entries';
export { IGNORE_FILE, IgnoreRules, isIgnoreFile, linesOf, rulesText } from './ignore-rules';
export { readDirectory } from './read-directory';
export { secretOf, type Secret } from './secrets';
export { writeDirectory } from './write-directory';
