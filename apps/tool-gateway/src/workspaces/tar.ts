import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { TurnyardError } from '@turnyard/errors';
import { Entry_Kind, type Entry } from '@turnyard/proto/gateway/v1/workspaces';
import { PIECE_BYTES } from '@turnyard/tree';
import { extract, type Header } from 'tar-stream';

const BLOCK_BYTES = 512;
const NOTHING = Buffer.alloc(0);
const KINDS: Record<string, Entry_Kind | 'skip'> = {
  file: Entry_Kind.FILE,
  'contiguous-file': Entry_Kind.FILE,
  directory: Entry_Kind.DIRECTORY,
  symlink: Entry_Kind.SYMLINK,
  link: Entry_Kind.COPY,
  fifo: 'skip',
  'character-device': 'skip',
  'block-device': 'skip',
};

async function* unzipped(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const source = bytes[Symbol.asyncIterator]();
  let start = NOTHING;
  for (let next; start.length < 2 && !(next = await source.next()).done;) start = Buffer.concat([start, next.value]);
  async function* all() {
    yield start;
    yield* { [Symbol.asyncIterator]: () => source };
  }
  yield* start.toString('hex', 0, 2) === '1f8b'
    ? pipeline(all, createGunzip({ chunkSize: PIECE_BYTES }), () => undefined)
    : all();
}

function entryOf(header: Header): Entry | undefined {
  const { name, linkname, type, mode, mtime } = header;
  const pax = header.pax as Record<string, string> | null;
  const path = Buffer.from(name, pax?.['path'] ? 'utf8' : 'latin1');
  const kind = Object.keys(pax ?? {}).some((key) => key.startsWith('GNU.sparse')) ? undefined : KINDS[type ?? ''];
  if (!kind) throw new Error(`${JSON.stringify(path.toString())} is sparse, or of an unknown type`);
  if (kind === 'skip') return undefined;
  if (`${pax?.['path']}${pax?.['linkpath']}`.includes('\uFFFD'))
    throw new Error(`${JSON.stringify(path.toString())} is not UTF-8, as a pax header must be. Use tar --format=gnu`);
  const modifyTimeUs = Math.round(pax?.['mtime'] ? Number(pax['mtime']) * 1e6 : Number(mtime) * 1000);
  const content =
    kind === Entry_Kind.FILE ? NOTHING : Buffer.from(linkname ?? '', pax?.['linkpath'] ? 'utf8' : 'latin1');
  return { path, kind, mode, content, modifyTimeUs: Number.isSafeInteger(modifyTimeUs) ? modifyTimeUs : undefined };
}

/** The entries of a tar archive, plain or gzipped. Their paths are checked where they are written. */
export async function* readTar(bytes: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  // Latin-1 keeps every byte of a name. A pax header's are UTF-8.
  const archive = extract({ filenameEncoding: 'latin1', allowUnknownFormat: true } as object);
  let totalBytes = 0;
  let lastMemberEnd = 0;
  async function* counted() {
    for await (const piece of unzipped(bytes)) {
      totalBytes += piece.length;
      yield piece;
    }
  }
  pipeline(counted, archive, () => undefined);
  try {
    for await (const member of archive) {
      const { offset } = member as unknown as { offset: number };
      lastMemberEnd = offset + BLOCK_BYTES * (1 + Math.ceil((member.header.size ?? 0) / BLOCK_BYTES));
      let entry = entryOf(member.header);
      let pending = NOTHING;
      for await (const piece of member) {
        if (entry?.kind !== Entry_Kind.FILE && entry?.kind !== Entry_Kind.MORE) continue;
        pending = Buffer.concat([pending, piece as Buffer]);
        for (; pending.length > PIECE_BYTES; pending = pending.subarray(PIECE_BYTES)) {
          yield { ...entry, content: pending.subarray(0, PIECE_BYTES) };
          entry = { path: NOTHING, kind: Entry_Kind.MORE, content: NOTHING };
        }
      }
      if (entry) yield pending.length > 0 ? { ...entry, content: pending } : entry;
    }
    // An archive that is cut between two members is told from a whole one only by the empty blocks that end it.
    if (totalBytes <= lastMemberEnd) throw new Error('it is cut short');
  } catch (cause) {
    if (cause instanceof TurnyardError) throw cause;
    const what =
      lastMemberEnd > 0 ? 'The tar archive cannot be read' : 'This does not start as a tar archive, plain or gzipped';
    throw new TurnyardError('IMPORT_REFUSED', `${what}: ${(cause as Error).message}`, { cause });
  }
}
