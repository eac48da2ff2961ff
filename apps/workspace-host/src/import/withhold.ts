import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { byteString, bytesOf, descend, remove, walk, writeWhole, type Directory } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import { checkLimit, limits } from '@turnyard/limits';
import { Entry_Kind, type Entry } from '@turnyard/proto/gateway/v1/workspaces';
import type { Withholding } from '@turnyard/proto/ledger/v1/placement';
import {
  directoryOf,
  IGNORE_FILE,
  isIgnoreFile,
  linesOf,
  savedText,
  secretOf,
  type Secret,
  type WithholdingRules,
} from '@turnyard/tree';
import type { Host } from '../host';
import { createIsBlocked, rulesOf } from '../workspaces/blocked';
import { holdsGitUrls, withoutCredentials } from './git-credentials';
import { readStart, Repository } from './repository';

const BY_RULE = `matched by ${IGNORE_FILE}`;

/** Watches an import go by, and then takes out of it what no agent may see. Paths are byte strings. */
export class Withholder {
  readonly #withheld = new Map<string, string>();
  readonly #ruleFiles = new Set<string>();
  readonly #secrets = new Map<string, Secret>();
  readonly #gitFiles = new Set<string>();
  /** Each directory that has a .git, with its last slash. */
  readonly #workTrees = new Set<string>();

  constructor(
    private readonly host: Host,
    private readonly root: Directory,
  ) {}

  /** Says whether the entry is one that may be withheld or changed, and so should not be stored yet. */
  see(path: string, { kind, content }: Entry): boolean {
    const dotGit = `/${path}/`.lastIndexOf('/.git/');
    if (dotGit >= 0) this.#workTrees.add(path.slice(0, dotGit));
    if (kind === Entry_Kind.WITHHELD) this.#withheld.set(path, content.toString('utf8', 0, 100) || BY_RULE);
    if (kind === Entry_Kind.WITHHELD || kind === Entry_Kind.DIRECTORY) return false;
    if (isIgnoreFile(posix.basename(path))) {
      if (kind === Entry_Kind.SYMLINK)
        throw new TurnyardError(
          'IMPORT_REFUSED',
          `${bytesOf(path).toString()} is a symbolic link, and must be a file.`,
        );
      this.#ruleFiles.add(path);
    }
    if (kind === Entry_Kind.SYMLINK) return false;
    if (holdsGitUrls(path)) this.#gitFiles.add(path);
    const secret = secretOf(path, content);
    if (secret) this.#secrets.set(path, secret);
    return secret !== undefined || this.#gitFiles.has(path);
  }

  async #inParent(path: string, work: (parent: Directory, name: Buffer) => Promise<unknown>): Promise<void> {
    const parent = descend(this.root, bytesOf(directoryOf(path)));
    if (parent) await work(parent, bytesOf(posix.basename(path))).finally(() => parent.close());
  }

  /** The .git of a submodule or a linked work tree is a file that says where its repository is. Undefined if outside. */
  async #gitDirectoryOf(workTree: string): Promise<string | undefined> {
    const start = byteString(await readStart(this.root, `${workTree}.git`, limits.pathBytes));
    const target = /^gitdir: ([^\r\n\0]+)/.exec(start)?.[1] ?? '.git';
    const path = posix.join(workTree, target).replace(/\/$/, '');
    return /^([A-Za-z]:)?\//.test(target) || /^\.\.?(\/|$)/.test(path) ? undefined : path;
  }

  /** Gives undefined if the work tree's repository is not here, and null if it cannot be read. */
  async #ask<Result>(workTree: string, signal: AbortSignal, question: (repository: Repository) => Promise<Result>) {
    const { volume, runtime } = this.host;
    const path = await this.#gitDirectoryOf(workTree);
    const directory = path === undefined ? undefined : descend(this.root, bytesOf(path));
    const scratch = randomUUID();
    try {
      if (!directory?.lstat('objects')) return undefined;
      return await question(await Repository.open(directory, volume.scratchPath(scratch), signal));
    } catch (err) {
      signal.throwIfAborted();
      runtime.log.warn({ err }, 'an imported repository cannot be read');
      return null;
    } finally {
      directory?.close();
      await volume.discard(volume.scratch, scratch);
    }
  }

  async #readRules(): Promise<Withholding['rules']> {
    const rules = [];
    let totalBytes = 0;
    for (const path of this.#ruleFiles) {
      const bytes = await readStart(this.root, path);
      checkLimit('ignoreFileBytes', (totalBytes += bytes.length));
      const text = savedText(bytes);
      // Passing over such a rule would let in what it names.
      for (const line of linesOf(text))
        checkLimit('globBytes', line.length, `Shorten that line of ${bytesOf(path).toString()}, and import again.`);
      rules.push({ directory: bytesOf(directoryOf(path)), text });
    }
    return rules;
  }

  /** Withholds the secrets that git does not track, and gives their contents. */
  async #withholdSecrets(rules: WithholdingRules, signal: AbortSignal) {
    const tracked = new Set<string>();
    for (const workTree of this.#workTrees) {
      if (![...this.#secrets.keys()].some((path) => path.startsWith(workTree))) continue;
      const index = await this.#ask(workTree, signal, (repository) => repository.tracked());
      for (const path of index?.keys() ?? []) if (this.#secrets.has(workTree + path)) tracked.add(workTree + path);
    }
    const contents = new Map<string, Buffer>();
    for (const [path, { reason, unlessTracked }] of this.#secrets) {
      if (rules.withholds(path, false) || rules.letsIn(path) || (unlessTracked && tracked.has(path))) continue;
      this.#withheld.set(path, reason);
      const content = await readStart(this.root, path, 64 * 1024);
      if (content.length > 0) contents.set(path, content);
    }
    return contents;
  }

  async #withholdHistories(rules: Withholding['rules'], contents: Map<string, Buffer>, signal: AbortSignal) {
    const isBlocked = createIsBlocked({ rules, paths: listOf(this.#withheld) });
    const places = [...this.#withheld.keys()];
    for (const workTree of this.#workTrees) {
      if (rules.length === 0 && !places.some((path) => path.startsWith(workTree))) continue;
      // A .turnyardignore that matches itself is no secret, and neither is its history.
      const isWithheld = (path: string) => isBlocked(workTree + path, false) && !this.#ruleFiles.has(workTree + path);
      const leak = await this.#ask(workTree, signal, (repository) => repository.findLeak(isWithheld, contents));
      if (leak === undefined) continue;
      const reason =
        leak === null
          ? 'its history cannot be checked for withheld paths'
          : `its history holds ${bytesOf(leak).toString()}`;
      this.#withheld.set((await this.#gitDirectoryOf(workTree)) as string, reason).set(`${workTree}.git`, reason);
    }
  }

  async #scrubGitFiles(): Promise<Map<string, string>> {
    const scrubbed = new Map<string, string>();
    for (const path of this.#gitFiles) {
      const text = byteString(await readStart(this.root, path, Infinity));
      const clean = withoutCredentials(text);
      if (clean === text) continue;
      await this.#inParent(path, (parent, name) => writeWhole(parent, name, bytesOf(clean)));
      scrubbed.set(path, 'let in without its credentials');
    }
    return scrubbed;
  }

  /** Once all entries are on disk. */
  async withhold(signal: AbortSignal): Promise<Withholding> {
    const files = await this.#readRules();
    const rules = rulesOf(files);
    if (!rules.isEmpty) {
      const enter = ({ path }: { path: Buffer }) => !this.#withheld.has(byteString(path));
      for await (const { path, kind } of walk(this.root, { enter, signal }))
        if (rules.withholds(byteString(path), kind === 'directory')) this.#withheld.set(byteString(path), BY_RULE);
    }
    const contents = await this.#withholdSecrets(rules, signal);
    await this.#withholdHistories(files, contents, signal);
    for (const workTree of this.#workTrees)
      if (!(await this.#gitDirectoryOf(workTree)))
        this.#withheld.set(`${workTree}.git`, 'the path to its repository is absolute, or leaves the import');
    for (const path of this.#withheld.keys()) await this.#inParent(path, remove);
    return { rules: files, paths: listOf(this.#withheld), scrubbed: listOf(await this.#scrubGitFiles()) };
  }
}

const listOf = (reasons: Map<string, string>) =>
  [...reasons].sort(([a], [b]) => (a < b ? -1 : 1)).map(([path, reason]) => ({ path: bytesOf(path), reason }));
