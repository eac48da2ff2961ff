import { createHash } from 'node:crypto';
import type { Directory } from '@turnyard/confine';
import { checkLimit, limits } from '@turnyard/limits';
import { createMatcher, type Layer } from '@turnyard/tree';
import { quote } from '../scope';

/** The .gitignore files that apply in a directory, the nearest first. */
export type Rules = (Layer & { hash: string })[];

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

/** The rules for a directory that the caller named: without any that would hide a file in it whatever its name. */
export const named = (rules: Rules, path: string): Rules =>
  rules.filter(({ base, matcher }) => !matcher.ignores(`${path.slice(base.length)}\u0001`));
