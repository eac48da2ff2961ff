import { checkLimit } from '@turnyard/limits';
import type { FoundLine } from '@turnyard/proto/host/v1/files';
import { callText, grepSearch } from '@turnyard/tools';
import { implement } from '../tool';
import { asUint32, onFileHost } from './file-host';
import { counted, globNote, linesWithin, offsetPastEnd, roomBeside, shownPath, skipNote } from './file-text';

interface Row {
  text: string;
  isMatch?: boolean;
}

/** As grep prints them, but context does not repeat the path. Context that belongs to no match here is dropped. */
function rowsOf(found: FoundLine[], contextLines: number): Row[] {
  const matches = found.filter(({ isMatch }) => isMatch);
  const lines = found.filter((line) =>
    matches.some(({ path, number }) => Math.abs(number - line.number) <= contextLines && path === line.path),
  );
  return lines.flatMap(({ path, number, text, isMatch }, index) => {
    const previous = lines[index - 1];
    const isApart = contextLines > 0 && previous && (previous.path !== path || previous.number !== number - 1);
    return [
      ...(isApart ? [{ text: '--' }] : []),
      { text: isMatch ? `${shownPath(path)}:${number}:${text}` : `${number}-${text}`, isMatch },
    ];
  });
}

/** The first rows that fit. They hold a match, at the cost of context if need be, so the call for the rest gets on. */
function pageOf(rows: Row[], room: number): Row[] {
  const fit = (some: Row[]) =>
    some.slice(
      0,
      linesWithin(
        some.map(({ text }) => text),
        room,
      ).length,
    );
  const first = rows.findIndex(({ isMatch }) => isMatch);
  const contextBefore = Math.max(0, fit(rows.slice(0, first + 1).reverse()).length - 1);
  const page = fit(rows.slice(first - contextBefore));
  const lastGap = page.findLastIndex(({ text }) => text === '--');
  if (lastGap > page.findLastIndex(({ isMatch }) => isMatch)) return page.slice(0, lastGap);
  return page.length > 0 ? page : rows.slice(first, first + 1);
}

export const grepSearchTool = implement(grepSearch, async (args, context) => {
  const { pattern, path, glob, ignore_case: ignoreCase, context_lines: contextLines = 0, offset = 0 } = args;
  checkLimit('contextLines', contextLines, 'Ask for less context, and read more with read_file_segments.');
  const { lines, total, searchedFiles, skipped } = await onFileHost(context, (host, placement) =>
    host.searchFiles(
      { placement, pattern, path, glob, ignoreCase, contextLines, offset: asUint32(offset) },
      context.call,
    ),
  );
  if (total > 0 && offset >= total) throw offsetPastEnd(counted(total, 'match', 'matches'));
  if (glob && searchedFiles === 0)
    return `No matches: no file matches the glob.${globNote(glob, path)}${skipNote(skipped)}`;
  if (!lines.some(({ isMatch }) => isMatch))
    return `No matches in ${counted(searchedFiles, 'file')}.${skipNote(skipped)}`;

  const rows = rowsOf(lines, contextLines);
  const page = pageOf(rows, roomBeside(callText(grepSearch, args), context.maxBytes));
  const shown = page.map(({ text }) => text);
  const next = offset + page.filter(({ isMatch }) => isMatch).length;
  if (next < total)
    shown.push(
      `[Matches ${offset + 1}-${next} of ${total}. For the rest: ${callText(grepSearch, { ...args, offset: next })}]`,
    );
  else if (page.length < rows.length) shown.push('[Some context was left out for room. read_file_segments shows it.]');
  return shown.join('\n');
});
