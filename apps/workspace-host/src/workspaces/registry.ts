import { hasCode, TurnyardError } from '@turnyard/errors';
import type { Placement } from '@turnyard/proto/ledger/v1/placement';
import { Semaphore } from 'async-mutex';
import type { Host } from '../host';
import { Copy } from '../volume/copy';
import { bringBack } from './rebuild';
import { Workspace } from './workspace';

/** The weight that keeps all others out, and so the most calls at once. Each release costs a step for each unit of it. */
const ALONE = 1024;

/** A workspace as a request names it. */
export interface Named {
  tenant: string;
  placement?: Placement;
}

/** The local copies, and which of them are open. Calls share a workspace; opening, closing and replacing it do not. */
export class Registry {
  readonly copies = new Map<string, Copy>();
  readonly open = new Map<string, Workspace>();
  readonly #gates = new Map<string, { semaphore: Semaphore; users: number }>();

  constructor(private readonly host: Host) {
    for (const { name } of host.volume.workspaces.list()) {
      try {
        this.copies.set(name.toString(), Copy.load(host.volume, name.toString()));
      } catch (err) {
        host.runtime.log.error({ err, workspaceId: name.toString() }, 'a local copy cannot be read, and is not used');
      }
    }
  }

  async #gated<Result>(id: string, weight: number, work: () => Promise<Result>): Promise<Result> {
    const gate = this.#gates.getOrInsertComputed(id, () => ({ semaphore: new Semaphore(ALONE), users: 0 }));
    gate.users++;
    try {
      return await gate.semaphore.runExclusive(work, weight);
    } finally {
      if (--gate.users === 0) this.#gates.delete(id);
    }
  }

  isInUse(id: string): boolean {
    return this.#gates.has(id);
  }

  #current({ tenant, placement }: Named): Workspace | undefined {
    const workspace = this.open.get(placement?.workspaceId ?? '');
    if (!workspace || workspace.isDoubted) return undefined;
    const { copy } = workspace;
    return copy.tenant === tenant && copy.placement.epoch === placement?.epoch && !copy.isLost ? workspace : undefined;
  }

  /** Runs `work` beside other calls. STALE_PLACEMENT. */
  async shared<Result>(named: Named, work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    for (;;) {
      const done = await this.#gated(named.placement?.workspaceId ?? '', 1, async () => {
        const workspace = this.#current(named);
        return workspace && { result: await work(workspace) };
      });
      if (done) return done.result;
      await this.alone(named, () => Promise.resolve());
    }
  }

  /** Runs `work` once no other call is using the workspace. STALE_PLACEMENT. */
  alone<Result>(named: Named, work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    const { tenant, placement } = named;
    if (!placement) throw new TurnyardError('INVALID_ARGUMENT', 'The request has no placement.');
    return this.#gated(placement.workspaceId, ALONE, async () =>
      work(this.#current(named) ?? (await this.#open(tenant, placement))),
    );
  }

  async #open(tenant: string, placement: Placement): Promise<Workspace> {
    const { ledger, settings } = this.host;
    const id = placement.workspaceId;
    const isSameStay = (copy?: Copy) => copy?.tenant === tenant && copy.placement.epoch === placement.epoch;
    // First, so that no checkpoint of its own reaches the ledger after the ledger has answered.
    if (isSameStay(this.copies.get(id))) await this.#close(id);
    const opened = await ledger.openWorkspace({ placement, node: settings.node }, { tenant }).catch(async (error) => {
      if (hasCode(error, 'STALE_PLACEMENT') && isSameStay(this.copies.get(id))) await this.#discard(id);
      throw error;
    });
    const copy = this.copies.get(id);
    if (copy && isSameStay(copy) && !copy.isLost) {
      await copy.markOpen();
      return this.add(new Workspace(this.host, copy, opened));
    }
    await this.#discard(id);
    return this.add(await bringBack(this.host, tenant, placement, opened));
  }

  add(workspace: Workspace): Workspace {
    this.copies.set(workspace.copy.placement.workspaceId, workspace.copy);
    this.open.set(workspace.copy.placement.workspaceId, workspace);
    return workspace;
  }

  /** Adds the workspace that `make` gives. A call that names it meanwhile waits. */
  create(id: string, make: () => Promise<Workspace>): Promise<Workspace> {
    return this.#gated(id, ALONE, async () => this.add(await make()));
  }

  async #close(id: string): Promise<void> {
    const workspace = this.open.get(id);
    this.open.delete(id);
    await workspace?.close();
  }

  async #discard(id: string): Promise<void> {
    await this.#close(id);
    void this.copies.get(id)?.discard();
    this.copies.delete(id);
  }

  /** Deletes the local copy, if it is of this placement. */
  discard({ workspaceId: id, epoch }: Placement): Promise<void> {
    return this.#gated(id, ALONE, async () => {
      if (this.copies.get(id)?.placement.epoch === epoch) await this.#discard(id);
    });
  }

  /** Saves a workspace and frees its memory. Its files stay. */
  close(copy: Copy): Promise<void> {
    return this.alone(copy, async (workspace) => {
      await workspace.save();
      await this.#close(copy.placement.workspaceId);
      workspace.copy.markSaved();
    });
  }

  /** Takes the workspace, if there is one, out of a slot whose sandbox is dead, and deletes the slot. */
  freeSlot(slot: string): void {
    // Upkeep takes the checkpoint, so that a slot is freed even while the ledger or the store is away.
    for (const copy of this.copies.values()) if (copy.slot === slot && !copy.isLost) copy.detach();
    void this.host.volume.discard(this.host.volume.slots, slot);
  }

  /** Takes a workspace off this node, unless it is in a sandbox or too full to be saved. */
  release(copy: Copy): Promise<void> {
    return this.alone(copy, async (workspace) => {
      if (workspace.copy.slot !== undefined) return;
      // The files are about to be deleted, so no flag is trusted to say that they are saved.
      workspace.copy.isDirty = true;
      await workspace.save();
      if (workspace.excess) return;
      // Whatever the answer, the ledger must be asked before the workspace is used again.
      await this.#close(copy.placement.workspaceId);
      await this.host.ledger.releaseWorkspace({ placement: copy.placement }, { tenant: copy.tenant });
      await this.#discard(copy.placement.workspaceId);
    });
  }
}
