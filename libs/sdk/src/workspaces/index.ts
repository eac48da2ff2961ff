import { TurnyardError } from '@turnyard/errors';
import {
  Entry_Kind as EntryKind,
  WorkspaceServiceDefinition,
  type Checkpoint,
  type Entry,
  type GitSource,
  type Withheld,
  type Workspace,
} from '@turnyard/proto/gateway/v1/workspaces';
import type { CallOptions } from '@turnyard/rpc';
import { inBatches, readDirectory, writeDirectory } from '@turnyard/tree';
import type { SdkConnection } from '../connection';
import { pages } from '../pages';

export { EntryKind, type Checkpoint, type Entry, type Withheld, type Workspace };

const TAR_MESSAGE_BYTES = 1024 * 1024;

/** With no source, the workspace is empty. */
export interface CreateOptions extends CallOptions {
  /** A directory on this machine. What its .turnyardignore matches is never sent. */
  from?: string;
  /** A tar archive, plain or gzipped. */
  tar?: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** A repository that the operator allows. */
  git?: Pick<GitSource, 'url'> & Partial<GitSource>;
  /** The sandbox profile. Default: "default". */
  profile?: string;
  /** Told a few times a second how much has arrived. */
  onProgress?(progress: { entries: number; sizeBytes: number }): void;
}

export interface DiffOptions {
  /** The checkpoint that the patch applies to. */
  from?: number;
  /** The checkpoint that it leads to. */
  to?: number;
  /** Told of each changed path that the patch leaves out. */
  onLeftOut?(leftOut: Withheld): void;
}

async function* importRequests(workspace: string, { from, tar, git, profile }: CreateOptions) {
  yield { workspace, profile, git };
  if (from !== undefined) for await (const entries of inBatches(readDirectory(from))) yield { entries };
  let isEmpty = true;
  for await (const piece of tar ?? []) {
    const bytes = Buffer.from(piece.buffer, piece.byteOffset, piece.length);
    isEmpty &&= bytes.length === 0;
    for (let at = 0; at < bytes.length; at += TAR_MESSAGE_BYTES)
      yield { tar: bytes.subarray(at, at + TAR_MESSAGE_BYTES) };
  }
  if (tar && isEmpty) throw new TurnyardError('IMPORT_REFUSED', 'The tar archive has no bytes.');
  yield { end: true };
}

export function workspacesApi(connection: SdkConnection) {
  const client = connection.client(WorkspaceServiceDefinition);
  const firstPage = { pageSize: 1000, pageToken: '' };
  return {
    workspaces: {
      /** Makes a workspace, and keeps its first state as checkpoint 0. Its `withheld` lists what was kept out. */
      async create(name: string, options: CreateOptions = {}): Promise<Workspace> {
        let made: Workspace | undefined;
        for await (const { workspace, ...progress } of client.importWorkspace(importRequests(name, options), options)) {
          options.onProgress?.(progress);
          made = workspace;
        }
        return made as Workspace;
      },
      get: (workspace: string) => client.getWorkspace({ workspace }),
      async list(): Promise<Workspace[]> {
        const all: Workspace[] = [];
        for await (const page of pages(client.listWorkspaces, firstPage)) all.push(...page.workspaces);
        return all;
      },
      delete: async (workspace: string): Promise<void> => void (await client.deleteWorkspace({ workspace })),
      /** The bytes of a patch for `git apply`. Default: from the import to the files as they are now. */
      async *diff(workspace: string, { from, to, onLeftOut }: DiffOptions = {}): AsyncGenerator<Buffer> {
        const request = { workspace, fromCheckpoint: from, toCheckpoint: to };
        for await (const { patch, leftOut } of client.diffWorkspace(request)) {
          for (const each of leftOut) onLeftOut?.(each);
          if (patch.length > 0) yield patch;
        }
      },
      /** Writes the files into a new or empty directory on this machine, and says what was left out. */
      async export(workspace: string, { to, checkpoint }: { to: string; checkpoint?: number }) {
        const result = { files: 0, leftOut: [] as Withheld[] };
        async function* batches() {
          for await (const { entries, leftOut } of client.exportWorkspace({ workspace, checkpoint })) {
            result.files += entries.filter(({ kind }) => kind === EntryKind.FILE || kind === EntryKind.SYMLINK).length;
            result.leftOut.push(...leftOut);
            yield entries;
          }
        }
        await writeDirectory(to, batches());
        return result;
      },
      /** Oldest first. */
      async checkpoints(workspace: string): Promise<Checkpoint[]> {
        const all: Checkpoint[] = [];
        for await (const page of pages(client.listCheckpoints, { workspace, ...firstPage }))
          all.push(...page.checkpoints);
        return all;
      },
      /** Ends the sandbox and puts the files back as they were. Gives the new checkpoint that says so. */
      rollback: (workspace: string, checkpoint: number) => client.rollbackWorkspace({ workspace, checkpoint }),
      /** Default: the files as they are now. */
      fork: (workspace: string, newWorkspace: string, { checkpoint }: { checkpoint?: number } = {}) =>
        client.forkWorkspace({ workspace, newWorkspace, checkpoint }),
    },
  };
}
