import { literalGlob } from '@turnyard/tree';
import type { Listed } from './listing';
import type { Survey } from './survey';

/** Room on the command line. What does not fit is searched in vain, and left out afterwards. */
const ARGUMENT_BYTES = 512 * 1024;
const MAX_EXTENSIONS = 16;

const parentOf = ({ bytes }: Listed) => bytes.slice(0, Math.max(0, bytes.lastIndexOf('/')));
const extensionOf = ({ bytes }: Listed) => /^\.\w+$/.exec(bytes.slice(bytes.lastIndexOf('.')))?.[0];

/** Globs that keep a ripgrep which walks the tree to little more than `files`. Each costs time, so they are few. */
export function narrowing(tree: Survey, files: Listed[]): string[] {
  const unwanted = [...tree.left];
  let extensions = new Set<string | undefined>();
  let searched = tree.entries.filter(({ kind }) => kind === 'file');
  if (files.length < searched.length) {
    extensions = new Set(files.map(extensionOf));
    if (extensions.has(undefined) || extensions.size > MAX_EXTENSIONS) extensions.clear();
    const endings = [...extensions] as string[];
    if (endings.length > 0) searched = searched.filter(({ bytes }) => endings.some((each) => bytes.endsWith(each)));
  }
  if (files.length < searched.length) {
    // Backwards, what is in a directory comes before the directory.
    const wanted = new Set(['', ...files.map(({ bytes }) => bytes)]);
    for (const entry of tree.entries.toReversed()) if (wanted.has(entry.bytes)) wanted.add(parentOf(entry));
    for (const entry of tree.entries) if (!wanted.has(entry.bytes) && wanted.has(parentOf(entry))) unwanted.push(entry);
  }
  let room = ARGUMENT_BYTES;
  const exclusions = unwanted
    .filter((entry) => entry.kind === 'directory' || extensions.size === 0 || extensions.has(extensionOf(entry)))
    .filter(({ path }) => !/[\p{Cc}\uFFFD]|\s$/u.test(path))
    .sort((a, b) => Number(b.kind === 'directory') - Number(a.kind === 'directory'))
    .map(({ path }) => `-g!/${literalGlob(path)}`)
    .filter((argument) => (room -= Buffer.byteLength(argument) + 16) > 0);
  return [...[...extensions].map((extension) => `-g*${extension}`), ...exclusions];
}
