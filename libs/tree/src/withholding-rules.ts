import { TurnyardError } from '@turnyard/errors';
import { decoded, IgnoreRules, linesOf } from './ignore-rules';
import { gitDirectoryOwning } from './secrets';

export const IGNORE_FILE = '.turnyardignore';

export const isIgnoreFile = (name: string): boolean => name.toLowerCase() === IGNORE_FILE;

/** A "!" rule whose last part is more than wildcards. */
const NAMES_A_FILE = /^!.*[^/*?. ][*?. ]*$/;

/** A Mac may keep an accent as a character of its own. */
const composed = (path: string) =>
  /[\x80-\xff]/.test(path) ? Buffer.from(decoded(path).normalize()).toString('latin1') : path;

/** In git, "./a" matches nothing and "a\b" matches "ab". Whoever writes one may mean a path, so both readings withhold. */
function readingsOf(line: string): string[] {
  const readings = line.startsWith('!') ? [line] : [line, line.replace(/(?<!^)\\/g, '/')];
  return [...new Set(readings)].map((each) => each.replace(/^(!?)\.\//, '$1/'));
}

/**
 * The .turnyardignore files of a tree. Case is ignored, as it is on the disks of most laptops: a rule that matches too
 * much is listed, and leaks nothing. Paths and directories have one character for each byte.
 */
export class WithholdingRules {
  readonly #all = new IgnoreRules({ ignoreCase: true });
  readonly #namingGit = new IgnoreRules({ ignoreCase: true });
  readonly #lettingIn = new IgnoreRules({ ignoreCase: true });

  get isEmpty(): boolean {
    return this.#all.isEmpty;
  }

  /** `directory` has its last slash, and is empty for the root. */
  add(directory: string, text: string): void {
    const lines = linesOf(text.normalize()).flatMap(readingsOf);
    const garbled = lines.find((line) => line.includes('\uFFFD'));
    if (garbled) {
      const rule = `The rule ${JSON.stringify(garbled.slice(0, 200))} of ${decoded(directory)}${IGNORE_FILE}`;
      throw new TurnyardError('IMPORT_REFUSED', `${rule} is not UTF-8, so it would match nothing.`, {
        hint: 'Save that file as UTF-8, and import again.',
      });
    }
    const base = composed(directory);
    const matching = (pattern: RegExp) => lines.filter((line) => pattern.test(line));
    this.#all.add(base, lines);
    this.#namingGit.add(base, matching(/\.git\//i));
    this.#lettingIn.add(base, matching(NAMES_A_FILE));
  }

  /** git's own files go only by rules that name .git: "db/" must not take .git/objects/db out of a repository. */
  withholds(given: string, isDirectory: boolean): boolean {
    if (this.isEmpty) return false;
    const path = composed(given);
    const git = gitDirectoryOwning(path);
    if (git === undefined) return this.#all.verdict(path, isDirectory) === true;
    return this.#all.verdict(git, true) === true || this.#namingGit.verdict(path, isDirectory) === true;
  }

  /** Whether a "!" rule names this file, as "!.env" does and "!src/**" does not. */
  letsIn(path: string): boolean {
    return this.#lettingIn.verdict(composed(path), false) === false;
  }
}
