import { posix } from 'node:path';
import { limits } from '@turnyard/limits';
import type { FindFilesRequest, FindFilesResponse } from '@turnyard/proto/host/v1/files';
import { notFound } from '../not-found';
import { atPath, type Scope } from '../scope';
import { checkNotWithheld, compileGlob } from './glob';
import { fromRoot } from './listing';
import { select, skippedIn, survey } from './survey';

export const findFiles = (scope: Scope, { path, glob, offset }: FindFilesRequest): Promise<FindFilesResponse> =>
  atPath(scope, path, async (start) => {
    if (!start.stats) throw await notFound(scope, start);
    const matches = compileGlob(glob, fromRoot(start, ''));
    const page = (paths: string[]) => paths.slice(offset, offset + limits.foundFiles);
    if (!start.stats.isDirectory()) {
      const paths = [start.path.toString()].filter((each) => matches(posix.basename(each)));
      return { paths: page(paths), total: paths.length, skipped: [] };
    }
    const tree = await survey(scope, start);
    const found = await select(scope, tree.entries, (entry) => entry.kind !== 'directory' && matches(entry.path));
    if (found.length === 0) checkNotWithheld(scope, fromRoot(start, ''), glob);
    return {
      paths: page(found.map((entry) => entry.path)).map((each) => fromRoot(start, each)),
      total: found.length,
      skipped: found.length === 0 ? skippedIn(start, tree, glob, matches) : [],
    };
  });
