import { bytesOf, type Directory } from '@turnyard/confine';

/** Opens the directories of paths that come in tree order, keeping those that the next path shares. Close it. */
export class Cursor {
  readonly #open: { name: string; directory: Directory }[] = [];

  constructor(private readonly root: Directory) {}

  /** The directory that holds `path`, and its name there. Undefined if a symlink or a file is in the way. */
  seek(path: string, { create = false } = {}): { parent: Directory; name: Buffer } | undefined {
    const names = path.split('/');
    const last = names.pop() as string;
    let shared = 0;
    while (shared < names.length && this.#open[shared]?.name === names[shared]) shared++;
    this.close(shared);
    let parent = this.#open.at(-1)?.directory ?? this.root;
    for (const name of names.slice(shared)) {
      const directory =
        parent.openDirectory(bytesOf(name)) ?? (create ? parent.makeDirectory(bytesOf(name)) : undefined);
      if (!directory) return undefined;
      this.#open.push({ name, directory });
      parent = directory;
    }
    return { parent, name: bytesOf(last) };
  }

  close(depth = 0): void {
    for (const { directory } of this.#open.splice(depth)) directory.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
