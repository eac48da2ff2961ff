import { createHash } from 'node:crypto';
import type { Directory } from '@turnyard/confine';
import { checkLimit, limits } from '@turnyard/limits';
import ignore, { type Ignore } from 'ignore';
import { quote } from '../scope';

/** One .gitignore. */
interface Layer {
  /** Its directory, from the workspace's root, with a final slash unless it is the root. */
  base: string;
  hash: string;
  matcher: Ignore;
}

/** The .gitignore files that apply in a directory, the nearest first. */
export type Rules = Layer[];

/** `ignore` matches as git does, and never backtracks. */
export const createMatcher = (patterns: (string | Ignore)[]): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

/** A glob that matches only this text. */
export const literalGlob = (text: string): string => text.replace(/[\\*?[\]{}! #]/g, '\\$&');

/** Equal for rules that are equal. */
export const keyOf = (rules: Rules): string => rules.map(({ base, hash }) => `${base.length}:${hash}`).join();

/**
 * The rules in the directory at `base`, and the stats of its own .gitignore. As in git, one that is a symlink does not
 * count: it could lead to a file outside, whose lines would then show in what a search skips.
 */
export async function readRules(directory: Directory, base: string, inherited: Rules) {
  using file = directory.openFile('.gitignore');
  if (!file) return { rules: inherited };
  checkLimit('gitignoreBytes', file.size, `Shorten ${quote(`${base}.gitignore`)}.`);
  const content = await file.read();
  const lines = new TextDecoder().decode(content).split(/\r?\n/);
  const matcher = createMatcher(lines.filter((line) => line.length <= limits.globBytes));
  const hash = createHash('sha256').update(content).digest('base64');
  return { rules: [{ base, hash, matcher }, ...inherited], stats: file.stats };
}

/** `path` is from the workspace's root, and ends in a slash for a directory. */
export function isIgnored(rules: Rules, path: string): boolean {
  for (const { base, matcher } of rules) {
    const { ignored, unignored } = matcher.test(path.slice(base.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules for what is in a directory that one file ignores and a nearer one takes back. */
export const entering = (rules: Rules, path: string): Rules =>
  rules.map((layer) => {
    const below = path.slice(layer.base.length);
    if (!layer.matcher.ignores(below)) return layer;
    return { ...layer, matcher: createMatcher([layer.matcher, `!/${literalGlob(below)}`]) };
  });

/** The rules for a directory that the caller named: without any that would hide a file in it whatever its name. */
export const named = (rules: Rules, path: string): Rules =>
  rules.filter(({ base, matcher }) => !matcher.ignores(`${path.slice(base.length)}\u0001`));
