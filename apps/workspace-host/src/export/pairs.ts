// Which files a patch holds.
import { bytesOf, createPace } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import type { Withheld } from '@turnyard/proto/gateway/v1/workspaces';
import { directoryOf, IgnoreRules, linesOf, savedText } from '@turnyard/tree';
import { hasSameChunks, sizeOf, type Node } from '../checkpoints/node';
import { inTreeOrder, type Tree } from '../checkpoints/tree';
import type { IsBlocked } from '../workspaces/blocked';
import { isDotGit } from './git-settings';

/** One file's part of the patch. A side is missing if the file is new or deleted. */
export interface Pair {
  path: string;
  before?: Node;
  after?: Node;
}

export type Read = (nodes: [string, Node | undefined][]) => () => Promise<Buffer>;

export const modeOf = ({ kind, mode }: Node) => (kind === 'symlink' ? '120000' : mode & 0o100 ? '100755' : '100644');
export const hasSameContent = (a?: Node, b?: Node) => a && b && a.target === b.target && hasSameChunks(a, b);
const contentOf = (node?: Node) => node?.chunks.map(({ hash }) => hash).join();

export async function* piecesOf(node: Node | undefined, next: () => Promise<Buffer>): AsyncGenerator<Buffer> {
  if (node?.kind === 'symlink') yield bytesOf(node.target);
  for (let left = node?.chunks.length ?? 0; left > 0; left--) yield await next();
}

export async function wholeOf(node: Node | undefined, next: () => Promise<Buffer>): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(piecesOf(node, next)));
}

/** What git ignores would swamp the patch: build output, installed packages. */
async function gitignoreOf(tree: Tree, read: Read): Promise<IgnoreRules> {
  const rules = new IgnoreRules({ ignoreCase: false });
  const files = [...tree.keys()]
    .filter((path) => /(^|\/)\.gitignore$/.test(path))
    .map((path): [string, Node] => [path, tree.get(path) as Node])
    .filter(([, node]) => node.kind === 'file' && sizeOf(node) <= limits.ignoreFileBytes);
  const next = read(files);
  for (const [path, node] of files) rules.add(directoryOf(path), linesOf(savedText(await wholeOf(node, next))));
  return rules;
}

/** The highest directory of `path` that matches, or else the path. */
function highest(path: string, matches: (directory: string) => boolean | undefined): string {
  for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1))
    if (matches(path.slice(0, end))) return path.slice(0, end);
  return path;
}

export async function pairsOf({ from, to }: { from: Tree; to: Tree }, isBlocked: IsBlocked, read: Read) {
  const ignored = await gitignoreOf(to, read);
  const leaf = (node?: Node) => (node?.kind === 'directory' ? undefined : node);
  const pace = createPace();
  // Without the new place of a file that was only moved, the patch would delete it.
  const removed = new Set<string | undefined>();
  for (const path of from.keys()) if (!to.has(path)) removed.add(contentOf(from.get(path)));
  removed.delete('');

  const pairs: Pair[] = [];
  const reasons = new Map<string, string>();
  for (const path of inTreeOrder(new Set([...from.keys(), ...to.keys()]))) {
    await pace();
    const [before, after] = [leaf(from.get(path)), leaf(to.get(path))];
    if (before && after ? hasSameContent(before, after) && modeOf(before) === modeOf(after) : before === after)
      continue;
    if (path.split('/').some(isDotGit)) continue;
    if (isBlocked(path, false)) {
      const top = highest(path, (directory) => isBlocked(directory, true));
      reasons.set(top, 'a withheld path');
    } else if (!before && ignored.verdict(path, false) && !removed.has(contentOf(after))) {
      const top = highest(path, (directory) => ignored.verdict(directory, true));
      reasons.set(top, top === path ? 'new, and .gitignore lists it' : 'its new files, as .gitignore lists it');
    } else if (before && after && before.kind !== after.kind) pairs.push({ path, before }, { path, after });
    else pairs.push({ path, before, after });
  }
  return { pairs, leftOut: [...reasons].map(([path, reason]): Withheld => ({ path: bytesOf(path), reason })) };
}
