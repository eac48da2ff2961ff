import { randomUUID } from 'node:crypto';
import { bytesOf, openFileAt } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import {
  Entry_Kind,
  type Entry,
  type ImportWorkspaceRequest,
  type ImportWorkspaceResponse,
  type Workspace as Described,
} from '@turnyard/proto/gateway/v1/workspaces';
import type { Withholding } from '@turnyard/proto/ledger/v1/placement';
import type { Call } from '@turnyard/service';
import { PIECE_BYTES, cleanPath } from '@turnyard/tree';
import { Builder } from '../checkpoints/builder';
import { capture } from '../checkpoints/capture';
import { Chunker } from '../checkpoints/chunker';
import { History } from '../checkpoints/history';
import { scan, type Scan } from '../checkpoints/scan';
import { Spool } from '../checkpoints/spool';
import { inTreeOrder, Tree } from '../checkpoints/tree';
import type { Host } from '../host';
import { Copy } from '../volume/copy';
import { syncFileSystem } from '../volume/sync';
import type { Registry } from '../workspaces/registry';
import { exceeds, explainFullDisk, full, limitOf, type Limit } from '../workspaces/room';
import { Workspace } from '../workspaces/workspace';
import { Withholder } from './withhold';

const PROGRESS_EVERY_MS = 200;

const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

/** One import. Files are written and packed as they arrive, and no pack leaves the node before the withholding is done. */
class Import {
  readonly usage = { entries: 0, sizeBytes: 0 };
  readonly #withholder: Withholder;
  readonly #builder: Builder;
  /** The files that are packed already. */
  #packed = new Tree();
  /** All else that is on disk: directories, symlinks and files that may be secrets. */
  readonly #unpacked = new Set<string>();
  readonly #spool: Spool;
  #packer;
  /** Of the file that is arriving. Undefined if it may be a secret. */
  #chunker: Chunker | undefined;

  constructor(
    private readonly host: Host,
    private readonly copy: Copy,
    private readonly limit: Limit,
  ) {
    this.#withholder = new Withholder(host, copy.root);
    this.#builder = new Builder(copy.root, (path, node) => {
      this.#packed.set(path, this.#chunker && { ...node, chunks: this.#chunker.finish() });
    });
    this.#spool = new Spool(host, copy, { syncsEachPack: true });
    this.#packer = this.#newHistory().createPacker();
  }

  #newHistory(tree = new Tree()): History {
    return new History(this.#spool, tree, 0, -1);
  }

  #checkSize(usage = this.usage): void {
    const { limit } = this;
    if (!exceeds(usage, limit)) return;
    const { message } = full(usage, limit);
    if (limit.isTenants && usage.sizeBytes > limit.sizeBytes) throw new TurnyardError('TENANT_LIMIT_REACHED', message);
    throw new TurnyardError('LIMIT_EXCEEDED', message, {
      hint: 'List what the agent does not need in .turnyardignore, and import again.',
    });
  }

  async add(entry: Entry): Promise<void> {
    const { kind, content } = entry;
    if (kind === Entry_Kind.COPY) return this.#addCopy(entry);
    if (kind === Entry_Kind.UNRECOGNIZED) throw new TurnyardError('IMPORT_REFUSED', 'An entry is of an unknown kind.');
    const isMore = kind === Entry_Kind.MORE;
    const isFile = isMore || kind === Entry_Kind.FILE || kind === Entry_Kind.UNSPECIFIED;
    const path = isMore ? '' : cleanPath(entry.path, 'IMPORT_REFUSED');
    if (!isMore && path === '') {
      if (kind === Entry_Kind.DIRECTORY) return;
      throw new TurnyardError('IMPORT_REFUSED', 'An entry has no path.');
    }
    this.usage.entries += Number(!isMore);
    this.usage.sizeBytes += isFile ? content.length : 0;
    this.#checkSize();
    const mayBeSecret = !isMore && this.#withholder.see(path, entry);
    if (kind === Entry_Kind.WITHHELD) return;
    await this.#builder.add(path, { ...entry, mode: entry.mode && entry.mode & 0o777 });
    if (!isMore) this.#chunker = mayBeSecret ? undefined : new Chunker(this.#packer);
    if (isFile) await this.#chunker?.add(content);
    let unpacked = isFile && !mayBeSecret ? parentOf(path) : path;
    for (; unpacked && !this.#unpacked.has(unpacked); unpacked = parentOf(unpacked)) this.#unpacked.add(unpacked);
  }

  async #addCopy(entry: Entry): Promise<void> {
    using file = openFileAt(this.copy.root, bytesOf(cleanPath(entry.content, 'IMPORT_REFUSED')));
    if (!file) throw new TurnyardError('IMPORT_REFUSED', `${entry.path.toString()} is a hard link to no earlier file.`);
    await this.add({ ...entry, kind: Entry_Kind.FILE, content: await file.read(0, PIECE_BYTES) });
    for await (const content of file.chunks(PIECE_BYTES)) await this.add({ ...entry, kind: Entry_Kind.MORE, content });
  }

  /** Takes checkpoint 0, and gives what the ledger is to record. */
  async finish(signal: AbortSignal) {
    const { host } = this;
    this.#builder.flush();
    const withholding = await this.#withholder.withhold(signal);
    await this.#builder.finish();
    const [built] = await Promise.all([this.#checkpoint(withholding), syncFileSystem(host.volume.path)]);
    return { withholding, ...built };
  }

  /** What is on disk and is not packed yet. */
  async #findRest(withholding: Withholding): Promise<Scan> {
    const { root } = this.copy;
    if (withholding.paths.length === 0) {
      const usage = { ...this.usage, entries: this.#packed.size + this.#unpacked.size };
      return { suspects: inTreeOrder(this.#unpacked), gone: [], usage };
    }
    const found = await scan(root, this.#packed);
    if (found.gone.length === 0) return found;
    // Something that was packed has since been withheld, and must not reach the store.
    await this.#spool.forget(this.#spool.seal());
    this.#packed = new Tree();
    this.#packer = this.#newHistory().createPacker();
    return scan(root, this.#packed);
  }

  async #checkpoint(withholding: Withholding) {
    const found = await this.#findRest(withholding);
    this.#checkSize(found.usage);
    const rest = await capture(this.copy.root, this.#packed, found, { packer: this.#packer, mostBytes: Infinity });
    const history = this.#newHistory(this.#packed);
    const checkpoint = await history.commit(rest, { cause: 'import', paths: [] });
    const packs = this.#spool.seal();
    await this.#spool.upload(packs);
    await this.#spool.forget(packs);
    // The tree also knows the chunks of files that a later entry replaced, so every pack stays.
    return { checkpoint: { ...checkpoint, packs }, tree: history.tree };
  }

  close(): void {
    this.#builder.close();
    this.#spool.seal();
  }
}

async function* importWhole(
  host: Host,
  registry: Registry,
  requests: AsyncIterable<ImportWorkspaceRequest>,
  call: Call,
): AsyncGenerator<ImportWorkspaceResponse> {
  const workspaceId = randomUUID();
  const { quotaBytes } = await host.ledger.getQuota({}, call);
  const copy = Copy.stage(host.volume, call.tenant, { workspaceId, epoch: 1 });
  const running = new Import(host, copy, limitOf(host, quotaBytes));
  let described: Described | undefined;
  try {
    let first: ImportWorkspaceRequest | undefined;
    let isWhole = false;
    let toldMs = Date.now();
    for await (const request of requests) {
      first ??= request;
      for (const entry of request.entries) await running.add(entry);
      isWhole = request.end;
      if (isWhole) break;
      if (Date.now() < toldMs + PROGRESS_EVERY_MS) continue;
      toldMs = Date.now();
      yield { ...running.usage, workspace: undefined };
    }
    if (!first || !isWhole) throw new TurnyardError('IMPORT_REFUSED', 'The stream ended before a message with "end".');
    const { workspace, profile } = first;
    const { withholding, checkpoint, tree } = await running.finish(call.signal);
    call.signal.throwIfAborted();
    await registry.create(workspaceId, async () => {
      await copy.install();
      const { node } = host.settings;
      described = await host.ledger.addWorkspace(
        { workspace, workspaceId, profile, node, withholding, checkpoint },
        { tenant: call.tenant },
      );
      return new Workspace(
        host,
        copy,
        { withholding, head: 0, lastNumber: 0, hasLostCalls: false, quotaBytes },
        { tree, base: 0 },
      );
    });
  } finally {
    running.close();
    if (!described) void copy.discard();
  }
  yield { ...running.usage, workspace: described };
}

export async function* importWorkspace(...args: Parameters<typeof importWhole>) {
  try {
    yield* importWhole(...args);
  } catch (error) {
    throw explainFullDisk(error);
  }
}
