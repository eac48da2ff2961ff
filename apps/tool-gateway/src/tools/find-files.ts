import { callText, findFiles } from '@turnyard/tools';
import { implement } from '../tool';
import { asUint32, onFileHost } from './file-host';
import { counted, globNote, linesWithin, offsetPastEnd, roomBeside, shownPath, skipNote } from './file-text';

export const findFilesTool = implement(findFiles, async (args, context) => {
  const { pattern: glob, path, offset = 0 } = args;
  const { paths, total, skipped } = await onFileHost(context, (host, placement) =>
    host.findFiles({ placement, glob, path, offset: asUint32(offset) }, context.call),
  );
  if (total === 0) return `No file matches.${globNote(glob, path)}${skipNote(skipped)}`;
  if (offset >= total) throw offsetPastEnd(counted(total, 'file'));

  const shown = linesWithin(paths.map(shownPath), roomBeside(callText(findFiles, args), context.maxBytes));
  const next = offset + shown.length;
  if (next < total)
    shown.push(
      `[Files ${offset + 1}-${next} of ${total}. For the rest: ${callText(findFiles, { ...args, offset: next })}]`,
    );
  return shown.join('\n');
});
