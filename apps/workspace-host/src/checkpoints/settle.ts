import { bytesOf, descend, openFileAt } from '@turnyard/confine';
import { directoryOf } from '@turnyard/tree';
import type { Host } from '../host';
import type { Copy } from '../volume/copy';
import { syncFileSystem } from '../volume/sync';
import type { Changes } from './tree';

/** Past this, one sync of the file system is quicker, though it waits for the neighbours' writes too. */
const MOST_SYNCED_ALONE = 64;

/** Returns once what a command changed is on the node's disk. */
export async function settle({ volume }: Host, { root }: Copy, changes: Changes): Promise<void> {
  if (changes.size > MOST_SYNCED_ALONE) return syncFileSystem(volume.path);
  const parents = new Set([...changes.keys()].map(directoryOf));
  const opened = [
    ...[...changes].map(([path, node]) => (node?.kind === 'file' ? openFileAt(root, bytesOf(path)) : undefined)),
    ...[...parents].map((path) => descend(root, bytesOf(path))),
  ].filter((each) => each !== undefined);
  await Promise.all(opened.map((each) => each.sync().finally(() => each.close())));
}
