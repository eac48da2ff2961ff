// ripgrep's regexes are linear-time like RE2's, and their syntax is nearly the same. This is the rest.
import { TurnyardError } from '@turnyard/errors';

const ESCAPE = String.raw`\\(?:[xpP]\{[^}]*\}?|x..|[pP].|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)`;
const NAMED_CLASS = String.raw`\[:\^?[a-z]+:\]`;
const CLASS = String.raw`\[(\^?)(\]?(?:${NAMED_CLASS}|\\.|[^\]\\])*)(\]?)`;
const TOKEN = new RegExp(String.raw`\\Q(.*?)(?:\\E|$)|${CLASS}|\{\d+(?:,\d*)?\}|${ESCAPE}|[{\0]`, 'gsu');
const CLASS_ITEM = new RegExp(
  String.raw`${NAMED_CLASS}|(?=\\[dDsSwWpP])${ESCAPE}|(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`,
  'gsu',
);

/** A regex that matches only this text. */
const literalRegex = (text: string): string => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');

/** One character or escape. */
function atom(text: string): string {
  if (/^\\?\0$/.test(text)) return '\\x00';
  if (/^\\(0|[1-7][0-7])/.test(text)) return `\\x{${parseInt(text.slice(1), 8).toString(16)}}`;
  if (text === '\\<' || text === '\\>') return text.slice(1);
  // A line is all the text that a pattern sees.
  if (text === '\\A' || text === '\\z') return text === '\\A' ? '^' : '$';
  if (text === '\\C') return '(?-u:.)';
  if (/^[[\]{&~^-]$/.test(text)) return `\\${text}`;
  return text.replace(/^\\([pP])\{\^/, (_, letter) => (letter === 'p' ? '\\P{' : '\\p{'));
}

const classItem = (item: string, from = item, to?: string) => (to ? `${atom(from)}-${atom(to)}` : atom(from));

/** A regex in RE2's syntax, as ripgrep would have it. In RE2, `interface{}` and `[[]` are literal, and \Q quotes. */
export const fromRe2 = (pattern: string): string =>
  pattern.replace(TOKEN, (token, quoted?: string, negation?: string, items?: string, close?: string) => {
    if (quoted !== undefined) return literalRegex(quoted).replaceAll('\0', atom);
    return items === undefined ? atom(token) : `[${negation}${items.replace(CLASS_ITEM, classItem)}${close}`;
  });

/** ripgrep puts a pattern in a group, and so would take ") => (" for two. */
export function checkGroups(pattern: string): void {
  let depth = 0;
  for (const character of pattern.replace(TOKEN, '')) {
    depth += Number(character === '(') - Number(character === ')');
    if (depth < 0) throw invalidPattern(pattern, 'error: unopened group');
  }
}

/** Other than in a class that excludes it. */
export const asksForCr = (regex: string): boolean =>
  /\r|\\r|\\x\{?0*d(?![\da-f])/i.test(regex.replace(/\\[^rx]|\[\^(?:\\.|[^\]\\])*\]/gs, ' '));

const HINTS: [RegExp, string][] = [
  [
    /look-around/,
    'RE2 has no lookahead or lookbehind. Match that text too, as in "foo(bar|$)" or "foo[^b]", or search twice.',
  ],
  [/backreferences/, 'RE2 has no backreferences. Repeat the group, as in "(\\w+) (\\w+)", and pick from the results.'],
  [
    /literal .*\\n.* not allowed/,
    'A pattern matches within one line. Search for one of the lines, and set context_lines.',
  ],
  [/size limit|nested/, 'Use smaller repeat counts and fewer nested groups.'],
];

/** What ripgrep's complaint means for the agent. */
export function invalidPattern(pattern: string, complaint: string): TurnyardError {
  const reason = (/^error: (.*)/m.exec(complaint) ?? /^rg: (.*)/.exec(complaint))?.[1] ?? 'it cannot be compiled';
  const asText = `Correct it, or to find it as plain text, use the pattern ${JSON.stringify(literalRegex(pattern))}`;
  return new TurnyardError('INVALID_PATTERN', `The pattern is not a regex that can be used: ${reason}.`, {
    hint: HINTS.find(([cause]) => cause.test(reason))?.[1] ?? asText,
  });
}
