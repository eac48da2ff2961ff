import { bytesOf } from '@turnyard/confine';
import { directoryOf } from '@turnyard/tree';
import type { Tree } from '../checkpoints/tree';

/** What git runs, or is told by, in a repository. `commondir` points it at another directory's. */
const SETTINGS = new Set(['hooks', 'config', 'config.worktree', 'commondir']);

/** A name as macOS or Windows would match it: any case, without invisible characters or trailing dots and spaces. */
function folded(name: string): string {
  const text = bytesOf(name)
    .toString()
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();
  return text.slice(0, [...text].findLastIndex((each) => each !== '.' && each !== ' ') + 1);
}

const fold = (name: string) => (/^[\w.-]*\w$/.test(name) ? name.toLowerCase() : folded(name));

export const isDotGit = (name: string): boolean => ['.git', 'git~1'].includes(fold(name));

/**
 * Tells git's hooks and configuration, which would run an agent's code on a person's machine. git takes any directory
 * with a HEAD and objects for a repository, whatever its name, so such a one counts too.
 */
export function createIsGitSetting(tree: Tree): (path: string) => boolean {
  const split = (path: string) => [directoryOf(path), path.slice(path.lastIndexOf('/') + 1)] as const;
  const withHead = new Set<string>();
  const withObjects = new Set<string>();
  const named = new Set<string>();
  for (const path of tree.keys()) {
    const [directory, name] = split(path);
    if (isDotGit(name)) named.add(`${path}/`);
    else if (fold(name) === 'head') withHead.add(directory);
    else if (['objects', 'commondir'].includes(fold(name))) withObjects.add(directory);
  }
  return (path) => {
    const [directory, name] = split(path);
    if (isDotGit(name)) return tree.get(path)?.kind === 'symlink';
    return (
      (named.has(directory) || (withHead.has(directory) && withObjects.has(directory))) && SETTINGS.has(fold(name))
    );
  };
}
