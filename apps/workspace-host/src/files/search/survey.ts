import { posix } from 'node:path';
import { createPace, descend, joinPath, splitPath } from '@turnyard/confine';
import { limits, pastLimit } from '@turnyard/limits';
import type { Scope } from '../scope';
import { readRules, type Rules } from './gitignore';
import { fromRoot, isCurrent, listingOf, type Listed, type Listing, type Start } from './listing';

const TOLD_SKIPS = 5;

/** What is below the start of a search. */
export interface Survey {
  /** All that the search covers, in the byte order of their paths. */
  entries: Listed[];
  /** What it passes over. Nothing below these is listed. */
  left: Listed[];
  /** Whether `isUnchanged` can be trusted. It cannot in the tick after a change. */
  isSettled: boolean;
  /** Whether each directory has had the same entries all the time since it was listed. */
  isUnchanged(): boolean;
}

async function rulesAbove({ workspace }: Scope, start: Start): Promise<Rules> {
  const names = splitPath(start.path);
  let rules: Rules = [];
  for (const depth of names.keys()) {
    const above = names.slice(0, depth);
    using directory = descend(workspace.root, above);
    if (!directory) break;
    ({ rules } = await readRules(directory, fromRoot({ path: joinPath(above) }, ''), rules));
  }
  return rules;
}

/** Lists all below `start` that is neither withheld nor ignored. No symlink is followed. */
export async function survey(scope: Scope, start: Start): Promise<Survey> {
  const pace = createPace(scope.signal);
  const entries: Listed[] = [];
  const left: Listed[] = [];
  const listings: (Listing | undefined)[] = [];

  async function visit(at: Listed | undefined, inherited: Rules): Promise<void> {
    await pace();
    const listing = await listingOf(scope, start, at, inherited);
    listings.push(listing);
    if (!listing) return;
    for (const entry of listing.entries) {
      (entry.left ? left : entries).push(entry);
      if (!entry.left && entry.kind === 'directory') await visit(entry, listing.rules);
    }
    if (entries.length > limits.searchEntries) throw pastLimit('searchEntries', 'Name a smaller directory in path.');
  }

  await visit(undefined, await rulesAbove(scope, start));
  return {
    entries,
    left,
    isSettled: listings.every((listing) => listing?.isSettled),
    isUnchanged: () => listings.every((listing) => listing && isCurrent(start, listing)),
  };
}

/** The entries that pass `test`. A glob is linear, but a million paths still take their time. */
export async function select(
  { signal }: Scope,
  entries: Listed[],
  test: (entry: Listed) => boolean,
): Promise<Listed[]> {
  const pace = createPace(signal);
  const selected: Listed[] = [];
  let tested = 0;
  for (const entry of entries) {
    if (test(entry)) selected.push(entry);
    // Reading the clock costs more than most tests.
    const pause = ++tested % 16 === 0 && pace();
    if (pause) await pause;
  }
  return selected;
}

/** The first few ignored paths in which something might have been found: directories first, and of those, any that `glob` names. */
export function skippedIn(start: Start, { left }: Survey, glob: string, matches: (path: string) => boolean): string[] {
  const ignored = left.filter((entry) => entry.left === 'ignored');
  const directories = ignored.filter(({ kind }) => kind === 'directory').map(({ path }) => `${path}/`);
  const byName = Map.groupBy(directories, (path) => posix.basename(path));
  const told = new Set([
    ...directories.filter((path) => `${glob}/`.includes(path)),
    ...byName.values().map(([first]) => first as string),
  ]);
  const files = ignored
    .filter(({ kind }) => kind === 'file')
    .slice(0, 1000)
    .map(({ path }) => path);
  return [...told, ...files.filter(matches)].slice(0, TOLD_SKIPS).map((path) => fromRoot(start, path));
}
