import {
  close,
  closeSync,
  fchmodSync,
  fstatSync,
  fsync,
  read,
  readSync,
  writeFile,
  writeFileSync,
  type BigIntStats,
} from 'node:fs';
import { promisify } from 'node:util';

const readAsync = promisify(read);
const writeAsync = promisify(writeFile);
export const fsyncAsync = promisify(fsync);

/** Up to here, a trip to the thread pool costs more than the read or write itself. */
const SMALL_BYTES = 128 * 1024;
const CHUNK_BYTES = 1024 * 1024;

/** An open regular file. Close it, and only once nothing is being read or written. */
export class File {
  #fd: number;
  #stats: BigIntStats | undefined;

  constructor(fd: number, stats?: BigIntStats) {
    this.#fd = fd;
    this.#stats = stats;
  }

  /** As it was when it was opened; for a new file, when this was first asked. */
  get stats(): BigIntStats {
    return (this.#stats ??= fstatSync(this.#fd, { bigint: true }));
  }

  get fd(): number {
    return this.#fd;
  }

  get size(): number {
    return Number(this.stats.size);
  }

  /** At most `length` bytes from `position`, and none past `size`, so a file that keeps growing still ends. */
  async read(position = 0, length = this.size): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - position)));
    let filled = 0;
    while (filled < buffer.length) {
      const range = [buffer, filled, buffer.length - filled, position + filled] as const;
      const count =
        buffer.length <= SMALL_BYTES ? readSync(this.#fd, ...range) : (await readAsync(this.#fd, ...range)).bytesRead;
      if (count === 0) break;
      filled += count;
    }
    return buffer.subarray(0, filled);
  }

  /** The content from `position` on, in pieces that the caller may keep. */
  async *chunks(position = 0, chunkBytes = CHUNK_BYTES): AsyncGenerator<Buffer> {
    while (position < this.size) {
      const chunk = await this.read(position, chunkBytes);
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
    }
  }

  /** Appends all of `bytes`. */
  async write(bytes: Uint8Array): Promise<void> {
    if (bytes.length <= SMALL_BYTES) writeFileSync(this.#fd, bytes);
    else await writeAsync(this.#fd, bytes);
  }

  chmod(mode: number): void {
    fchmodSync(this.#fd, mode);
  }

  /** Returns once the content is on disk. */
  sync(): Promise<void> {
    return fsyncAsync(this.#fd);
  }

  /** For a file that has been replaced: its last close frees its blocks, which need hold up nobody. */
  closeBehind(): void {
    if (this.#fd >= 0) close(this.#fd, () => undefined);
    this.#fd = -1;
  }

  close(): void {
    if (this.#fd >= 0) closeSync(this.#fd);
    // The number will be given to another file, perhaps another tenant's.
    this.#fd = -1;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
