import { randomUUID } from 'node:crypto';
import { createWriteStream, openSync, rmSync, type WriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import pLimit from 'p-limit';
import type { Host } from '../host';
import type { Chunk } from './node';

/** Small files share a pack, so that each does not cost an fsync or a request. A pack is collected only as a whole. */
const PACK_BYTES = 16 * 1024 * 1024;
const BACKLOG_BYTES = 4 * 1024 * 1024;

/** For the whole host, since an upload may hold its pack in memory. */
const uploads = pLimit(4);

/**
 * Packs on the local disk, on their way to the store. A pack is its chunks end to end, and nothing else. They are
 * written on another thread, for one checkpoint at a time.
 */
export class Spool {
  #open: { id: string; file: WriteStream; size: number; closed: Promise<unknown> } | undefined;
  /** Each with the end of its writing. */
  readonly #sealed = new Map<string, Promise<unknown>>();
  /** Packs that no checkpoint points to yet. */
  readonly #unused = new Set<string>();
  #unwrittenBytes = 0;
  #onWritten: (() => void) | undefined;
  #failure: unknown;

  constructor(
    private readonly host: Host,
    /** A staged copy moves, so its directory is asked for each time. */
    private readonly copy: { tenant: string; spool: string },
    /** For a caller that would otherwise wait for all its packs to be synced at once. */
    private readonly options = { syncsEachPack: false },
  ) {}

  /** `bytes` must not change afterwards. */
  append(bytes: Buffer, hash: string): Chunk {
    if (this.#open && this.#open.size + bytes.length > PACK_BYTES) this.seal();
    const open = (this.#open ??= this.#begin());
    const chunk = { hash, pack: open.id, offset: open.size, length: bytes.length };
    open.size += chunk.length;
    this.#unwrittenBytes += chunk.length;
    open.file.write(bytes, (error) => {
      this.#failure ??= error;
      this.#unwrittenBytes -= chunk.length;
      if (this.#unwrittenBytes === 0) this.#onWritten?.();
    });
    return chunk;
  }

  #begin() {
    const id = randomUUID();
    const path = join(this.copy.spool, id);
    const file = createWriteStream(path, { fd: openSync(path, 'wx', 0o600), flush: this.options.syncsEachPack });
    this.#unused.add(id);
    return { id, file, size: 0, closed: finished(file).catch((error: unknown) => (this.#failure ??= error)) };
  }

  async #settle(): Promise<void> {
    if (this.#unwrittenBytes > 0) await new Promise<void>((resolve) => (this.#onWritten = resolve));
  }

  /** Returns once all that was appended is written, and throws if any of it could not be. */
  async written(): Promise<void> {
    await this.#settle();
    if (this.#failure) throw this.#failure;
  }

  /** To be awaited between appends, so that few bytes wait in memory. */
  keepUp(): Promise<void> | undefined {
    return this.#unwrittenBytes > BACKLOG_BYTES || this.#failure ? this.written() : undefined;
  }

  /** For the packs of a checkpoint that has been taken. */
  keep(packs: Iterable<string>): void {
    for (const id of packs) this.#unused.delete(id);
  }

  /** Deletes what a checkpoint that failed has left, which on a full disk is all the room there was. */
  async dropUnused(): Promise<void> {
    await this.#settle();
    if (this.#failure || (this.#open && this.#unused.has(this.#open.id))) this.seal();
    if (this.#failure) await Promise.all(this.#sealed.values());
    for (const id of this.#unused) {
      this.#sealed.delete(id);
      rmSync(join(this.copy.spool, id), { force: true });
    }
    this.#unused.clear();
    this.#failure = undefined;
  }

  /** Ends the open pack, and gives all that have not been forgotten. */
  seal(): string[] {
    if (this.#open) {
      this.#open.file.end();
      this.#sealed.set(this.#open.id, this.#open.closed);
      this.#open = undefined;
    }
    return [...this.#sealed.keys()];
  }

  async upload(packs: string[]): Promise<void> {
    const { tenant, spool } = this.copy;
    // A checkpoint that is still being taken may have begun in one of these.
    await Promise.all(packs.map(async (id) => this.#sealed.get(id)));
    if (this.#failure) throw this.#failure;
    // First, or a crash could leave a pack in the store that nothing will ever collect.
    await this.host.ledger.addPacks({ packs }, { tenant });
    const outcomes = await Promise.allSettled(
      packs.map((id) => uploads(() => this.host.store.put({ tenant, id }, join(spool, id)))),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** For packs whose checkpoints are recorded. */
  async forget(packs: string[]): Promise<void> {
    for (const id of packs) this.#sealed.delete(id);
    await Promise.all(packs.map((id) => rm(join(this.copy.spool, id), { force: true })));
  }
}
