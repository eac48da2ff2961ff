import { isUtf8 } from 'node:buffer';
import { TurnyardError } from '@turnyard/errors';
import type { ReadFileRequest, ReadLinesRequest, ReadLinesResponse } from '@turnyard/proto/host/v1/files';
import { callText, readFileSegments } from '@turnyard/tools';
import { characterStart, HEAD_BYTES, textEncodingOf, utf8Chunks } from './encoding';
import { withFile } from './open-file';
import { quote, type Scope } from './scope';

const LF = 0x0a;
const CR = 0x0d;
/** A file up to this size is read to its end, to count its lines. */
const COUNTED_BYTES = 4 * 1024 * 1024;
const TAIL_LINES = 100;

/** Four bytes at a time, since this is all the cost of a read deep in a large file. */
function countLineEnds(chunk: Buffer, from: number): number {
  const { length } = chunk;
  const { imul } = Math;
  const words = new DataView(chunk.buffer, chunk.byteOffset, length);
  let count = 0;
  let index = from;
  for (; index + 4 <= length; index += 4) {
    const zeroAtLf = words.getInt32(index, true) ^ 0x0a0a0a0a;
    const oneAtLf = ~((((zeroAtLf & 0x7f7f7f7f) + 0x7f7f7f7f) | zeroAtLf) >>> 7) & 0x01010101;
    count += imul(oneAtLf, 0x01010101) >>> 24;
  }
  for (; index < length; index++) if (chunk[index] === LF) count++;
  return count;
}

/** Collects lines from their pieces. It keeps only the start of each, so one of any length costs no memory. */
function createPage({ lineCount, lineBytes, maxBytes }: ReadLinesRequest) {
  let pieces: Buffer[] = [];
  let length = 0;
  let endsInCr = false;
  let bytes = 0;
  const page = {
    text: '',
    count: 0,
    clippedBytes: {} as Record<number, number>,
    hasInvalidBytes: false,
    isFull: () => page.count >= lineCount || bytes >= maxBytes,
    add(piece: Buffer): void {
      if (length <= lineBytes) pieces.push(piece.subarray(0, lineBytes + 1));
      if (piece.length > 0) endsInCr = piece.at(-1) === CR;
      length += piece.length;
    },
    /** Takes valid UTF-8 up to the first line that needs care, as few do, in one piece. Gives where it stopped. */
    takePlain(chunk: Buffer, start: number): number {
      let at = start;
      while (length === 0 && !page.isFull()) {
        const end = chunk.indexOf(LF, at);
        if (end < 0 || end - at > lineBytes) break;
        bytes += end - at + Number(chunk[end - 1] !== CR);
        page.count++;
        at = end + 1;
      }
      page.text += chunk.toString('utf8', start, at).replaceAll('\r\n', '\n');
      return at;
    },
    endLine(): void {
      const start = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      if (endsInCr) length--;
      let givenBytes = length <= lineBytes ? length : characterStart(start, lineBytes);
      let text = start.toString('utf8', 0, givenBytes);
      if (text.includes('\uFFFD') && !isUtf8(start.subarray(0, givenBytes))) {
        page.hasInvalidBytes = true;
        // Each such byte is shown as a character of three.
        if (Buffer.byteLength(text) > lineBytes) givenBytes = characterStart(start, Math.floor(lineBytes / 3));
        text = start.toString('utf8', 0, givenBytes);
      }
      if (length > givenBytes) page.clippedBytes[page.count] = length - givenBytes;
      page.text += `${text}\n`;
      page.count++;
      bytes += givenBytes + 1;
      [pieces, length, endsInCr] = [[], 0, false];
    },
  };
  return page;
}

function pastTheEnd(path: string, totalLines: number): TurnyardError {
  const end = callText(readFileSegments, { file_path: path, start_line: Math.max(1, totalLines - TAIL_LINES + 1) });
  return new TurnyardError(
    'LINE_OUT_OF_RANGE',
    `start_line is past the end of ${quote(path)}, whose last line is ${totalLines}.`,
    {
      hint: `To read its end: ${end}`,
    },
  );
}

export const readLines = (scope: Scope, request: ReadLinesRequest): Promise<ReadLinesResponse> =>
  withFile(scope, request.path, async (file, { path }) => {
    const { startLine } = request;
    const encoding = textEncodingOf(await file.read(0, HEAD_BYTES), path);
    const page = createPage(request);
    const response = (totalLines: number) => ({
      text: page.text,
      clippedBytes: page.clippedBytes,
      totalLines,
      encoding: encoding.name,
      hasInvalidBytes: page.hasInvalidBytes,
    });
    /** The line that the next byte belongs to. */
    let number = 1;
    let isLineOpen = false;
    for await (const chunk of utf8Chunks(file, encoding)) {
      scope.signal.throwIfAborted();
      let at = 0;
      const ends = number < startLine ? countLineEnds(chunk, 0) : 0;
      if (number + ends < startLine) [number, at] = [number + ends, chunk.length];
      let isValid: boolean | undefined;
      while (at < chunk.length && !page.isFull()) {
        if (number >= startLine && (isValid ??= isUtf8(chunk))) {
          const { count } = page;
          at = page.takePlain(chunk, at);
          number += page.count - count;
          if (page.count > count) continue;
        }
        const end = chunk.indexOf(LF, at);
        if (number >= startLine) {
          page.add(chunk.subarray(at, end < 0 ? undefined : end));
          if (end >= 0) page.endLine();
        }
        at = end < 0 ? chunk.length : end + 1;
        if (end >= 0) number++;
      }
      if (at < chunk.length && file.size > COUNTED_BYTES) return response(0);
      number += countLineEnds(chunk, at);
      isLineOpen = chunk.at(-1) !== LF;
    }
    const totalLines = isLineOpen ? number : number - 1;
    if (startLine > Math.max(totalLines, 1)) throw pastTheEnd(path.toString(), totalLines);
    if (isLineOpen && !page.isFull()) page.endLine();
    return response(totalLines);
  });

export const readFile = (scope: Scope, { path, maxBytes }: ReadFileRequest) =>
  withFile(scope, path, async (file) => {
    if (file.size > maxBytes)
      throw new TurnyardError('LIMIT_EXCEEDED', `${quote(path)} has ${file.size} bytes, and the limit is ${maxBytes}.`);
    return { content: await file.read() };
  });
