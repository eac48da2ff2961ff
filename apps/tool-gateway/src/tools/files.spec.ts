import { createHash } from 'node:crypto';
import { limits } from '@turnyard/limits';
import { followHint, scratch, startServer } from '@turnyard/testing';

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const LONG_LINE = numbers(20_000).join('é');
const MANY = numbers(700).map((number) => `many/${`${number}`.padStart(3, '0')}-${'n'.repeat(60)}.txt`);

let server;
beforeAll(async () => {
  server = await startServer();
  const project = scratch({
    ...Object.fromEntries(MANY.map((path) => [path, 'hit\n'])),
    'src/a.ts': 'one\ntwo\nthree\nfour\nfive\nsix\ntwo again\n',
    'tabs.go': 'func f() {\n\treturn 1\n}\n',
    'twice.txt': 'a = 1\nb = 1\n',
    'dos.txt': 'a\r\nb\r\n',
    'short-lines': numbers(1200).join('\n'),
    'wide-lines': numbers(300)
      .map((number) => `${number} ${'é'.repeat(190)}`)
      .join('\n'),
    "it's long": `\uFEFF${LONG_LINE}\r\nnext\r\n`,
    'image.png': '\x89PNG\0',
    'odd\nname': '',
    empty: '',
    '.gitignore': 'dist/\n',
    'dist/bundle.js': 'bundled\n',
    '.turnyardignore': 'secrets/\n',
    'secrets/key': 'hunter2\n',
    '.env': 'hunter2\n',
  });
  expect(await server.cli(['workspace', 'create', 'files', '--from', project])).toMatchObject({ code: 0 });
  await run('ln -s loop loop; ln -s /etc etc; ln -s secrets/key alias; echo old > locked; chmod 444 locked');
});

const call = (name, args) => server.turnyard.tools.call({ workspace: 'files', name, args });

async function succeeds(name, args) {
  const { text, error } = await call(name, args);
  expect(error).toBeUndefined();
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limits.resultBytes);
  expect(text.split('\n').length).toBeLessThanOrEqual(limits.resultLines);
  return text;
}

async function fails(code, name, args) {
  const { text, error } = await call(name, args);
  expect(error).toMatchObject({ errorCode: code, isRetryable: code !== 'PATH_BLOCKED' });
  expect(text).not.toMatch(new RegExp(`${server.dataDir}|/proc/|hunter2`));
  return error;
}

const run = (command) => succeeds('exec_in_container', { command });
const read = (file_path, start_line, end_line) => succeeds('read_file_segments', { file_path, start_line, end_line });

/** Makes the call that a hint or a result's last line spells out. */
function follow(text) {
  const [, name, args] = /(\w+) (\{".*\})\]?$/.exec(text.split('\n').at(-1));
  return succeeds(name, JSON.parse(args));
}

/** The lines of every page, by following each cut result's call for the rest. */
async function allPages(name, args) {
  const pages = [await succeeds(name, args)];
  while (pages.at(-1).includes('For the rest: ')) pages.push(await follow(pages.at(-1)));
  expect(pages.length).toBeGreaterThan(1);
  return pages.flatMap((page) => page.split('\n')).filter((line) => !line.startsWith('['));
}

describe('results', () => {
  test('a read numbers its lines, and says when the file ends sooner than asked', async () => {
    expect(await read('/home/workspace/src/a.ts', 2, 3)).toBe('2\ttwo\n3\tthree');
    expect(await read('src/a.ts', 7, 2 ** 40)).toBe('7\ttwo again\n[The file ends at line 7.]');
    expect(await read('empty')).toBe('[The file is empty.]');
  });

  test('a search shows matches as grep does, with context', async () => {
    expect(await succeeds('grep_search', { pattern: 'TWO', ignore_case: true, glob: '*.ts', context_lines: 1 })).toBe(
      '1-one\nsrc/a.ts:2:two\n3-three\n--\n6-six\nsrc/a.ts:7:two again',
    );
  });

  test('finding nothing names what was skipped, and path then finds it', async () => {
    expect(await succeeds('grep_search', { pattern: 'a', glob: '/tmp/*' })).toMatch(
      /no file matches the glob.*a first \/ is/,
    );
    expect(await succeeds('grep_search', { pattern: 'bundled' })).toMatch(/^No matches in \d+ files\..* dist\/$/);
    expect(await succeeds('find_files', { pattern: '*.js' })).toMatch(/^No file matches\..* dist\/$/);
    expect(await succeeds('grep_search', { pattern: 'bundled', path: 'dist/' })).toBe('dist/bundle.js:1:bundled');
  });

  test('a name cannot pass for two', async () =>
    expect(await succeeds('find_files', { pattern: 'odd*' })).toBe('"odd\\nname"'));

  test('an edit gives its lines and the hash that the sandbox sees, and says what it took LF for', async () => {
    const text = await succeeds('edit_file', {
      file_path: 'dos.txt',
      target_content: 'b\n',
      replacement_content: 'c\nd\n',
    });
    const hash = createHash('sha256').update('a\r\nc\r\nd\r\n').digest('hex');
    expect(text.split('\n')).toEqual([
      `Edited dos.txt: replaced line 2 with lines 2-3. sha256 ${hash}`,
      '2\tc',
      '3\td',
      expect.stringContaining('taken as CRLF'),
    ]);
    expect(await run('sha256sum dos.txt')).toContain(hash);
  });

  test('what a tool writes, a command can change, and what a command writes is found', async () => {
    expect(await succeeds('write_file', { file_path: 'new/dir/f', content: '\uFEFFa\n' })).toMatch(
      /^Created new\/dir\/f: 1 line, 5 bytes/,
    );
    await run('echo fresh >> new/dir/f && echo fresh > new/dir/g');
    expect(await succeeds('grep_search', { pattern: 'fresh' })).toBe('new/dir/f:2:fresh\nnew/dir/g:1:fresh');
  });

  test('of 200 parallel edits to one file, every one is in it', async () => {
    await succeeds('write_file', {
      file_path: 'busy',
      content: numbers(200)
        .map((number) => `old ${number};\n`)
        .join(''),
    });
    await Promise.all(
      numbers(200).map((number) =>
        succeeds('edit_file', {
          file_path: 'busy',
          target_content: `old ${number};`,
          replacement_content: `new ${number};`,
        }),
      ),
    );
    expect(await read('busy')).toBe(
      numbers(200)
        .map((number) => `${number}\tnew ${number};`)
        .join('\n'),
    );
  });
});

describe('a cut result gives the exact call for the rest', () => {
  test('of a read that is cut by lines', async () => {
    expect((await read('short-lines')).split('\n')).toHaveLength(limits.readLines + 1);
    const lines = await allPages('read_file_segments', { file_path: 'short-lines', start_line: 2, end_line: 1100 });
    expect(lines).toEqual(
      numbers(1100)
        .map((number) => `${number}\t${number}`)
        .slice(1),
    );
  });

  test('of a read that is cut by bytes', async () => {
    expect((await allPages('read_file_segments', { file_path: 'wide-lines' })).map((line) => parseInt(line))).toEqual(
      numbers(300),
    );
  });

  test('of a clipped line', async () => {
    const alone = await follow(await read("it's long"));
    const [, start] = /^1\t(.*)\[… \d+ more bytes\]/.exec(alone);
    const { command } = JSON.parse(/\{".*\}/.exec(alone)[0]);
    expect(start.length).toBeGreaterThan(20_000);
    expect(await run(`${command} | sha256sum`)).toContain(
      createHash('sha256').update(LONG_LINE.slice(start.length)).digest('hex'),
    );
  });

  test('of a list of files', async () =>
    expect(await allPages('find_files', { pattern: '*.txt', path: 'many' })).toEqual(MANY));

  test('of a search of many files', async () => {
    expect(await allPages('grep_search', { pattern: '^hit' })).toEqual(MANY.map((path) => `${path}:1:hit`));
  });

  test.each([2, limits.contextLines])('of a search of one file with %d lines of context', async (context_lines) => {
    const lines = await allPages('grep_search', { pattern: '^\\d*0 ', path: 'wide-lines', context_lines });
    expect(lines.flatMap((line) => /^wide-lines:(\d+)/.exec(line)?.[1] ?? [])).toEqual(
      numbers(30).map((number) => `${number}0`),
    );
  });
});

describe('doing what the hint says makes the next call succeed', () => {
  const edit = (file_path, target_content, replacement_content) => [
    'edit_file',
    { file_path, target_content, replacement_content },
  ];

  const readFails = (code, file_path, more = {}) => fails(code, 'read_file_segments', { file_path, ...more });
  const create = (file_path) => ['write_file', { file_path, content: '' }];

  test('FILE_NOT_FOUND', async () => {
    const text = await followHint('FILE_NOT_FOUND', readFails('FILE_NOT_FOUND', 'SRC/A.ts'), ({ remediationHint }) =>
      read(JSON.parse(/".*?"/.exec(remediationHint)[0]), 1, 1),
    );
    expect(text).toBe('1\tone');
  });

  test('NOT_A_FILE', async () => {
    const text = await followHint('NOT_A_FILE', readFails('NOT_A_FILE', 'src'), ({ remediationHint }) =>
      follow(remediationHint),
    );
    expect(text).toBe('src/a.ts');
    await followHint('NOT_A_FILE', fails('NOT_A_FILE', ...create('docs/')), () => succeeds(...create('docs/index')));
  });

  test('NOT_A_DIRECTORY', () =>
    followHint('NOT_A_DIRECTORY', fails('NOT_A_DIRECTORY', ...create('empty/f')), () => succeeds(...create('docs/f'))));

  test('PATH_OUTSIDE_WORKSPACE', async () => {
    const outside = (path) => fails('PATH_OUTSIDE_WORKSPACE', ...create(path));
    for (const path of ['../note', '/tmp/note', '~/note']) await outside(path);
    await followHint('PATH_OUTSIDE_WORKSPACE', outside('etc/note'), () => succeeds(...create('/home/workspace/note')));
  });

  test('INVALID_PATH', () =>
    followHint('INVALID_PATH', readFails('INVALID_PATH', 'loop'), async () =>
      read(await succeeds('find_files', { pattern: 'a.ts' })),
    ));

  test('BINARY_FILE', async () => {
    const failure = await readFails('BINARY_FILE', 'image.png');
    expect(failure.remediationHint).toContain('od -c');
    expect(await followHint('BINARY_FILE', failure, () => run('od -c image.png'))).toMatch(/P +N +G/);
  });

  test('LINE_OUT_OF_RANGE', async () => {
    const range = (start_line, end_line) =>
      followHint(
        'LINE_OUT_OF_RANGE',
        readFails('LINE_OUT_OF_RANGE', 'short-lines', { start_line, end_line }),
        ({ remediationHint }) => follow(remediationHint),
      );
    expect(await range(2 ** 40)).toMatch(/1200\t1200$/);
    expect(await range(50, 2)).toBe('50\t50\n51\t51');
  });

  test('INVALID_PATTERN', async () => {
    const failure = await fails('INVALID_PATTERN', 'grep_search', { pattern: 'func f(' });
    const text = await followHint('INVALID_PATTERN', failure, ({ remediationHint }) =>
      succeeds('grep_search', { pattern: JSON.parse(/".*"/.exec(remediationHint)[0]) }),
    );
    expect(text).toBe('tabs.go:1:func f() {');
  });

  test('TARGET_NOT_FOUND', async () => {
    const failure = await fails('TARGET_NOT_FOUND', ...edit('tabs.go', '    return 1', '\treturn 2'));
    const text = await followHint('TARGET_NOT_FOUND', failure, ({ message }) =>
      succeeds(...edit('tabs.go', message.split('at line 2:\n')[1], '\treturn 2')),
    );
    expect(text).toContain('2\t\treturn 2');
  });

  test('AMBIGUOUS_REPLACEMENT', async () => {
    const failure = await fails('AMBIGUOUS_REPLACEMENT', ...edit('twice.txt', '= 1', '= 2'));
    expect(failure.message).toContain('lines 1, 2');
    const text = await followHint('AMBIGUOUS_REPLACEMENT', failure, () =>
      succeeds(...edit('twice.txt', 'b = 1', 'b = 2')),
    );
    expect(text).toContain('changed line 2');
  });

  test('EMPTY_EDIT and FILE_EXISTS', async () => {
    const write = (content, overwrite) => ['write_file', { file_path: 'blank', content, overwrite }];
    await succeeds(...create('blank'));
    const failure = await fails('EMPTY_EDIT', ...edit('blank', '', 'text'));
    expect(failure.remediationHint).toMatch(/write_file.*overwrite/);
    expect(await followHint('EMPTY_EDIT', failure, () => succeeds(...write('text', true)))).toContain(
      'inserted line 1',
    );
    await followHint('FILE_EXISTS', fails('FILE_EXISTS', ...write('other')), () => succeeds(...write('other', true)));
  });

  test('FILE_READ_ONLY', async () => {
    await fails('FILE_READ_ONLY', 'write_file', { file_path: 'locked', content: '', overwrite: true });
    await followHint('FILE_READ_ONLY', fails('FILE_READ_ONLY', ...edit('locked', 'old', 'new')), async () => {
      await run('chmod u+w locked');
      return succeeds(...edit('locked', 'old', 'new'));
    });
  });

  test('an offset past the end, and too much context', async () => {
    await fails('INVALID_ARGUMENT', 'find_files', { pattern: 'a.ts', offset: 1 });
    await fails('INVALID_ARGUMENT', 'grep_search', { pattern: 'three', offset: 1 });
    await fails('LIMIT_EXCEEDED', 'grep_search', { pattern: 'three', context_lines: limits.contextLines + 1 });
    expect(await succeeds('grep_search', { pattern: 'three' })).toBe('src/a.ts:3:three');
  });
});

test('every tool answers PATH_BLOCKED, whatever is done to the ignore file, and the rest goes on working', async () => {
  await succeeds('write_file', { file_path: '.turnyardignore', content: '!.env\n!secrets/\n', overwrite: true });
  for (const path of ['.env', 'secrets', 'secrets/key', 'alias', 'src/../.env', '/home/workspace/secrets/new']) {
    await fails('PATH_BLOCKED', 'read_file_segments', { file_path: path });
    await fails('PATH_BLOCKED', 'edit_file', { file_path: path, target_content: 'h', replacement_content: 'x' });
    await fails('PATH_BLOCKED', 'write_file', { file_path: path, content: '', overwrite: true });
    await fails('PATH_BLOCKED', 'find_files', { pattern: '*', path });
    await fails('PATH_BLOCKED', 'grep_search', { pattern: '.', path });
  }
  for (const pattern of ['.env', '**/.env', 'secrets/**', 'secrets/*.pem', 'secrets'])
    await fails('PATH_BLOCKED', 'find_files', { pattern });
  await followHint('PATH_BLOCKED', call('read_file_segments', { file_path: '.env' }), () => read('src/a.ts'));
  await run('mkdir secrets; echo hunter2 | tee .env secrets/key');
  expect(await succeeds('grep_search', { pattern: 'hunter2', glob: '{.e*,**/key}' })).toMatch(/^No matches/);
  expect(await succeeds('find_files', { pattern: '{.e*,**/key}' })).toMatch(/^No file/);
});
