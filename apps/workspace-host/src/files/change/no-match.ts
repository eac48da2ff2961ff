import { TurnyardError } from '@turnyard/errors';
import { callText, readFileSegments } from '@turnyard/tools';
import { quote } from '../scope';
import { nearest } from './nearest';
import { occurrences } from './occurrences';
import { lineAt } from './text';

/** In more text than this, the search for the nearest would hold up other calls. */
const COMPARED_CHARACTERS = 4 * 1024 * 1024;
const EXPLAINED_CHARACTERS = 100_000;
const QUOTED_CHARACTERS = 2000;
const CONTRASTED_CHARACTERS = 40;
/** A shorter replacement could be in the file by chance. */
const TELLING_CHARACTERS = 16;

/** As read_file_segments, cat -n, grep -n and other agents' tools number lines. */
const LINE_NUMBER = /^ *\d+(?:\t|[:|→] ?| \| ?)/gm;

/** The usual slips, each with what takes it out of a text. */
const SLIPS: [name: string, without: (text: string) => string][] = [
  ['line endings (CRLF and LF)', (text) => text.replaceAll('\r\n', '\n')],
  [
    'white space at the end of a line',
    (text) => text.replace(/[ \t]+/g, (run, at: number) => (/^[\r\n]?$/.test(text.charAt(at + run.length)) ? '' : run)),
  ],
  ['indentation', (text) => text.replace(/(^|\n)[ \t]+/g, '$1')],
  [
    'spacing within a line',
    (text) =>
      text.replace(/[^\S\r\n]+/g, (run, at: number) =>
        /\S/.test(text.charAt(at - 1)) && /\S/.test(text.charAt(at + run.length)) ? '' : run,
      ),
  ],
  ['line breaks or blank lines', (text) => text.replace(/(?:\r?\n)+/g, '')],
  ['upper and lower case', (text) => text.toLowerCase()],
  ['curly and straight quotes', (text) => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"')],
  ['composed and decomposed accents', (text) => text.normalize()],
];

/** The slips that together explain all the difference, if they do. */
function slipsBetween(found: string, target: string): string[] {
  const areEqualWithout = (slips: typeof SLIPS) => {
    const clean = (text: string) => slips.reduce((each, [, without]) => without(each), text);
    return clean(found) === clean(target);
  };
  if (!areEqualWithout(SLIPS)) return [];
  const needed = SLIPS.reduceRight((slips, slip) => {
    const others = slips.filter((each) => each !== slip);
    return areEqualWithout(others) ? others : slips;
  }, SLIPS);
  const tabs = found.includes('\t')
    ? 'the file has tabs where target_content has spaces'
    : 'the file has spaces where target_content has tabs';
  const isTabs = found.includes('\t') !== target.includes('\t');
  return needed.map(([name]) => (isTabs && /^(indentation|spacing)/.test(name) ? `${name} (${tabs})` : name));
}

/** Shows the two from just before where they first part. */
function contrast(found: string, target: string, firstLine: number): string {
  let at = 0;
  while (at < found.length && found[at] === target[at]) at++;
  const from = Math.max(0, at - CONTRASTED_CHARACTERS / 2);
  const part = (text: string) => JSON.stringify(text.slice(from, from + CONTRASTED_CHARACTERS).toWellFormed());
  return `At line ${firstLine + lineAt(found, at) - 1} the file has ${part(found)} where target_content has ${part(target)}.`;
}

/** TARGET_NOT_FOUND, with the nearest text and how it differs. It is only ever shown: a near match is never applied. */
export function noMatch(path: string, text: string, target: string, replacement: string): TurnyardError {
  const facts = [`target_content is not in ${quote(path)}.`];
  const failure = (hint?: string) => new TurnyardError('TARGET_NOT_FOUND', facts.join(' '), { hint });
  if (target.includes('\uFFFD') && occurrences(text, target, 1).length > 0) {
    facts.push('Where it has "\uFFFD", the file has bytes that are not UTF-8.');
    return failure('Choose a target_content that lies before or after those bytes.');
  }
  const [done] = replacement.trim().length < TELLING_CHARACTERS ? [] : occurrences(text, replacement, 1);
  if (done !== undefined)
    facts.push(`replacement_content is at line ${lineAt(text, done)}, so this edit may have been made already.`);

  const lines = target.split('\n').filter(Boolean);
  // Numbers that the file has too are its own, such as the keys of a table.
  const isNumbered = lines.every((line) => line.search(LINE_NUMBER) === 0) && !text.includes(lines[0] ?? '');
  const bare = isNumbered ? target.replace(LINE_NUMBER, '') : target;
  if (isNumbered) facts.push('It seems to have line numbers pasted in, which are not part of the file.');
  const span = text.length + bare.length <= COMPARED_CHARACTERS ? nearest(text, bare) : undefined;
  if (!span) return failure();

  const found = text.slice(span.start, span.end).toWellFormed();
  const line = lineAt(text, span.start);
  const slips = found.length + bare.length <= EXPLAINED_CHARACTERS ? slipsBetween(found, bare) : [];
  if (slips.length > 0) facts.push(`The difference is in ${slips.join(' and ')}.`);
  if (found !== bare) facts.push(contrast(found, bare, line));
  if (found.length > QUOTED_CHARACTERS) {
    facts.push(`The nearest text starts at line ${line}.`);
    const read = callText(readFileSegments, {
      file_path: path,
      start_line: line,
      end_line: lineAt(text, span.end - 1),
    });
    return failure(`Copy a shorter target_content exactly from what this shows: ${read}`);
  }
  facts.push(`The nearest text is at line ${line}:\n${found}`);
  return failure('If that is the place, call again with exactly that text as target_content.');
}
