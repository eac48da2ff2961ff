import { lstatSync, readdirSync, readlinkSync, type BigIntStats, type Stats } from 'node:fs';
import { byteString, bytesOf, createPace, hasErrno, type Directory } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import type { Room } from '@turnyard/proto/host/v1/workspaces';
import { Cursor } from './cursor';
import type { Stamp } from './node';
import { matches } from './stamp';

/** No file system rounds a file up by more than this. */
const SLACK_BYTES = 128 * 1024;
const IF_THERE = { throwIfNoEntry: false } as const;
/** The clock is read once for this many entries. */
const STRIDE = 64;

export interface Surveyor {
  /** How the entry looked when it was last read. */
  stampAt?(path: string): Stamp | undefined;
  /** Told of each entry up to the limit, each directory first. No `stats` says that its stamp holds. False leaves it out. */
  see(path: string, stats?: BigIntStats): boolean | void;
}

/** A hole counts, as a restore fills it. So does space that is set aside past a file's end. */
function bytesTakenBy({ size, blocks }: Stats | BigIntStats): number {
  const allocated = Number(blocks) * 512;
  return allocated > Number(size) * 1.1 + SLACK_BYTES ? allocated : Number(size);
}

function namesIn(directory: Directory): string[] {
  try {
    return readdirSync(directory.cwd, 'latin1');
  } catch (error) {
    if (!hasErrno(error, 'EACCES')) throw error;
    return directory.list().map(({ name }) => byteString(name));
  }
}

/**
 * The entry's stats if its stamp holds. Going by its whole path takes under half the time of going by a descriptor. A
 * symlink on the way is followed, but leads to another inode, and so can only make the answer undefined.
 */
function ifUnchanged(hostPath: string, stamp: Stamp | undefined): Stats | undefined {
  try {
    const stats = stamp && lstatSync(/[\x80-\xff]/.test(hostPath) ? bytesOf(hostPath) : hostPath, IF_THERE);
    return stats && matches(stamp, stats) ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** The paths in a directory. They are kept with its stamp, since no entry can come or go while that holds. */
function pathsIn(directory: Directory, prefix: string, stamp?: Stamp): string[] {
  const paths = Array.from(new Set(namesIn(directory)), (name) => prefix + name);
  if (stamp && matches(stamp, directory.stats())) stamp.paths = paths;
  return paths;
}

/** Adds up what is below `root`. It follows every command, so an unchanged entry costs one system call and no promise. */
export async function survey(root: Directory, { stampAt, see }: Surveyor): Promise<Room> {
  const usage = { sizeBytes: 0, entries: 0 };
  const rootPath = `${readlinkSync(root.cwd, 'latin1')}/`;
  using cursor = new Cursor(root);
  const pace = createPace();

  function lstat(path: string): BigIntStats | undefined {
    const place = cursor.seek(path);
    return place?.parent.lstat(place.name);
  }

  function list(path: string, stamp?: Stamp): string[] {
    const inside = cursor.seek(`${path}/`);
    return inside ? pathsIn(inside.parent, `${path}/`, stamp) : [];
  }

  const levels = [pathsIn(root, '').values()];
  for (let steps = 1; levels.length > 0; steps++) {
    const pause = steps % STRIDE === 0 && pace();
    if (pause) await pause;
    const path = levels.at(-1)?.next().value;
    if (path === undefined) {
      levels.pop();
      continue;
    }
    const stamp = stampAt?.(path);
    const stats = ifUnchanged(rootPath + path, stamp) ?? lstat(path);
    if (!stats) continue;
    const changed = 'ctimeNs' in stats && !matches(stamp, stats) ? stats : undefined;
    if (usage.entries < limits.workspaceEntries && see(path, changed) === false) continue;
    // What cannot be walked cannot be measured or saved, so it fills the workspace.
    const fits = levels.length <= limits.directoryDepth && path.length <= limits.pathBytes;
    usage.entries += fits ? 1 : limits.workspaceEntries + 1;
    if (stats.isFile()) usage.sizeBytes += bytesTakenBy(stats);
    else if (fits && stats.isDirectory())
      levels.push((changed ? list(path) : (stamp?.paths ?? list(path, stamp))).values());
  }
  return usage;
}
