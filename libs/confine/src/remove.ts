import { randomUUID } from 'node:crypto';
import { hasErrno } from './descriptor';
import type { Directory } from './directory';
import type { Name } from './names';
import { createPace } from './pace';

/** What lies deeper is first moved to the top, so that a tree of any depth needs few descriptors. */
const MAX_DEPTH = 64;
/** Times that an entry may turn out to have changed under us. */
const MAX_RACES = 100;

/** Removes an entry and all below it, whatever its modes and depth. No symlink is followed. A missing one is no error. */
export async function remove(parent: Directory, name: Name): Promise<void> {
  const pace = createPace();
  let moves = 0;

  async function empty(directory: Directory, top: Directory, depth: number): Promise<void> {
    for (const entry of directory.list()) {
      await pace();
      if (entry.kind === 'directory' && depth >= MAX_DEPTH) {
        directory.rename(entry.name, top, randomUUID());
        moves++;
      } else await removeEntry(directory, entry.name, entry.kind === 'directory', top, depth);
    }
  }

  async function removeEntry(from: Directory, entry: Name, isDirectory: boolean, top?: Directory, depth = 0) {
    using directory = isDirectory ? from.openDirectory(entry) : undefined;
    if (!directory) return from.unlink(entry);
    await empty(directory, top ?? directory, depth + 1);
    from.removeDirectory(entry);
  }

  for (let races = 0; parent.lstat(name);) {
    const movesBefore = moves;
    try {
      await removeEntry(parent, name, true);
    } catch (error) {
      if (!hasErrno(error, 'ENOENT', 'ENOTEMPTY', 'ENOTDIR', 'EISDIR')) throw error;
      if (moves === movesBefore && ++races > MAX_RACES) throw error;
    }
  }
}
