import { limits } from '@turnyard/limits';
import type { Ignore } from 'ignore';
import { createMatcher, entering, verdictOf, type Layer } from './layers';

/** `ignore` remembers every path that it is asked, and so does this of every directory. */
const MOST_REMEMBERED = 10_000;

/** The lines of a rules file that are not comments. */
export const linesOf = (text: string): string[] => text.split(/\r\n?|\n/).filter((line) => !line.startsWith('#'));

/** With its last slash, and empty for the root. */
export const directoryOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

export const decoded = (path: string): string => Buffer.from(path, 'latin1').toString();

/** Files in gitignore's syntax, at any depth. Paths and directories have one character for each byte. */
export class IgnoreRules {
  readonly #byDirectory = new Map<string, Ignore>();
  /** What applies in a directory. Undefined if that is ignored. */
  readonly #layers = new Map<string, Layer[] | undefined>();
  #asked = 0;

  constructor(private readonly options: { ignoreCase: boolean }) {}

  get isEmpty(): boolean {
    return this.#byDirectory.size === 0;
  }

  /** `directory` has its last slash, and is empty for the root. */
  add(directory: string, lines: string[]): void {
    const usable = lines.filter((line) => line.length <= limits.globBytes);
    if (usable.length === 0) return;
    this.#byDirectory.getOrInsert(directory, createMatcher([], this.options.ignoreCase)).add(usable);
    this.#layers.clear();
  }

  #layersIn(directory: string): Layer[] | undefined {
    return this.#layers.getOrInsertComputed(directory, () => {
      const base = decoded(directory);
      const above = directory ? this.#layersIn(directoryOf(directory.slice(0, -1))) : [];
      if (!above || verdictOf(above, base)) return undefined;
      const matcher = this.#byDirectory.get(directory);
      return [...(matcher ? [{ base, matcher }] : []), ...entering(above, base)];
    });
  }

  /** True if the path or a directory above it is matched, false if a "!" rule lets it in, and otherwise undefined. */
  verdict(path: string, isDirectory: boolean): boolean | undefined {
    if (this.isEmpty || path === '') return undefined;
    if (++this.#asked + this.#layers.size > MOST_REMEMBERED) {
      for (const [directory, matcher] of this.#byDirectory)
        this.#byDirectory.set(directory, createMatcher([matcher], this.options.ignoreCase));
      this.#layers.clear();
      this.#asked = 0;
    }
    const layers = this.#layersIn(directoryOf(path));
    return !layers || verdictOf(layers, decoded(isDirectory ? `${path}/` : path));
  }
}
