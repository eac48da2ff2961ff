import type { BigIntStats } from 'node:fs';
import { bytesOf, byteString, createPace, descend, isUnfinished, type Directory, type Kind } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import { entering, verdictOf } from '@turnyard/tree';
import { LRUCache } from 'lru-cache';
import { isSettled } from '../../checkpoints/stamp';
import type { Scope } from '../scope';
import { keyOf, named, readRules, type Rules } from './gitignore';

/** The directory in which a search starts. */
export interface Start {
  directory: Directory;
  /** From the workspace's root. */
  path: Buffer;
}

export interface Listed {
  /** From the start, for people and globs. */
  path: string;
  /** The same as a `byteString`, for the file system. */
  bytes: string;
  kind: Kind;
  /** "ignored" is told to the caller, who can name it. "hidden" is not. */
  left?: 'ignored' | 'hidden';
}

/** One directory's entries, with what the rules say of each. */
export interface Listing {
  /** In the byte order of their paths. */
  entries: Listed[];
  rules: Rules;
  /** The directory and its .gitignore, as they were. */
  stamps: { path: Buffer; stats: Pick<BigIntStats, 'dev' | 'ino' | 'ctimeNs'> }[];
  /** Whether any later change is sure to show in the stamps. */
  isSettled: boolean;
}

export const isCurrent = ({ directory }: Start, { stamps }: Listing): boolean =>
  stamps.every(({ path, stats }) => directory.isUnchanged(path, stats));

/** A path from the start, as a path from the workspace's root. */
export const fromRoot = (start: Pick<Start, 'path'>, path: string): string =>
  start.path.length > 0 ? `${start.path.toString()}/${path}` : path;

async function list(scope: Scope, start: Start, directory: Directory, at: Listed | undefined, inherited: Rules) {
  const [prefix, bytePrefix] = at ? [`${at.path}/`, `${at.bytes}/`] : ['', ''];
  const base = fromRoot(start, prefix);
  const nowMs = Date.now();
  const seen = [{ path: bytePrefix + '.', stats: directory.stats() }];
  const own = await readRules(directory, base, at ? entering(inherited, base) : inherited);
  if (own.stats) seen.push({ path: `${bytePrefix}.gitignore`, stats: own.stats });
  const rules = at || base === '' ? own.rules : named(own.rules, base);
  const isAtLimit = base.split('/').length > limits.directoryDepth;

  const pace = createPace(scope.signal);
  const entries: Listed[] = [];
  for (const { name: nameBytes, kind } of directory.list()) {
    const name = nameBytes.toString();
    const isDirectory = kind === 'directory';
    const entry: Listed = { path: prefix + name, bytes: bytePrefix + byteString(nameBytes), kind };
    if (
      kind === 'other' ||
      name === '.git' ||
      isUnfinished(name) ||
      scope.workspace.isBlocked(base + name, isDirectory)
    )
      entry.left = 'hidden';
    else if ((isDirectory && isAtLimit) || verdictOf(rules, base + name + (isDirectory ? '/' : '')))
      entry.left = 'ignored';
    entries.push(entry);
    const pause = pace();
    if (pause) await pause;
  }
  const sortKey = ({ bytes, kind }: Listed) => (kind === 'directory' ? `${bytes}/` : bytes);
  return {
    entries: entries.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1)),
    rules,
    stamps: seen.map(({ path, stats: { dev, ino, ctimeNs } }) => ({
      path: bytesOf(path),
      stats: { dev, ino, ctimeNs },
    })),
    isSettled: seen.every(({ stats }) => isSettled(stats, nowMs)),
  };
}

const kept = new LRUCache<string, Listing>({
  maxSize: 300_000,
  sizeCalculation: ({ entries }) => entries.length + 8,
  ttl: 600_000,
});

/**
 * Lists the directory `at`, or the start itself. Undefined if it has gone. A listing is kept, and is used again only
 * once its stamps have been checked against the disk, so a file just written is always in it.
 */
export async function listingOf(
  scope: Scope,
  start: Start,
  at: Listed | undefined,
  inherited: Rules,
): Promise<Listing | undefined> {
  const key = [scope.workspaceId, byteString(start.path), at?.bytes, keyOf(inherited)].join('\0');
  const known = kept.get(key);
  if (known && isCurrent(start, known)) return known;
  using directory = descend(start.directory, bytesOf(at?.bytes ?? ''));
  if (!directory) return undefined;
  const listing = await list(scope, start, directory, at, inherited);
  if (listing.isSettled) kept.set(key, listing);
  return listing;
}
