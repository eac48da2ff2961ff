import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Directory, splitPath } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import type { Placement } from '@turnyard/proto/ledger/v1/placement';
import { z } from 'zod';
import { syncPath } from './sync';
import type { Volume } from './volume';

/** The workspace's name in a slot, and at home. */
const TREE = 'workspace';
/** No slot has this name. */
const NOWHERE = '?';

const Identity = z.object({ version: z.literal(1), tenant: z.string(), workspaceId: z.string(), epoch: z.number() });

export function checkSlotName(slot: string): void {
  if (!/^[\w-]{1,200}$/.test(slot)) throw new TurnyardError('INVALID_ARGUMENT', 'That is not the name of a slot.');
}

const closing = <Result>(directory: Directory, work: (directory: Directory) => Result): Result => {
  using held = directory;
  return work(held);
};

/** Opens the workspace's directory in `parent`. Whatever else has its name is put aside, and an empty one made. */
function treeIn(parent: Directory): Directory {
  const found = parent.openDirectory(TREE);
  if (found) return found;
  if (parent.lstat(TREE)) parent.rename(TREE, parent, `displaced-${randomUUID()}`);
  const made = parent.makeDirectory(TREE, 0o755) as Directory;
  made.giveToSandbox();
  return made;
}

/**
 * A workspace's files on this node:
 *
 *     copy.json     whose they are
 *     workspace/    the files, unless they are in a slot
 *     slot          while they are, a symlink that says "SLOT/INODE"
 *     saved         there only while the copy is closed, and is the same as its newest checkpoint
 *     spool/        packs on their way to the store
 */
export class Copy {
  slot: string | undefined;
  /** The files may hold changes that no checkpoint has, so the next one must scan. */
  isDirty = false;
  /** When a call last used it. */
  usedMs = Date.now();
  #inode = '';
  #root: Directory | undefined;

  private constructor(
    private readonly volume: Volume,
    readonly tenant: string,
    readonly placement: Placement,
    /** Its place, which is in scratch until `install`. */
    private path: string,
  ) {}

  /** An empty copy that nothing else can see yet. */
  static stage(volume: Volume, tenant: string, placement: Placement): Copy {
    const copy = new Copy(volume, tenant, placement, volume.scratchPath(randomUUID()));
    try {
      mkdirSync(copy.spool, { recursive: true });
      copy.#root = copy.#atHome(treeIn);
      writeFileSync(join(copy.path, 'copy.json'), JSON.stringify({ version: 1, tenant, ...placement }));
      return copy;
    } catch (error) {
      void copy.discard();
      throw error;
    }
  }

  static load(volume: Volume, id: string): Copy {
    const path = join(volume.path, 'workspaces', id);
    const { tenant, workspaceId, epoch } = Identity.parse(JSON.parse(readFileSync(join(path, 'copy.json'), 'utf8')));
    const copy = new Copy(volume, tenant, { workspaceId, epoch }, path);
    const [slot, inode = ''] = copy.#atHome((home) =>
      // Files at home outrank the link, which is made before they leave and removed after they return.
      home.lstat(TREE) ? [] : (home.readLink('slot')?.toString() ?? NOWHERE).split('/'),
    );
    copy.slot = slot;
    copy.#inode = inode;
    copy.isDirty = !existsSync(join(path, 'saved'));
    return copy;
  }

  get spool(): string {
    return join(this.path, 'spool');
  }

  /** Before anything can change the files, so that after a crash they are compared with the newest checkpoint. */
  async markOpen(): Promise<void> {
    rmSync(join(this.path, 'saved'), { force: true });
    await syncPath(this.path);
  }

  /** Once it is closed, and its checkpoints are off the node. */
  markSaved(): void {
    if (!this.isDirty && this.slot === undefined) writeFileSync(join(this.path, 'saved'), '');
  }

  /** They hold nothing that the files do not. Says whether there were any. */
  dropUnsentPacks(): boolean {
    return readdirSync(this.spool).map((name) => rmSync(join(this.spool, name))).length > 0;
  }

  /** Whether the files are gone with their slot, which something other than this host has deleted. */
  get isLost(): boolean {
    return this.slot !== undefined && !this.volume.slots.lstat(this.slot);
  }

  /** Held by descriptor, so a command that renames it takes nothing from us. */
  get root(): Directory {
    return (this.#root ??= this.slot === undefined ? this.#atHome(treeIn) : this.#inSlot((slot) => this.#findIn(slot)));
  }

  /** The sandbox's home directory, which holds the workspace. Close it. */
  openSlot(): Directory | undefined {
    return this.slot === undefined ? undefined : this.volume.slots.openDirectory(this.slot);
  }

  #atHome<Result>(work: (home: Directory) => Result): Result {
    return closing(Directory.open(this.path), work);
  }

  #inSlot<Result>(work: (slot: Directory) => Result, name = this.slot as string): Result {
    const slot = this.volume.slots.openDirectory(name);
    if (!slot) throw new TurnyardError('UNAVAILABLE', "The sandbox's slot is missing from the node's volume.");
    return closing(slot, work);
  }

  /** After a restart, only the inode's number says which directory a command has renamed. */
  #findIn(slot: Directory): Directory {
    const own = slot.list().find(({ name }) => String(slot.lstat(name)?.ino) === this.#inode);
    return (own && slot.openDirectory(own.name)) ?? treeIn(slot);
  }

  /** Moves the files from wherever they are now. Their parent and name come from the descriptor, not from a path. */
  #moveTo(target: Directory): void {
    const name = splitPath(readlinkSync(this.root.cwd, 'buffer')).at(-1) as Buffer;
    if (target.lstat(TREE)) target.rename(TREE, target, `displaced-${randomUUID()}`);
    closing(Directory.open(`${this.root.cwd}/..`), (parent) => parent.rename(name, target, TREE));
  }

  /**
   * Undoes what a command did to the workspace's own directory: its mode is repaired, and if it was renamed it gets its
   * name back. If it was deleted, what has its name now is the workspace.
   */
  reseat(): void {
    if (this.slot === undefined) return;
    this.#inSlot((slot) => {
      if (this.root.stats().nlink === 0n) {
        this.close();
        this.#root = treeIn(slot);
      }
      for (const directory of [slot, this.root]) {
        const mode = Number(directory.stats().mode);
        if ((mode & 0o700) !== 0o700) directory.chmod(mode | 0o700);
      }
      if (slot.lstat(TREE)?.ino !== this.root.stats().ino) this.#moveTo(slot);
    });
  }

  attach(name: string): void {
    if (this.slot === name) return;
    this.#inSlot((slot) => {
      this.detach();
      this.#inode = String(this.root.stats().ino);
      rmSync(join(this.path, 'slot'), { force: true });
      symlinkSync(`${name}/${this.#inode}`, join(this.path, 'slot'));
      this.#moveTo(slot);
      this.slot = name;
    }, name);
  }

  detach(): void {
    if (this.slot === undefined) return;
    this.reseat();
    this.#atHome((home) => this.#moveTo(home));
    this.slot = undefined;
    this.isDirty = true;
    rmSync(join(this.path, 'slot'), { force: true });
  }

  /** Takes a staged copy's files, and gives it the old ones. A crash in between leaves none, and so a copy that is lost. */
  replaceFiles(staged: Copy): Promise<void> {
    this.close();
    const home = Directory.open(this.path);
    if (home.lstat(TREE)) staged.#atHome((there) => home.rename(TREE, there, 'replaced'));
    staged.#moveTo(home);
    return home.sync().finally(() => home.close());
  }

  /** Puts a staged copy in its place. All of it must be on disk first. */
  async install(): Promise<void> {
    const { workspaces, scratch } = this.volume;
    const id = this.placement.workspaceId;
    void this.volume.discard(workspaces, id);
    scratch.rename(splitPath(this.path).at(-1) as Buffer, workspaces, id);
    this.path = join(this.volume.path, 'workspaces', id);
    await workspaces.sync();
  }

  /** Deletes the copy. A sandbox that still has it loses it. */
  discard(): Promise<void> {
    if (!this.isLost) this.detach();
    this.close();
    const name = splitPath(this.path).at(-1) as Buffer;
    return closing(Directory.open(join(this.path, '..')), (parent) => this.volume.discard(parent, name));
  }

  close(): void {
    this.#root?.close();
    this.#root = undefined;
  }
}
