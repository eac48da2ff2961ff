// How the ignore files of a directory and of those above it combine.
import ignore, { type Ignore } from 'ignore';

/** One ignore file. A list of them has the nearest first. */
export interface Layer {
  /** Its directory, from the root, with a final slash unless it is the root. */
  base: string;
  matcher: Ignore;
}

/** `ignore` matches as git does, and never backtracks. */
export const createMatcher = (patterns: (string | Ignore)[], ignoreCase = false): Ignore =>
  ignore({ ignoreCase, allowRelativePaths: true }).add(patterns);

/** A glob that matches only this text. */
export const literalGlob = (text: string): string => text.replace(/[\\*?[\]{}! #]/g, '\\$&');

/** True if `path` is ignored, and false if a "!" rule takes it back. It is from the root, and a directory's ends in a slash. */
export function verdictOf(layers: Layer[], path: string): boolean | undefined {
  for (const { base, matcher } of layers) {
    const { ignored, unignored } = matcher.test(path.slice(base.length));
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

/** The layers for what is in a directory that one file ignores and a nearer one takes back. */
export const entering = <Each extends Layer>(layers: Each[], path: string): Each[] =>
  layers.map((layer) => {
    const below = path.slice(layer.base.length);
    if (!layer.matcher.ignores(below)) return layer;
    return { ...layer, matcher: createMatcher([layer.matcher, `!/${literalGlob(below)}`]) };
  });
