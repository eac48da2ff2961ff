import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, truncateSync } from 'node:fs';
import { createServer } from 'node:net';
import { atEnd } from '@turnyard/testing';
import { failureOf, latin1, utf16be, utf16le, workspaceWith } from './workspace.fixture';

const texts = ({ text }) => text.split('\n').slice(0, -1);

test.each([
  ['LF', 'a\n\né😀\n'],
  ['no final newline', 'a\n\né😀'],
  ['CRLF', 'a\r\n\r\né😀\r\n'],
  ['mixed endings', 'a\r\n\né😀\r\n'],
  ['a BOM', '\uFEFFa\n\né😀\n'],
  ['UTF-16LE', utf16le('a\r\n\r\né😀\r\n')],
  ['UTF-16BE', utf16be('a\n\né😀')],
])('a file with %s reads like any other', async (_, content) => {
  const read = await workspaceWith({ f: content }).read('f');
  expect([texts(read), read.totalLines, read.hasInvalidBytes]).toEqual([['a', '', 'é😀'], 3, false]);
});

test('no encoding is guessed, and only LF ends a line', async () => {
  const files = workspaceWith({ latin: latin1('caf\xe9'), breaks: 'a\rb\fc\u2028d\uFFFD', empty: '' });
  expect(await files.read('latin')).toMatchObject({ text: 'caf\uFFFD\n', hasInvalidBytes: true });
  expect(await files.read('breaks')).toMatchObject({ totalLines: 1, hasInvalidBytes: false });
  expect(await files.read('empty')).toMatchObject({ text: '', totalLines: 0 });
});

test.each([
  ['UTF-8', (text) => text],
  ['UTF-16', utf16le],
])('in %s, any window has the right lines, also where a chunk ends inside a character', async (_, store) => {
  const lines = Array.from({ length: 30_000 }, (_, index) => `${index + 1} ${'😀'.repeat(index % 23)}`);
  const files = workspaceWith({ f: store(lines.join('\r\n')) });
  const all = await files.read('f', { lineCount: 1e6, maxBytes: 1e9 });
  expect(texts(all).join('\n')).toBe(lines.join('\n'));
  for (const startLine of [2, 15_000, 29_999, 30_000]) {
    const read = await files.read('f', { startLine, lineCount: 3 });
    expect([texts(read), read.totalLines]).toEqual([lines.slice(startLine - 1, startLine + 2), 30_000]);
  }
  expect((await failureOf(files.read('f', { startLine: 30_001 }))).message).toContain('last line is 30000');
});

test('a 2 MB line is clipped between characters, and the next line follows', async () => {
  const read = await workspaceWith({ f: `x${'😀'.repeat(500_000)}\nnext` }).read('f');
  expect([texts(read), read.clippedBytes]).toEqual([[`x${'😀'.repeat(499)}`, 'next'], { 0: 4 * (500_000 - 499) }]);
});

test('plain lines on both sides of a clipped one keep their numbers, and stop at either limit', async () => {
  const { read } = workspaceWith({ mixed: 'one\r\n\ntwo\r\r\nfar too long\r\né\nlast\n' });
  expect(await read('mixed', { lineBytes: 7 })).toMatchObject({
    text: 'one\n\ntwo\r\nfar too\né\nlast\n',
    clippedBytes: { 3: 5 },
    totalLines: 6,
  });
  expect(await read('mixed', { startLine: 2, lineCount: 2 })).toMatchObject({ text: '\ntwo\r\n', totalLines: 6 });
  expect(await read('mixed', { maxBytes: 5 })).toMatchObject({ text: 'one\n\n', totalLines: 6 });
});

test('memory stays flat on the way past a line of 400 MB', async () => {
  const files = workspaceWith({ f: 'x'.repeat(8000) });
  truncateSync(files.at('f'), 400e6);
  appendFileSync(files.at('f'), '\nneedle\n');
  const before = process.memoryUsage().arrayBuffers;
  let most = 0;
  const watch = setInterval(() => (most = Math.max(most, process.memoryUsage().arrayBuffers - before)), 5);
  const read = await files.read('f').finally(() => clearInterval(watch));
  expect([texts(read)[1], most < 200e6]).toEqual(['needle', true]);
  expect(await files.grep('needle')).toEqual(['f:2:needle']);
});

test('a read at any depth of a 1 GB file has the right lines, in flat memory', async () => {
  const [LINES, BLOCKS] = [10_000, 1000];
  const files = workspaceWith({});
  const block = Buffer.alloc(LINES * 100, `${'.'.repeat(99)}\n`);
  for (let at = 0; at < BLOCKS; at++) {
    block.write(String(at).padEnd(3));
    appendFileSync(files.at('f'), block);
  }
  const before = process.memoryUsage().arrayBuffers;
  let most = 0;
  const watch = setInterval(() => (most = Math.max(most, process.memoryUsage().arrayBuffers - before)), 5);
  atEnd(() => clearInterval(watch));
  for (const at of [0, 501, BLOCKS - 1]) {
    const lines = texts(await files.read('f', { startLine: at * LINES + 1, maxBytes: 100_000 }));
    expect([parseInt(lines[0]), lines.length]).toEqual([at, 500]);
  }
  expect(most).toBeLessThan(200e6);
});

test('a binary file, a directory, a FIFO and a socket are refused by every tool that needs text', async () => {
  const files = workspaceWith({ binary: '\x89PNG\0', 'directory/f': '', utf32: latin1('\xff\xfe\0\0a\0\0\0') });
  execFileSync('mkfifo', [files.at('FIFO')]);
  const server = createServer().listen(files.at('socket')).unref();
  await once(server, 'listening');
  for (const name of ['binary', 'utf32', 'directory', 'FIFO', 'socket']) {
    const expected = /binary|utf32/.test(name)
      ? { code: 'BINARY_FILE' }
      : { code: 'NOT_A_FILE', message: expect.stringContaining(`a ${name}.`) };
    expect(await failureOf(files.read(name))).toMatchObject(expected);
    expect(await failureOf(files.edit(name, 'a', 'b'))).toMatchObject(expected);
    if (name !== 'directory') expect(await failureOf(files.grep('a', { path: name }))).toMatchObject(expected);
    if (expected.message) expect(await failureOf(files.write(name, '', true))).toMatchObject(expected);
  }
  server.close();
});

describe('a missing file', () => {
  const names = ['src/server.ts', 'README.md', 'docs/cafe\u0301.md', 'shot 1\u202fPM.png', 'dist/bundle.js', '.env'];
  const files = workspaceWith(
    { ...Object.fromEntries(names.map((name) => [name, ''])), '.gitignore': 'dist' },
    (path) => path === '.env',
  );

  test.each([
    ['src/sever.ts', 'src/server.ts'],
    ['src/server.py', 'src/server.ts'],
    ['server.ts', 'src/server.ts'],
    ['project/src/server.ts', 'src/server.ts'],
    ['src\\server.ts', 'src/server.ts'],
    ['readme.MD', 'README.md'],
    ['README.md ', 'README.md'],
    ['docs/caf\u00e9.md', 'docs/cafe\u0301.md'],
    ['shot 1 PM.png', 'shot 1\u202fPM.png'],
    ['dist/bundel.js', 'dist/bundle.js'],
  ])('%j suggests %j first', async (path, meant) => {
    expect(await failureOf(files.read(path))).toMatchObject({
      code: 'FILE_NOT_FOUND',
      hint: expect.stringContaining(`mean "${meant}"`),
    });
  });

  test('suggests nothing that is withheld or unlike it', async () => {
    for (const path of ['.enw', 'package-lock.json'])
      expect((await failureOf(files.read(path))).hint).not.toContain('mean');
  });
});
