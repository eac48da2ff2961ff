import type { File, Resolved } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import { callText, findFiles } from '@turnyard/tools';
import { notFound } from './not-found';
import { atPath, quote, type Scope } from './scope';

export const changedMeanwhile = (path: string | Buffer) =>
  new TurnyardError('FILE_CHANGED', `${quote(path)} was changed by a command during this call.`);

/** Opens the regular file that a path led to. Undefined if nothing is there. */
export function openFound({ path, directory, rest: [name], stats }: Resolved): File | undefined {
  if (!stats) return undefined;
  if (!name) {
    const list = callText(findFiles, { pattern: '*', path: path.toString() || '.' });
    throw new TurnyardError('NOT_A_FILE', `${quote(path)} is a directory.`, {
      hint: `Name a file in it. To list them: ${list}`,
    });
  }
  if (!stats.isFile()) {
    const kind = stats.isFIFO() ? 'FIFO' : stats.isSocket() ? 'socket' : 'device';
    throw new TurnyardError('NOT_A_FILE', `${quote(path)} is a ${kind}.`);
  }
  const file = directory.openFile(name);
  if (!file) throw changedMeanwhile(path);
  return file;
}

/** Runs `work` on the regular file at an agent's path. */
export const withFile = <Result>(
  scope: Scope,
  path: string,
  work: (file: File, found: Resolved) => Promise<Result>,
): Promise<Result> =>
  atPath(scope, path, async (found) => {
    using file = openFound(found);
    if (!file) throw await notFound(scope, found);
    return await work(file, found);
  });
