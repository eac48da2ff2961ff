import * as fs from 'node:fs';
import { TurnyardError } from '@turnyard/errors';
import { Entry_Kind, type Entry } from '@turnyard/proto/gateway/v1/workspaces';
import { PIECE_BYTES } from './entries';
import { hold, type Held } from './hold';
import { rulesAbove } from './rules-above';
import { savedText } from './saved-text';
import { IGNORE_FILE, isIgnoreFile } from './withholding-rules';

const { O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const NOTHING = Buffer.alloc(0);
/** What an entry that was removed or replaced since it was listed gives. */
const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL'];

const attributes = ({ mode, mtimeNs }: fs.BigIntStats) => ({
  mode: Number(mode) & 0o777,
  modifyTimeUs: Number(mtimeNs / 1000n),
});

function* readFile(source: Buffer, path: Buffer): Generator<Entry> {
  const fd = fs.openSync(source, O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fs.fstatSync(fd, { bigint: true });
    if (!stats.isFile()) return;
    let left = Number(stats.size);
    const next = () => {
      const buffer = Buffer.allocUnsafe(Math.min(left, PIECE_BYTES));
      const count = fs.readSync(fd, buffer);
      left = count === 0 ? 0 : left - count;
      return buffer.subarray(0, count);
    };
    yield { path, kind: Entry_Kind.FILE, ...attributes(stats), content: next() };
    while (left > 0) yield { path: NOTHING, kind: Entry_Kind.MORE, content: next() };
  } finally {
    fs.closeSync(fd);
  }
}

function unreadable(what: string, cause: unknown): TurnyardError {
  if (cause instanceof TurnyardError) return cause;
  return new TurnyardError(
    'IMPORT_REFUSED',
    `${JSON.stringify(what)} cannot be read (${(cause as { code: string }).code}).`,
    {
      hint: `Correct the path, make it readable, or list it in ${IGNORE_FILE}. No workspace was made.`,
      cause,
    },
  );
}

/** It holds the operator's token, and the copy that this very import is making. */
const isDataDirectory = (directory: Held) =>
  ['token', 'volume/workspaces'].every((name) => fs.existsSync(directory.at(name)));

function* readInside(directory: Held, prefix: string, above: ReturnType<typeof rulesAbove>): Generator<Entry> {
  const { rules } = above;
  const listed = fs
    .readdirSync(directory.at(), { withFileTypes: true, encoding: 'buffer' })
    .map((dirent) => ({ dirent, name: dirent.name.toString('latin1') }))
    // The rules come first, and are always sent, so that the server holds to the same.
    .sort((a, b) => Number(isIgnoreFile(b.name)) - Number(isIgnoreFile(a.name)) || (a.name < b.name ? -1 : 1));
  for (const { dirent, name } of listed) {
    const path = Buffer.from(prefix + name, 'latin1');
    const source = directory.at(name);
    try {
      if (isIgnoreFile(name) && dirent.isFile()) {
        const entries = [...readFile(source, path)];
        rules.add(above.prefix + prefix, savedText(Buffer.concat(entries.map(({ content }) => content))));
        yield* entries;
      } else if (rules.withholds(above.prefix + prefix + name, dirent.isDirectory())) {
        yield { path, kind: Entry_Kind.WITHHELD, content: NOTHING };
      } else if (dirent.isFile()) {
        yield* readFile(source, path);
      } else if (dirent.isSymbolicLink()) {
        const content = fs.readlinkSync(source, 'buffer');
        yield { path, kind: Entry_Kind.SYMLINK, ...attributes(fs.lstatSync(source, { bigint: true })), content };
      } else if (dirent.isDirectory()) {
        const inner = hold(source);
        try {
          if (isDataDirectory(inner)) {
            yield { path, kind: Entry_Kind.WITHHELD, content: Buffer.from("a Turnyard server's data") };
            continue;
          }
          const stats = fs.statSync(inner.at(), { bigint: true });
          yield { path, kind: Entry_Kind.DIRECTORY, ...attributes(stats), content: NOTHING };
          yield* readInside(inner, `${prefix}${name}/`, above);
        } finally {
          inner.close();
        }
      }
    } catch (error) {
      if (!GONE.includes((error as { code: string }).code)) throw unreadable(path.toString(), error);
    }
  }
}

/** All that a directory holds but sockets, FIFOs and devices. What .turnyardignore matches is named and never read. */
export function* readDirectory(path: string): Generator<Entry> {
  let root: Held | undefined;
  try {
    // The system's own, which does not take an empty path for the working directory.
    const realPath = fs.realpathSync.native(path, 'buffer');
    root = hold(realPath);
    if (isDataDirectory(root)) throw new TurnyardError('IMPORT_REFUSED', `${path} holds a Turnyard server's data.`);
    yield* readInside(root, '', rulesAbove(realPath));
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    root?.close();
  }
}
