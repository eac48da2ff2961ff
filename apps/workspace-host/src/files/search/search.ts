import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { byteString, type Directory, type File, type Resolved } from '@turnyard/confine';
import { checkLimit, limits } from '@turnyard/limits';
import type { SearchFilesRequest, SearchFilesResponse } from '@turnyard/proto/host/v1/files';
import pLimit from 'p-limit';
import { TICK_MS } from '../../checkpoints/stamp';
import { HEAD_BYTES, textEncodingOf } from '../encoding';
import { notFound } from '../not-found';
import { openFound } from '../open-file';
import { atPath, type Scope } from '../scope';
import { createTurns } from '../turns';
import { countHeld, type Counts } from './count';
import { checkNotWithheld, compileGlob } from './glob';
import { HELD_FILES } from './held-files';
import { searchInPlace } from './in-place';
import { fromRoot, type Listed } from './listing';
import type { Located } from './printed';
import { show } from './show';
import { select, skippedIn, survey } from './survey';

/** Each search is a process that uses every core. One workspace's slow ones must leave room for its neighbours'. */
const onNode = pLimit(Math.max(8, availableParallelism()));
const inWorkspace = createTurns(2);
const inSlot = <Result>(scope: Scope, work: () => Promise<Result>) => inWorkspace(scope, () => onNode(work));

const sum = (counts: Counts, files: Listed[]) =>
  files.reduce((total, { bytes }) => total + (counts.get(bytes) ?? 0), 0);

/** A few files are searched once, and counted only if the page is too small for them. */
async function searchFew({ signal }: Scope, request: SearchFilesRequest, start: Directory, files: Listed[]) {
  const { lines, total } = await show(request, start, files, signal);
  return { lines, total: total ?? sum(await countHeld(request, start, files, signal), files) };
}

/** Of many files, only those that the counts put on this page are searched for their lines. */
async function searchCounted(
  { signal }: Scope,
  request: SearchFilesRequest,
  start: Directory,
  files: Listed[],
  { counts, located }: { counts: Counts; located?: Located },
) {
  const onPage: Listed[] = [];
  let { offset } = request;
  let total = 0;
  for (const file of files) {
    const count = counts.get(file.bytes);
    if (!count) continue;
    if (total + count <= request.offset) offset -= count;
    else if (total < request.offset + limits.searchMatches) onPage.push(file);
    total += count;
  }
  return {
    lines: onPage.length > 0 ? (await show({ ...request, offset }, start, onPage, signal, located)).lines : [],
    total,
  };
}

async function searchDirectory(
  scope: Scope,
  request: SearchFilesRequest,
  start: Resolved,
  matches: (path: string) => boolean,
) {
  const { directory } = start;
  let tree = await survey(scope, start);
  const choose = () => select(scope, tree.entries, ({ kind, path }) => kind === 'file' && matches(path));
  let files = await choose();
  if (files.length === 0 && request.glob) checkNotWithheld(scope, fromRoot(start, ''), request.glob);
  if (files.length > HELD_FILES && !tree.isSettled) {
    await sleep(TICK_MS);
    tree = await survey(scope, start);
    files = await choose();
  }
  const found =
    files.length <= HELD_FILES
      ? undefined
      : ((await searchInPlace(request, directory, tree, files, scope.signal)) ?? {
          counts: await countHeld(request, directory, files, scope.signal),
        });
  const { lines, total } = await (found
    ? searchCounted(scope, request, directory, files, found)
    : searchFew(scope, request, directory, files));
  return {
    lines: lines.map((line) => ({ ...line, path: fromRoot(start, line.path) })),
    total,
    searchedFiles: files.length,
    skipped: total === 0 ? skippedIn(start, tree, request.glob, matches) : [],
  };
}

async function searchFile(
  scope: Scope,
  request: SearchFilesRequest,
  found: Resolved,
  matches: (path: string) => boolean,
) {
  const file = openFound(found) as File;
  textEncodingOf(await file.read(0, HEAD_BYTES).finally(() => file.close()), found.path);
  const only: Listed = { path: found.path.toString(), bytes: byteString(found.rest[0] as Buffer), kind: 'file' };
  const files = matches(posix.basename(only.path)) || matches(only.path) ? [only] : [];
  return { ...(await searchFew(scope, request, found.directory, files)), searchedFiles: files.length, skipped: [] };
}

export function searchFiles(scope: Scope, request: SearchFilesRequest): Promise<SearchFilesResponse> {
  checkLimit('patternBytes', Buffer.byteLength(request.pattern), 'Search for a part of it.');
  return inSlot(scope, () =>
    atPath(scope, request.path, async (found) => {
      if (!found.stats) throw await notFound(scope, found);
      const matches = request.glob ? compileGlob(request.glob, fromRoot(found, '')) : () => true;
      return (found.stats.isDirectory() ? searchDirectory : searchFile)(scope, request, found, matches);
    }),
  );
}
