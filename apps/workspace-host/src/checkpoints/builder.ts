import { fstatSync, futimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytesOf, createPace, hasErrno, remove, type Directory, type File } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import { Entry_Kind, type Entry } from '@turnyard/proto/gateway/v1/workspaces';
import { secondsOf } from '@turnyard/tree';
import { nodeOf } from './capture';
import { Cursor } from './cursor';
import type { Node } from './node';
import { TICK_MS } from './stamp';
import { inTreeOrder } from './tree';

type Attributes = Pick<Entry, 'mode' | 'modifyTimeUs'>;

const refuse = (path: string, why: string) =>
  new TurnyardError('IMPORT_REFUSED', `${JSON.stringify(bytesOf(path).toString())} ${why}.`);

/** Fills a directory that nothing else is using yet. Close it. */
export class Builder {
  readonly #cursor: Cursor;
  readonly #directories = new Map<string, Attributes>();
  readonly #pace = createPace();
  #current: (Attributes & { file: File; path: string }) | undefined;

  constructor(
    root: Directory,
    /** Told of each finished file, without its chunks, so that no checkpoint need read it again. */
    private readonly onFile: (path: string, node: Node) => void,
  ) {
    this.#cursor = new Cursor(root);
  }

  /** `path` is the entry's, as a clean byte string. A later entry replaces an earlier one, as in tar. */
  async add(path: string, { kind, mode, modifyTimeUs, content }: Entry): Promise<void> {
    if (kind === Entry_Kind.MORE) {
      if (!this.#current) throw new TurnyardError('IMPORT_REFUSED', 'An entry of KIND_MORE follows no file.');
      return this.#current.file.write(content);
    }
    this.#finishFile();
    await this.#pace();
    const place = this.#cursor.seek(path, { create: true });
    if (!place) throw refuse(path, 'lies below a symbolic link or a file');
    const { parent, name } = place;
    if (kind === Entry_Kind.DIRECTORY) {
      const made = parent.makeDirectory(name);
      if (!made) throw refuse(path, 'is given both as a directory and as something else');
      made.close();
      this.#directories.set(path, { mode, modifyTimeUs });
      return;
    }
    const create = () => {
      if (kind !== Entry_Kind.SYMLINK)
        this.#current = { file: parent.createFile(name, mode ?? 0o644), path, mode, modifyTimeUs };
      else if (content.length === 0 || content.includes(0)) throw refuse(path, 'is a link with no valid target');
      else parent.makeSymlink(name, content);
    };
    try {
      create();
    } catch (error) {
      if (!hasErrno(error, 'EEXIST')) throw error;
      if (parent.lstat(name)?.isDirectory()) throw refuse(path, 'is given both as a directory and as something else');
      await remove(parent, name);
      create();
    }
    if (this.#current) await this.#current.file.write(content);
    else if (modifyTimeUs !== undefined) parent.setTime(name, secondsOf(modifyTimeUs));
  }

  #finishFile(): void {
    if (!this.#current) return;
    const { file, path, mode = 0o644, modifyTimeUs } = this.#current;
    if (modifyTimeUs !== undefined) futimesSync(file.fd, secondsOf(modifyTimeUs), secondsOf(modifyTimeUs));
    let { stats } = file;
    // The umask takes bits from a new file, and a write takes the set-id bits.
    if ((Number(stats.mode) & 0o7777) !== mode) {
      file.chmod(mode);
      stats = fstatSync(file.fd, { bigint: true });
    }
    file.close();
    this.#current = undefined;
    // `finish` lets a tick pass before anything can change it.
    this.onFile(path, nodeOf('file', stats, Date.now() + TICK_MS + 1));
  }

  /** Ends the last file. */
  flush(): void {
    this.#finishFile();
    this.#cursor.close();
  }

  /** Gives directories their modes and times, which filling them would have changed. */
  async finish(): Promise<void> {
    this.flush();
    const tick = sleep(TICK_MS + 1);
    for (const path of inTreeOrder(this.#directories.keys()).reverse()) {
      const { mode = 0o755, modifyTimeUs } = this.#directories.get(path) as Attributes;
      const place = this.#cursor.seek(path);
      const directory = place?.parent.openDirectory(place.name);
      if (!place || !directory) continue;
      directory.chmod(mode);
      directory.close();
      if (modifyTimeUs !== undefined) place.parent.setTime(place.name, secondsOf(modifyTimeUs));
      await this.#pace();
    }
    await tick;
  }

  close(): void {
    this.#current?.file.close();
    this.#cursor.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
