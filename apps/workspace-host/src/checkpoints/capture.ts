import type { BigIntStats } from 'node:fs';
import { byteString, createPace, type Directory, type File } from '@turnyard/confine';
import { Chunker, type Packer } from './chunker';
import { Cursor } from './cursor';
import { isSame, type Chunk, type Node } from './node';
import type { Scan } from './scan';
import { modifiedUsOf, stampOf } from './stamp';
import type { Changes, Tree } from './tree';

export function nodeOf(
  kind: Node['kind'],
  stats: BigIntStats,
  readMs: number,
  chunks: Chunk[] = [],
  target = '',
): Node {
  const mode = Number(stats.mode) & 0o7777;
  return { kind, mode, modifiedUs: modifiedUsOf(stats), chunks, target, stamp: stampOf(stats, readMs) };
}

async function chunksOf(file: File, packer: Packer): Promise<Chunk[]> {
  const chunker = new Chunker(packer);
  for await (const piece of file.chunks()) await chunker.add(piece);
  return chunker.finish();
}

async function read(
  parent: Directory,
  name: Buffer,
  old: Node | undefined,
  packer: Packer,
  room: { sizeBytes: number },
) {
  const readMs = Date.now();
  using file = parent.openFile(name);
  if (file) {
    // A command may have made it huge since the scan.
    room.sizeBytes -= file.size;
    return room.sizeBytes < 0 ? old : nodeOf('file', file.stats, readMs, await chunksOf(file, packer));
  }
  const stats = parent.lstat(name);
  if (stats?.isDirectory()) return nodeOf('directory', stats, readMs);
  const target = stats?.isSymbolicLink() && parent.readLink(name);
  return stats && target ? nodeOf('symlink', stats, readMs, [], byteString(target)) : undefined;
}

/** Reads the suspects, and gives what really differs from the tree. A command may be changing all of it meanwhile. */
export async function capture(
  root: Directory,
  tree: Tree,
  { suspects, gone }: Pick<Scan, 'suspects' | 'gone'>,
  { packer, mostBytes }: { packer: Packer; mostBytes: number },
): Promise<Changes> {
  const changes: Changes = new Map(gone.map((path) => [path, undefined]));
  const now = (path: string) => (changes.has(path) ? changes : tree).get(path);
  const room = { sizeBytes: mostBytes };
  using cursor = new Cursor(root);
  const pace = createPace();
  let lostDirectory = false;
  for (const path of suspects) {
    const old = tree.get(path);
    const place = cursor.seek(path);
    const node = place && (await read(place.parent, place.name, old, packer, room));
    if (!isSame(old, node)) changes.set(path, node);
    else tree.setStamp(path, node?.stamp);
    lostDirectory ||= old?.kind === 'directory' && node?.kind !== 'directory';
    await pace();
  }
  // A directory may have been swapped between the scan and the read, and a tree must hold nothing below a symlink.
  for (const path of lostDirectory ? [...tree.keys(), ...changes.keys()] : [...changes.keys()]) {
    for (let end = path.indexOf('/'); end > 0 && now(path); end = path.indexOf('/', end + 1))
      if (now(path.slice(0, end))?.kind !== 'directory') changes.set(path, undefined);
  }
  return changes;
}
