import { limits } from '@turnyard/limits';

/** A longer line counts as several, so that a window can reach all of it. */
const LINE = /[^\n]{1,1000}\n?|\n/gu;

/** The lines of a text, each with its newline if it has one. Joined, they are the text again. */
export const linesOf = (text: string): string[] => text.match(LINE) ?? [];

export const textBytes = (text: string): number => Buffer.byteLength(text);
/** The size of a value as JSON, in which a newline or a quote takes two bytes. */
export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

export function isWithinBounds(text: string, maxBytes: number): boolean {
  let past = 0;
  for (let lines = 0; lines < limits.resultLines && past < text.length; lines++)
    past = text.indexOf('\n', past) + 1 || text.length;
  return past === text.length && textBytes(text) <= maxBytes;
}

/** As many of the first lines as fit in `maxBytes`. */
export function fitting(lines: string[], maxBytes: number, sizeOf = textBytes): string[] {
  let left = maxBytes;
  const count = lines.findIndex((line) => (left -= sizeOf(line)) < 0);
  return count < 0 ? lines : lines.slice(0, count);
}
