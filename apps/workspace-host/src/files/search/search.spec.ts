import { chmodSync, symlinkSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '@turnyard/limits';
import { scratch } from '@turnyard/testing';
import { RE2JS } from 're2js';
import { TICK_MS } from '../../checkpoints/stamp';
import { crowd, failureOf, latin1, utf16be, utf16le, workspaceWith } from '../workspace.fixture';
import { countHeld } from './count';
import { searchInPlace } from './in-place';
import { show } from './show';
import { survey } from './survey';

const LONG = `${'é'.repeat(500_000)}needle${'😀'.repeat(200_000)}`;

describe.each([
  ['among few files', {}],
  ['among many files', crowd],
])('%s', (_, others) => {
  const outside = scratch({ secret: 'word outside\n', rules: 'z.txt' });
  const files = workspaceWith(
    {
      ...others,
      'z.txt': 'one\nword\nthree\nfour\nWORD\n',
      'a/-x y:1:.txt': 'git push --force\n',
      'a/new\nline': 'word\n',
      '.hidden': 'word\n',
      'enc/bom': '\uFEFFcafé end\n',
      'enc/crlf': 'café end\r\n',
      'enc/le': utf16le('x\r\ncafé end\r\n'),
      'enc/be': utf16be('x\ncafé end'),
      latin: latin1('caf\xe9 noir\n'),
      'long/8': `\uFEFFfirst\n${LONG}\n`,
      'long/16': utf16le(`first\n${LONG}\n`),
      binary: 'word\0',
      shut: 'hush\n',
      'built/out': 'word\n',
      'a/.gitignore': '!kept.log',
      'a/kept.log': 'word\n',
      'lost.log': 'word\n',
      '.gitignore': 'built/\n*.log',
      '.ignore': 'z.txt',
      '.ripgreprc': '--pre=false',
      '.git/config': 'word\n',
      '.env': 'word\n',
    },
    (path) => path === '.env',
  );
  symlinkSync(`${outside}/secret`, files.at('link'));
  symlinkSync(outside, files.at('out'));
  symlinkSync('.env', files.at('alias'));
  symlinkSync(`${outside}/rules`, files.at('.rgignore'));

  test('hits come in order, and from nothing that is ignored, binary, withheld or behind a symlink', async () => {
    process.env.RIPGREP_CONFIG_PATH = files.at('.ripgreprc');
    const found = await files.grep('word').finally(() => delete process.env.RIPGREP_CONFIG_PATH);
    expect(found).toEqual(['.hidden:1:word', 'a/kept.log:1:word', 'a/new\nline:1:word', 'z.txt:2:word']);
    expect((await files.search('word')).total).toBe(4);
  });

  test('path names what is ignored, and no glob brings back what is withheld', async () => {
    expect([await files.grep('word', { path: 'built' }), await files.grep('word', { path: 'lost.log' })]).toEqual([
      ['built/out:1:word'],
      ['lost.log:1:word'],
    ]);
    for (const glob of ['.e*', '{.env,x}', 'alias']) expect(await files.grep('word', { glob })).toEqual([]);
    for (const options of [{ glob: '.env' }, { path: '.env' }, { path: 'alias' }])
      expect((await failureOf(files.grep('word', options))).code).toBe('PATH_BLOCKED');
  });

  test('a flag is a pattern', async () =>
    expect(await files.grep('--force')).toEqual(['a/-x y:1:.txt:1:git push --force']));

  test('case, glob, context and offset work together', async () => {
    const options = { ignoreCase: true, glob: '*.{txt,fill}', contextLines: 1, offset: 1 };
    const { lines, total } = await files.search('word', options);
    expect([lines.slice(-2).map(({ number, isMatch }) => [number, isMatch]), total]).toEqual([
      [
        [4, false],
        [5, true],
      ],
      2,
    ]);
  });

  test('anchors and accents work in every encoding', async () => {
    expect(await files.grep('^café end$')).toEqual([
      'enc/be:2:café end',
      'enc/bom:1:café end',
      'enc/crlf:1:café end',
      'enc/le:2:café end',
    ]);
    expect(await files.grep('noir')).toEqual(['latin:1:caf\uFFFD noir']);
    expect(await files.grep('\\r$')).toEqual(['enc/crlf:1:café end', 'enc/le:1:x', 'enc/le:2:café end']);
  });

  test('a hit in a long line shows the text round it, in whole characters', async () => {
    expect(await files.grep('needle')).toEqual(
      ['16', '8'].map((name) => expect.stringMatching(new RegExp(`^long/${name}:2:…é{40,}needle😀{40,80}…$`, 'u'))),
    );
    expect(await files.grep('first', { path: 'long/8', contextLines: 1 })).toEqual([
      'long/8:1:first',
      `long/8:2:${'é'.repeat(limits.matchBytes / 2)}…`,
    ]);
  });

  test('a file is found at once when it is new, has no mode, or has a name that is not UTF-8', async () => {
    writeFileSync(latin1(files.at('a/\xff')), 'hush\n');
    chmodSync(files.at('shut'), 0);
    expect(await files.grep('hush').finally(() => chmodSync(files.at('shut'), 0o644))).toEqual([
      'a/\uFFFD:1:hush',
      'shut:1:hush',
    ]);
  });

  test.each([
    ['foo(?=bar)', 'no lookahead'],
    ['(?<!a)b', 'no lookahead'],
    ['(a)\\1', 'no backreferences'],
    ['a\\nb', 'within one line'],
    ['a\nb', 'within one line'],
    [') => (', 'plain text'],
    ['call(', '"call\\\\("'],
    ['(((\\pL{100}){100}){100})', 'smaller'],
  ])('%j is refused with a hint', async (pattern, hint) => {
    expect(await failureOf(files.grep(pattern))).toMatchObject({
      code: 'INVALID_PATTERN',
      hint: expect.stringContaining(hint),
    });
  });
});

test('a pattern means what it means to RE2', async () => {
  const lines = [
    'interface{}',
    'if (a) {',
    'a{,2}',
    'aa',
    '<div>',
    'div',
    'a[0]',
    'x&y',
    '~',
    'a-b',
    'a.b',
    'a*b',
    'λ',
    'a\\b',
    '^',
    'A',
  ];
  const files = workspaceWith({ f: lines.join('\n') });
  const patterns = String.raw`interface{} \)\s{$ a{,2} a{2} \<div\> [[] []] [^]a-z] [a&&b] [~~] [\d-.] [+--] \Qa.b\E \Qa* \101 \x41 \x{3bb} \p{Greek} ^\p{^Latin}$ [[:upper:]] [\\^] (?i)^a$ (?P<n>a)\. \Aa+\z [)]\s \Q)\E`;
  for (const pattern of patterns.split(' ')) {
    const found = (await files.search(pattern)).lines.map(({ text }) => text);
    expect([pattern, found]).toEqual([pattern, lines.filter((line) => RE2JS.compile(pattern).matcher(line).find())]);
  }
});

test.each([String.raw`C:\\repo$`, String.raw`^[^\r\n]*repo$`])('%s matches before CRLF', async (pattern) =>
  expect(await workspaceWith({ f: 'C:\\repo\r\n' }).grep(pattern)).toHaveLength(1),
);

test('regexes that backtrack or rescan elsewhere are answered', async () => {
  const files = workspaceWith({ f: `${'A'.repeat(1_000_000)}\n` });
  expect([(await files.search('(A+)+B')).total, (await files.search('.*[^A-Z]|[A-Z]')).total]).toEqual([0, 1]);
});

test('a pattern is checked even when there is nothing to search', async () => {
  const files = workspaceWith({});
  expect((await failureOf(files.grep('('))).code).toBe('INVALID_PATTERN');
  expect(await files.grep('a'.repeat(limits.patternBytes))).toEqual([]);
  expect((await failureOf(files.grep('a'.repeat(limits.patternBytes + 1)))).code).toBe('LIMIT_EXCEEDED');
});

test("ripgrep's own walk counts as the confined one does, and not at all once a directory has changed", async () => {
  const ignored = Object.fromEntries([...'{}[]*?!#\\, "é'].map((odd) => [`${odd}/${odd}.log`, 'filler']));
  const { scope, root, at } = workspaceWith({ ...crowd, ...ignored, '.gitignore': '*.log' });
  await sleep(2 * TICK_MS);
  const tree = await survey(scope, { directory: root, path: Buffer.alloc(0) });
  const files = tree.entries.filter(({ kind }) => kind === 'file');
  const query = { pattern: 'filler', ignoreCase: false, contextLines: 0, offset: 0 };
  const held = await countHeld(query, root, files, scope.signal);
  const { counts, located } = await searchInPlace(query, root, tree, files, scope.signal);
  expect([held.size, counts]).toEqual([270, held]);
  for (const [line] of located.values()) line.text = 'from another file';
  expect(await show(query, root, files, scope.signal, located)).toEqual(await show(query, root, files, scope.signal));
  writeFileSync(at('crowd/new'), '');
  expect(await searchInPlace(query, root, tree, files, scope.signal)).toBeUndefined();
});

test('among many files, pages and totals are right with a great many hits, and beside a late NUL', async () => {
  const files = workspaceWith({
    ...crowd,
    a: 'hit\n'.repeat(50_000),
    b: `rare\n${'x\n'.repeat(100_000)}\0`,
    c: 'hit rare',
  });
  const last = await files.search('hit', { offset: 49_999 });
  expect([last.total, last.lines.map(({ path, number }) => path + number)]).toEqual([50_001, ['a50000', 'c1']]);
  expect((await files.search('rare')).lines.at(-1)).toMatchObject({ path: 'c', text: 'hit rare' });
});

test('among many files, a glob loses no hit and lets in no other', async () => {
  const odd = ['a/b/deep.fill', 'a/b/other.txt', 'a/x.fill/Makefile', 'c/.fill', 'c/new\nline.fill', 'd/only.txt'];
  const files = workspaceWith({ ...crowd, ...Object.fromEntries(odd.map((path) => [path, 'word'])) });
  for (const glob of ['*.fill', '{*.fill,Makefile}', '!d', '{crowd,a}/**/*.{fill,txt}']) {
    const expected = (await files.find(glob)).filter((path) => odd.includes(path));
    expect((await files.search('word', { glob })).lines.map(({ path }) => path)).toEqual(expected);
  }
});
