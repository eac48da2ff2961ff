import { chunksOf, readChunks } from '../checkpoints/read';
import type { Tree } from '../checkpoints/tree';
import type { Store } from '../stores/store';

/** From a repository's configuration: its hash, and the least configuration with which git can read it, if it needs any. */
export function formatOf(configuration: string) {
  const isSha256 = /objectformat\s*=\s*sha256/i.test(configuration);
  const extensions =
    (isSha256 ? '\tobjectformat = sha256\n' : '') +
    (/refstorage\s*=\s*reftable/i.test(configuration) ? '\trefstorage = reftable\n' : '');
  return {
    algorithm: isSha256 ? 'sha256' : 'sha1',
    least: extensions && `[core]\n\trepositoryformatversion = 1\n[extensions]\n${extensions}`,
  };
}

/** A configuration of more than one chunk, which is at least 64 KiB, counts as none. */
export async function readFormat(store: Store, tenant: string, tree: Tree, path: string) {
  const node = tree.get(path);
  const bytes = node?.chunks.length === 1 ? await readChunks(store, tenant, chunksOf([[path, node]]))() : '';
  return formatOf(bytes.toString());
}
