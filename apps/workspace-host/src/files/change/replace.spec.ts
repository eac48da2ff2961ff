import * as fc from 'fast-check';
import { encodingOf } from '../encoding';
import { latin1, utf16be, utf16le } from '../workspace.fixture';
import { changedLines } from './changed-lines';
import { occurrences } from './occurrences';
import { replaceOnce } from './replace';
import { contentOf, textOf } from './text';

/** The new content, or the error. */
function edit(content, target, replacement = 'new') {
  const text = textOf(Buffer.from(content), encodingOf(Buffer.from(content)));
  try {
    return contentOf(
      text,
      replaceOnce('f', text, { target: Buffer.from(target), replacement: Buffer.from(replacement) }),
    );
  } catch (error) {
    return error;
  }
}

test.each([
  ['$& and its kin are text', 'a b', 'b', "$& $1 $$ $` $'", "a $& $1 $$ $` $'"],
  ['regex syntax in the target is text', 'a.*b axxb', 'a.*b', 'c', 'c axxb'],
  ['a backslash and an n stay two characters', 'a\\nb', '\\n', '\\t', 'a\\tb'],
  ['no final newline is added', 'a\nb', 'a', 'c', 'c\nb'],
  ['trailing spaces and blank lines stay', 'a  \n\n\nb\t\n\n', 'b', 'c  ', 'a  \n\n\nc  \t\n\n'],
  ['deleting text takes no newline with it', 'a\nb\nc\n', 'b', '', 'a\n\nc\n'],
  ['LF stands for CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
  ['CRLF is not doubled', 'a\r\nb\r\n', 'a\r\nb', 'x\r\ny', 'x\r\ny\r\n'],
  ['mixed endings stay', 'a\r\nb\nc\rd\r\n', 'b', 'x\ny', 'a\r\nx\ny\nc\rd\r\n'],
  ['a BOM stays', '\uFEFFa\n', 'a', 'b', '\uFEFFb\n'],
  ['Latin-1 stays', latin1('caf\xe9 a \xff'), ' a ', ' b ', latin1('caf\xe9 b \xff')],
  ['UTF-16LE stays', utf16le('é\r\n😀\r\n'), 'é\n😀', '日\n本', utf16le('日\r\n本\r\n')],
  ['UTF-16BE stays', utf16be('a\ud800b'), 'b', '😀', utf16be('a\ud800😀')],
  ['the odd byte of cut UTF-16 stays', latin1('\xff\xfea\0b'), 'a', 'c', latin1('\xff\xfec\0b')],
])('%s', (_, content, target, replacement, expected) =>
  expect(edit(content, target, replacement)).toEqual(Buffer.from(expected)),
);

test('UTF-16 is not matched across two characters', () => {
  expect(edit(utf16le('\u4100\u4e00'), 'A').code).toBe('TARGET_NOT_FOUND');
});

test('overlapping matches are several, and their lines are listed', () => {
  expect(edit('ababa', 'aba')).toMatchObject({
    code: 'AMBIGUOUS_REPLACEMENT',
    message: expect.stringContaining('2 times, at lines 1, 1.'),
  });
  expect(edit('x\n\nx\ny\nx', 'x').message).toContain('lines 1, 3, 5.');
  expect(edit('x\n'.repeat(1e5), 'x').message).toMatch(/more than 20 times.* 20\.$/);
});

test.each([
  ['a', '', 'b'],
  ['', '', 'b'],
  ['a', 'a', 'a'],
  ['a\r\n', 'a\r\n', 'a\n'],
])('in %j, changing %j to %j is refused as empty', (...args) => expect(edit(...args).code).toBe('EMPTY_EDIT'));

const SOURCE =
  'import x from "x";\n\nfunction total(items) {\n\tlet sum = 0; \n\tfor (const item of items) sum += item.price;\n\n\treturn sum;\n}\n// It\'s café\n';

test.each([
  ['    let sum = 0; ', 4, 'the file has tabs where target_content has spaces'],
  ['\tlet sum = 0;\n\tfor (const', 4, 'white space at the end of a line'],
  ['3\tfunction total(items) {\n4\t\tlet sum = 0; ', 3, 'line numbers'],
  ['     7→\treturn sum;\n     8→}', 7, 'line numbers'],
  ['sum += item.price;\n\treturn sum;', 5, 'blank lines'],
  ['function total( items )', 3, 'spacing within a line'],
  ['function\u00a0total(items)', 3, 'spacing within a line'],
  ['function Total(items) {', 3, 'upper and lower case'],
  ['import x from “x”;', 1, 'quotes'],
  ["// It's cafe\u0301", 9, 'accents'],
  ['\treturn sum;\r\n}', 7, 'line endings'],
  ['\tfor (const item of items) sum += item.cost;', 5, 'price;" where target_content has'],
  ['for (const element of items) sum += item.price;', 5, 'element'],
])('a miss of %j names line %d and %j, and the text that it gives does match', (target, line, difference) => {
  const { code, message } = edit(SOURCE, target);
  const [facts, nearest] = message.split(`The nearest text is at line ${line}:\n`);
  expect([code, facts]).toEqual(['TARGET_NOT_FOUND', expect.stringContaining(difference)]);
  expect(edit(SOURCE, nearest).toString()).toBe(SOURCE.replace(nearest, 'new'));
});

test('a miss says what else explains it', () => {
  expect(edit('1: "a",\n2: "b",\n', '1: "a",\n2: "c",').message).not.toContain('line numbers');
  expect(edit('a = 1\r\nb = 2\nc = 3\n', 'a = 1\nb = 2').message).toMatch(/line endings.*:\na = 1\r\nb = 2$/s);
  expect(edit(latin1('caf\xe9 noir'), 'caf\uFFFD noir').message).toContain('not UTF-8');
  expect(edit(SOURCE, 'function sum(list) {', 'function total(items) {').message).toContain(
    'at line 3, so this edit may have been made',
  );
  expect(edit(SOURCE, 'QQQQ WWWW ZZZZ').message).toBe('target_content is not in "f".');
});

test('a target that nearly matches everywhere is still answered', () => {
  const half = 'a'.repeat(200_000);
  expect(edit('a'.repeat(5_000_000), `${half}b${half}`).code).toBe('TARGET_NOT_FOUND');
  expect(edit(`${' '.repeat(300_000)}x`, `${' '.repeat(300_000)}\tx`).message.length).toBeLessThan(1000);
});

const textFrom = (units, constraints = {}) => fc.string({ unit: fc.constantFrom(...units), ...constraints });
const naive = (text, target) => [...Array(text.length).keys()].filter((index) => text.startsWith(target, index));

test('occurrences are those that a naive search finds', async () => {
  const runs = ['a', 'b', 'a'.repeat(40)];
  await fc.assert(
    fc.property(
      textFrom(runs, { maxLength: 40, size: 'max' }),
      textFrom(runs, { minLength: 1, maxLength: 4 }),
      (text, target) => expect(occurrences(text, target, Infinity)).toEqual(naive(text, target)),
    ),
    { seed: 4, numRuns: 500 },
  );
});

test('in any encoding, an edit is made exactly when there is one match, and changes nothing else', async () => {
  const units = ['a', 'b', ' ', '\t', '\n', '$&', 'é', '😀'];
  const crlf = (text) => Buffer.from(text.replaceAll('\n', '\r\n'));
  const store = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\uFEFF${text}`),
    crlf,
    utf16le,
    utf16be,
  );
  const outcomes = new Set();
  await fc.assert(
    fc.property(
      store,
      textFrom(units),
      textFrom(units, { minLength: 1, maxLength: 3 }),
      textFrom(units),
      (stored, start, target, replacement) => {
        fc.pre(target !== replacement);
        const text = `${start}\n`;
        const places = naive(text, target);
        const result = edit(stored(text), target, replacement);
        outcomes.add(result.code);
        if (places.length === 1) expect(result).toEqual(stored(text.replace(target, () => replacement)));
        else expect(result.code).toBe(places.length === 0 ? 'TARGET_NOT_FOUND' : 'AMBIGUOUS_REPLACEMENT');
      },
    ),
    { seed: 4, numRuns: 1000 },
  );
  expect(outcomes.size).toBe(3);
});

test('the lines that are said to have changed turn the old text into the new', async () => {
  const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  await fc.assert(
    fc.property(textFrom(['a', 'b', '\n']), textFrom(['a', 'b', '\n']), (before, after) => {
      const { firstLine, removedLines, addedLines } = changedLines(
        textOf(Buffer.from(before), encodingOf(Buffer.from(before))),
        after,
      );
      const added = linesOf(after).slice(firstLine - 1, firstLine - 1 + addedLines);
      expect(
        linesOf(before)
          .toSpliced(firstLine - 1, removedLines, ...added)
          .join(''),
      ).toBe(after);
    }),
    { seed: 4, numRuns: 500 },
  );
});
