// Each chunk that is read is a buffer of its own, and V8 lets tens of MiB of them pile up before it looks.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_BYTES = 2 * 1024 * 1024;
let bytes = 0;
let collect: ((options: { type: 'minor' }) => void) | undefined;

/** Frees a flood of these by minor collections. Left to V8, it takes memory and then full collections. */
export function countGarbage({ length }: Uint8Array): void {
  if ((bytes += length) < COLLECT_BYTES) return;
  bytes = 0;
  // The function exists only in a context that is made after the flag is set.
  collect ??= (setFlagsFromString('--expose-gc'), runInNewContext('gc') as NonNullable<typeof collect>);
  collect({ type: 'minor' });
}
