import { byteString } from '@turnyard/confine';
import type { Host } from '../host';
import type { Copy } from '../volume/copy';
import { Builder } from './builder';
import { readEntries } from './read';
import { inTreeOrder, type Tree } from './tree';

/** Writes a tree's files into a staged copy, and stamps its nodes. CHECKPOINT_CORRUPT. */
export async function restore({ store }: Host, copy: Copy, tree: Tree): Promise<void> {
  const entries = readEntries(store, copy.tenant, tree, inTreeOrder(tree.keys()), { keeps: false });
  using builder = new Builder(copy.root, (path, { stamp }) => tree.setStamp(path, stamp));
  for await (const entry of entries) await builder.add(byteString(entry.path), entry);
  await builder.finish();
}
