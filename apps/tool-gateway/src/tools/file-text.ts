// What the results of the file tools have in common.
import { SANDBOX_WORKSPACE } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import type { WrittenFile } from '@turnyard/proto/host/v1/files';
import { fitting, textBytes } from '../output/lines';

/** For the words and numbers round the calls in a result's last lines. */
const FOOT_BYTES = 400;
const FOOT_LINES = 4;

/** A name could otherwise pass for several, or for a part of the result. */
export const shownPath = (path: string): string =>
  /[\p{Cc}\p{Zl}\p{Zp}]|^[\s"[]|\s$/u.test(path) ? JSON.stringify(path) : path;

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

export const lineRange = (first: number, last: number): string =>
  first === last ? `line ${first}` : `lines ${first}-${last}`;

/** The bytes of a result that are left beside a foot that spells out these calls. */
export const roomBeside = (calls: string, maxBytes: number): number => maxBytes - textBytes(calls) - FOOT_BYTES;

/** As many of the first lines as a result has room for. */
export const linesWithin = (lines: string[], room: number): string[] =>
  fitting(lines.slice(0, limits.resultLines - FOOT_LINES), room, (line) => textBytes(line) + 1);

/** Finding nothing must not be taken to mean that nothing is there. */
export const skipNote = (skipped: string[]): string =>
  skipped.length === 0
    ? ''
    : ` What .gitignore lists is skipped unless path names it, such as ${skipped.map(shownPath).join(', ')}`;

/** For a glob that matches no file. */
export function globNote(glob: string, path: string | undefined): string {
  if (path) return ' The glob is relative to path.';
  const isElsewhere = glob.startsWith('/') && !glob.startsWith(`${SANDBOX_WORKSPACE}/`);
  return isElsewhere ? ` In a glob, a first / is ${SANDBOX_WORKSPACE}.` : '';
}

export const offsetPastEnd = (results: string): TurnyardError =>
  new TurnyardError('INVALID_ARGUMENT', `offset is past the end: there are only ${results}.`, {
    hint: 'Call again without offset.',
  });

/** Which lines an edit or a write changed. */
export function changeText({ firstLine, removedLines, addedLines }: WrittenFile): string {
  if (firstLine === 0) return `replaced it all with ${counted(addedLines, 'line')}`;
  const range = (count: number) => lineRange(firstLine, firstLine + count - 1);
  if (addedLines === 0) return removedLines === 0 ? 'no line changed' : `removed ${range(removedLines)}`;
  if (removedLines === 0) return `inserted ${range(addedLines)}`;
  return addedLines === removedLines
    ? `changed ${range(addedLines)}`
    : `replaced ${range(removedLines)} with ${range(addedLines)}`;
}

/** What was done beyond the letter of the arguments. */
export const writeNotes = ({ tookLfAsCrlf, encoding, otherLinks }: WrittenFile): string[] => [
  ...(tookLfAsCrlf ? ["[The file's lines end in CRLF, so LF in the arguments was taken as CRLF.]"] : []),
  ...(encoding === 'utf-8' ? [] : [`[The file stays ${encoding.toUpperCase()}.]`]),
  ...(otherLinks > 0 ? [`[The old content remains under ${counted(otherLinks, 'other hard link')}.]`] : []),
];
