import * as fs from 'node:fs';
import { hasErrno, O_PATH, pathOf, PIN, unlessGone, withAccess } from './descriptor';
import { File, fsyncAsync } from './file';
import { checkName, type Name } from './names';

const { O_CREAT, O_DIRECTORY, O_EXCL, O_RDONLY, O_WRONLY } = fs.constants;

/** Who a sandbox runs as when the server runs as root, whom the kernel would exempt from the sandbox's limits. */
export const ROOT_SANDBOX_UID = 65532;
const isRoot = process.getuid?.() === 0;

/** "other" is a FIFO, a socket or a device. */
export type Kind = 'file' | 'directory' | 'symlink' | 'other';

export const kindOf = (entry: Pick<fs.Stats, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): Kind =>
  entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : 'other';

/**
 * A directory, held by descriptor. Each method acts on one entry of it and follows no symlink, so nothing that another
 * process renames or swaps can lead it elsewhere. No mode that the owner could change stands in its way. Close it.
 */
export class Directory {
  #fd: number;

  private constructor(fd: number) {
    this.#fd = fd;
  }

  /** `hostPath` is trusted: links in it are followed. */
  static open(hostPath: string): Directory {
    return new Directory(fs.openSync(hostPath, O_PATH | O_DIRECTORY));
  }

  /** As the `cwd` of a child process. What the child opens below it is not confined. */
  get cwd(): string {
    return pathOf(this.#fd);
  }

  #at<Result>(name: Name, step: (path: Name) => Result): Result {
    checkName(name);
    if (this.#fd < 0) throw new Error('The directory is closed.');
    const prefix = `${pathOf(this.#fd)}/`;
    const path = typeof name === 'string' ? prefix + name : Buffer.concat([Buffer.from(prefix), name]);
    return withAccess(this.#fd, () => step(path));
  }

  /** What root makes belongs to the directory's owner, or the sandbox could not change it. */
  #handOver(chown: (uid: number, gid: number) => void): void {
    const owner = isRoot ? fs.fstatSync(this.#fd) : undefined;
    if (owner?.uid) unlessGone(() => chown(owner.uid, owner.gid));
  }

  #create(name: Name, step: (path: Name) => unknown): void {
    this.#at(name, (path) => {
      step(path);
      this.#handOver((uid, gid) => fs.lchownSync(path, uid, gid));
    });
  }

  /** Makes this directory, and so all that is made in it from now on, the sandbox's own. */
  giveToSandbox(): void {
    if (isRoot) fs.chownSync(pathOf(this.#fd), ROOT_SANDBOX_UID, ROOT_SANDBOX_UID);
  }

  /** The same directory, to be closed on its own. */
  duplicate(): Directory {
    return Directory.open(pathOf(this.#fd));
  }

  stats(): fs.BigIntStats {
    return fs.fstatSync(this.#fd, { bigint: true });
  }

  /** Undefined if there is no such entry. */
  lstat(name: Name): fs.BigIntStats | undefined {
    return this.#at(name, (path) => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false }));
  }

  /**
   * Whether `path` still leads to the inode that `seen` describes, and nothing about that has changed: for a directory,
   * no entry was added, removed or renamed. A symlink on the way is followed, but can then only make the answer false.
   */
  isUnchanged(path: Buffer, seen: Pick<fs.BigIntStats, 'ino' | 'dev' | 'ctimeNs'>): boolean {
    try {
      const now = fs.lstatSync(Buffer.concat([Buffer.from(`${pathOf(this.#fd)}/./`), path]), { bigint: true });
      return now.ino === seen.ino && now.dev === seen.dev && now.ctimeNs === seen.ctimeNs;
    } catch {
      return false;
    }
  }

  /** In byte order. */
  list(): { name: Buffer; kind: Kind }[] {
    const read = () => fs.readdirSync(Buffer.from(pathOf(this.#fd)), { withFileTypes: true, encoding: 'buffer' });
    return withAccess(this.#fd, read)
      .map((entry) => ({ name: entry.name, kind: kindOf(entry) }))
      .sort((a, b) => a.name.compare(b.name));
  }

  /** Undefined unless the entry is a directory. */
  openDirectory(name: Name): Directory | undefined {
    return unlessGone(() => new Directory(this.#at(name, (path) => fs.openSync(path, PIN | O_DIRECTORY))));
  }

  /** For reading. Undefined unless the entry is a regular file: a FIFO or a device is never opened. */
  openFile(name: Name): File | undefined {
    const pin = unlessGone(() => this.#at(name, (path) => fs.openSync(path, PIN)));
    if (pin === undefined) return undefined;
    try {
      const stats = fs.fstatSync(pin, { bigint: true });
      if (!stats.isFile()) return undefined;
      return new File(
        withAccess(pin, () => fs.openSync(pathOf(pin), O_RDONLY)),
        stats,
      );
    } finally {
      fs.closeSync(pin);
    }
  }

  /** Undefined unless the entry is a symlink. */
  readLink(name: Name): Buffer | undefined {
    try {
      return this.#at(name, (path) => fs.readlinkSync(path, 'buffer'));
    } catch (error) {
      if (hasErrno(error, 'ENOENT', 'EINVAL')) return undefined;
      throw error;
    }
  }

  /** A new file, for writing. EEXIST if the name is taken, by a symlink too. The umask applies to `mode`. */
  createFile(name: Name, mode = 0o666): File {
    const fd = this.#at(name, (path) => fs.openSync(path, O_WRONLY | O_CREAT | O_EXCL, mode));
    this.#handOver((uid, gid) => fs.fchownSync(fd, uid, gid));
    return new File(fd);
  }

  /** Opens the directory, and makes it first if it is missing. Undefined if something else has the name. */
  makeDirectory(name: Name, mode = 0o777): Directory | undefined {
    try {
      this.#create(name, (path) => fs.mkdirSync(path, mode));
    } catch (error) {
      if (!hasErrno(error, 'EEXIST')) throw error;
    }
    return this.openDirectory(name);
  }

  makeSymlink(name: Name, target: Name): void {
    this.#create(name, (path) => fs.symlinkSync(target, path));
  }

  /** A second name for an entry. EEXIST if that name is taken. */
  link(name: Name, newName: Name): void {
    this.#at(name, (from) => this.#at(newName, (to) => fs.linkSync(from, to)));
  }

  /** Replaces what has the new name, as rename(2) does. */
  rename(name: Name, target: Directory, newName: Name): void {
    const move = () => this.#at(name, (from) => target.#at(newName, (to) => fs.renameSync(from, to)));
    // A directory that changes its parent must itself be writable.
    using moved = target === this ? undefined : this.openDirectory(name);
    if (!moved) return move();
    withAccess(moved.#fd, move);
  }

  /** Removes anything but a directory. */
  unlink(name: Name): void {
    this.#at(name, fs.unlinkSync);
  }

  /** Removes an empty directory. */
  removeDirectory(name: Name): void {
    this.#at(name, fs.rmdirSync);
  }

  /** Sets an entry's access and modification times; a symlink's own. */
  setTime(name: Name, seconds: number | Date): void {
    this.#at(name, (path) => fs.lutimesSync(path, seconds, seconds));
  }

  chmod(mode: number): void {
    fs.chmodSync(pathOf(this.#fd), mode);
  }

  /** Returns once the list of entries is on disk. */
  async sync(): Promise<void> {
    const fd = withAccess(this.#fd, () => fs.openSync(pathOf(this.#fd), O_RDONLY));
    try {
      await fsyncAsync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  close(): void {
    if (this.#fd >= 0) fs.closeSync(this.#fd);
    // The number will be given to another directory, perhaps another tenant's.
    this.#fd = -1;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
