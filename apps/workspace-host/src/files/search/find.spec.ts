import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '@turnyard/limits';
import { scratch } from '@turnyard/testing';
import * as fc from 'fast-check';
import { TICK_MS } from '../../checkpoints/stamp';
import { failureOf, workspaceWith } from '../workspace.fixture';
import { findFiles } from './find';
import { compileGlob } from './glob';

const empty = (names) => Object.fromEntries(names.map((name) => [name, '']));

describe('globs', () => {
  const files = workspaceWith(
    empty([
      'a.ts',
      'B.TS',
      '#x#',
      '.hid/c.ts',
      'src/d.ts',
      'src/e.tsx',
      'src/in/f.ts',
      'x.ts/README',
      'p/[id].js',
      'p/i.js',
      'é.md',
      '.git/HEAD',
    ]),
  );

  test.each([
    ['*.ts', '', ['.hid/c.ts', 'a.ts', 'src/d.ts', 'src/in/f.ts']],
    ['**/*.ts', 'src', ['src/d.ts', 'src/in/f.ts']],
    ['/*.ts', '', ['a.ts']],
    ['./*.ts', 'src', ['src/d.ts']],
    ['src/*.ts', '', ['src/d.ts']],
    ['src/**/*.ts', '', ['src/d.ts', 'src/in/f.ts']],
    ['/home/workspace/src/*.ts', '', ['src/d.ts']],
    ['src/*.{ts,{tsx,js}}', '', ['src/d.ts', 'src/e.tsx']],
    ['/home/workspace/**/*.ts', 'src', ['src/d.ts', 'src/in/f.ts']],
    ['{./src,./p}/*.{tsx,js}', '', ['p/[id].js', 'p/i.js', 'src/e.tsx']],
    ['in', '', ['src/in/f.ts']],
    ['i*/', '', ['src/in/f.ts']],
    ['!*.ts', 'src', ['src/e.tsx']],
    ['[id].js', '', ['p/[id].js', 'p/i.js']],
    ['#x#', '', ['#x#']],
    ['?.md', '', ['é.md']],
    ['HEAD', '', []],
    ['HEAD', '.git', ['.git/HEAD']],
    ['*.ts', 'src/d.ts', ['src/d.ts']],
  ])('%j in %j', async (glob, path, expected) => expect(await files.find(glob, path)).toEqual(expected));

  test.each([
    ['', 'INVALID_PATTERN'],
    ['../*', 'INVALID_PATTERN'],
    ['{a,b}'.repeat(40), 'LIMIT_EXCEEDED'],
    ['{a,a}'.repeat(40) + '{0,1}'.repeat(7), 'LIMIT_EXCEEDED'],
    ['x'.repeat(limits.globBytes + 1), 'LIMIT_EXCEEDED'],
  ])('%j is refused', async (glob, code) => expect((await failureOf(files.find(glob))).code).toBe(code));
});

test('globs that make other matchers backtrack for ever are answered, in .gitignore too', async () => {
  const globs = [
    '*a'.repeat(40) + '*b',
    '**/a/'.repeat(20) + '**/b',
    '*[a]'.repeat(40) + 'b',
    '*?'.repeat(40) + 'b',
    '*'.repeat(500) + 'b',
  ];
  const files = workspaceWith({ ...empty(['a'.repeat(250), 'a/'.repeat(60) + 'c']), '.gitignore': globs.join('\n') });
  for (const glob of globs) expect(await files.find(glob)).toEqual([]);
});

test('no glob makes the matcher throw', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'az*?[]!^-\\/{},(): \n'), minLength: 1 }), (glob) => {
      fc.pre(!/^!?\s*$/.test(glob));
      expect(typeof compileGlob(glob, '')('a/z')).toBe('boolean');
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test('with any nested .gitignore files, the files and their order are those that git gives', async () => {
  const paths = ['a', 'a.b', 'b', 'b/a', 'b/b'].flatMap((directory) =>
    ['x', 'y.log', 'a-x'].map((name) => `${directory}/${name}`),
  );
  const files = workspaceWith(empty(['x', 'y.log', ...paths]));
  const git = (...args) =>
    execFileSync('git', args, { cwd: files.at(''), encoding: 'utf8', env: { PATH: process.env.PATH } });
  git('init', '-q');
  const rule = fc.tuple(
    fc.constantFrom('', '', '!'),
    fc.constantFrom('a', 'a/', '/a', 'b/a', 'b/*', 'b/**', '**/x', '*.log', 'x', '/x', '*', '*/', 'b'),
  );
  const rules = fc.array(
    rule.map((parts) => parts.join('')),
    { maxLength: 3 },
  );
  await fc.assert(
    fc.property(
      rules,
      rules,
      rules,
      fc.constantFrom('\n', '\r\n'),
      fc.constantFrom('', '\uFEFF'),
      async (top, middle, low, ending, mark) => {
        for (const [directory, lines] of Object.entries({ '.': top, b: middle, 'b/a': low }))
          writeFileSync(files.at(`${directory}/.gitignore`), mark + lines.join(ending));
        expect(await files.find('*')).toEqual(
          git('ls-files', '-oz', '--exclude-per-directory=.gitignore').split('\0').slice(0, -1),
        );
      },
    ),
    { seed: 4, numRuns: 120 },
  );
});

test('what .gitignore lists is found when path names it', async () => {
  const files = workspaceWith({
    ...empty(['node_modules/p/dist/i.js', 'out/o.js', 'venv/v.js', 'src/s.js', 'src/s.log']),
    '.gitignore': 'node_modules\ndist/\nout/*\n*.log',
    'venv/.gitignore': '*',
  });
  const found = await Promise.all(['', 'node_modules/p', 'out', 'venv'].map((path) => files.find('*.js', path)));
  expect(found).toEqual([['src/s.js'], ['node_modules/p/dist/i.js'], ['out/o.js'], ['venv/v.js']]);
  expect([await files.find('*', 'src'), await files.find('*', 'src/s.log')]).toEqual([['src/s.js'], ['src/s.log']]);
});

test('a .gitignore that is a symlink or a FIFO is not read, and a symlink is listed but not entered', async () => {
  const outside = scratch({ rules: '*.ts', 'secret.ts': '' });
  const files = workspaceWith(empty(['a.ts', 'sub/b.ts']));
  symlinkSync(`${outside}/rules`, files.at('.gitignore'));
  symlinkSync(outside, files.at('out'));
  symlinkSync('.', files.at('sub/loop'));
  execFileSync('mkfifo', [files.at('sub/.gitignore')]);
  expect(await files.find('*')).toEqual(['.gitignore', 'a.ts', 'out', 'sub/b.ts', 'sub/loop']);
});

test('each change shows in the very next call, whether or not a listing was kept', async () => {
  const files = workspaceWith({ 'a/b/one': '', '.gitignore': 'xxx' });
  for (const [change, expected] of [
    [() => writeFileSync(files.at('a/b/two'), ''), ['a/b/one', 'a/b/two']],
    [() => writeFileSync(files.at('.gitignore'), 'one'), ['a/b/two']],
    [() => renameSync(files.at('a/b'), files.at('a/c')), ['a/c/two']],
    [() => rmSync(files.at('.gitignore')), ['a/c/one', 'a/c/two']],
  ]) {
    await sleep(2 * TICK_MS);
    await files.find('*');
    change();
    expect(await files.find('a/**')).toEqual(expected);
  }
});

test('an empty result names first the ignored directory that the glob names, and each other name once', async () => {
  const caches = [...'abcdef'].map((name) => `${name}/cache/x`);
  const { scope } = workspaceWith({ ...empty([...caches, 'modules/x']), '.gitignore': 'cache\nmodules' });
  expect((await findFiles(scope, { path: '', glob: 'modules/x', offset: 0 })).skipped).toEqual([
    'modules/',
    'a/cache/',
  ]);
});
