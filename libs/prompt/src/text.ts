import { savedText } from '@turnyard/tree';

/** Text without what only says how it was saved: a byte order mark, and carriage returns at the ends of lines. */
export const unixText = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** Nothing if the bytes are not text. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    const text = savedText(bytes, { fatal: true });
    return text.includes('\0') ? undefined : unixText(text);
  } catch {
    return undefined;
  }
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** The start of a text, on one line. */
export function gist(text: string, characters: number): string {
  const start = text.slice(0, characters).toWellFormed().replace(/\s+/g, ' ').trim();
  return text.length > characters ? `${start}…` : start;
}

/** Both ends of a long text, since a log has its verdict last. */
export function clip(text: string, characters: number, advice = ''): string {
  const note = `\n[${text.length - characters} characters left out to fit the prompt.${advice && ` ${advice}`}]\n`;
  if (text.length <= characters + note.length) return text;
  const head = Math.ceil(characters / 2);
  return `${text.slice(0, head)}${note}${text.slice(text.length - (characters - head))}`.toWellFormed();
}

/** The size of a text inside a JSON string. */
export const jsonBytes = (text: string): number => Buffer.byteLength(JSON.stringify(text)) - 2;
