import { hash } from 'node:crypto';
import { descend, splitPath, writeWhole, type Directory } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import { Redo } from '@turnyard/proto/host/v1/workspaces';
import type { Change } from '@turnyard/proto/ledger/v1/placement';
import { encode } from '@turnyard/rpc';
import type { Host } from '../host';
import type { Copy } from '../volume/copy';
import type { Write } from '../workspaces/access';

const BLOCK_BYTES = 1024;

/** How many bytes are equal, going by blocks. `at` gives a block's start from its distance and length. */
function equalRun(a: Buffer, b: Buffer, most: number, at: (buffer: Buffer, run: number, length: number) => number) {
  let run = 0;
  for (const length of [BLOCK_BYTES, 1]) {
    for (; run + length <= most; run += length) {
      const [inA, inB] = [at(a, run, length), at(b, run, length)];
      if (length === 1 ? a[inA] !== b[inB] : a.compare(b, inB, inB + length, inA, inA + length) !== 0) break;
    }
  }
  return run;
}

/** An edit's record holds only the bytes that changed. */
export function redoOf({ path, before, after }: Write): Buffer {
  if (!before) return encode(Redo, { path: Buffer.from(path), inserted: after });
  const shorter = Math.min(before.length, after.length);
  const offset = equalRun(before, after, shorter, (_, run) => run);
  const tail = equalRun(before, after, shorter - offset, (buffer, run, length) => buffer.length - run - length);
  return encode(Redo, {
    path: Buffer.from(path),
    beforeHash: hash('sha256', before, 'buffer'),
    offset,
    removed: before.length - offset - tail,
    inserted: after.subarray(offset, after.length - tail),
  });
}

/** Makes a write again, unless the file is not what it was made on. */
export async function applyRedo(root: Directory, redo: Buffer): Promise<boolean> {
  const { path, beforeHash, offset, removed, inserted } = Redo.decode(redo);
  const isEdit = beforeHash.length > 0;
  const names = splitPath(path);
  const name = names.pop() as Buffer;
  using parent = descend(root, names, { create: !isEdit });
  using file = parent?.openFile(name);
  if (!parent || parent.lstat(name)?.isDirectory()) return false;
  const before = isEdit && file && file.size <= limits.editFileBytes ? await file.read() : undefined;
  if (isEdit && !(before && hash('sha256', before, 'buffer').equals(beforeHash))) return false;
  const content = before ? [before.subarray(0, offset), inserted, before.subarray(offset + removed)] : inserted;
  await writeWhole(parent, name, content, { mode: file && Number(file.stats.mode) & 0o7777 });
  return true;
}

const NAMED_PATHS = 3;

function describe({ callId, changedPaths, changedCount, redo }: Change): string {
  if (changedCount === 0) return `${callId} (a command that may have changed files)`;
  const more = changedCount > NAMED_PATHS ? ` and ${changedCount - NAMED_PATHS} more` : '';
  const what = redo.length > 0 ? 'a write to' : 'a command that changed';
  return `${callId} (${what} ${changedPaths.slice(0, NAMED_PATHS).join(', ')}${more})`;
}

/** Applies the recorded changes that no checkpoint holds, and describes the calls of those that cannot be. */
export async function replay({ ledger }: Host, { tenant, placement, root }: Copy): Promise<string[]> {
  const lost: string[] = [];
  let pageToken = '';
  do {
    const page = await ledger.listChanges({ placement, pageToken }, { tenant });
    for (const change of page.changes)
      if (change.redo.length === 0 || !(await applyRedo(root, change.redo))) lost.push(describe(change));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return lost;
}
