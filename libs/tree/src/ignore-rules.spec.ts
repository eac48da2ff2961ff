import { execFileSync } from 'node:child_process';
import { scratch } from '@turnyard/testing';
import * as fc from 'fast-check';
import { IgnoreRules } from './ignore-rules';

const DIRECTORIES = ['', 'a/', 'b/', 'a/a/', 'a/b/', 'b/a/', 'a/b/a/'];
const FILES = DIRECTORIES.flatMap((directory) => [`${directory}f`, `${directory}g`]);
const PATTERNS = ['a', 'a/', '/a', 'b/', 'a/b', 'a/**', 'b/*', '*', '*/', 'f', '/g', '**/a/f'];

it('agrees with git on files at every depth that take each other back', async () => {
  const line = fc.constantFrom(...PATTERNS.flatMap((pattern) => [pattern, `!${pattern}`]));
  const files = fc.tuple(...DIRECTORIES.map(() => fc.array(line, { maxLength: 3 })));
  await fc.assert(
    fc.property(files, (lines) => {
      const rules = new IgnoreRules({ ignoreCase: false });
      DIRECTORIES.forEach((directory, index) => rules.add(directory, lines[index]));
      const cwd = scratch(
        Object.fromEntries([
          ...FILES.map((file) => [file, '']),
          ...DIRECTORIES.map((directory, index) => [`${directory}.gitignore`, lines[index].join('\n')]),
        ]),
      );
      const script = 'git init -q --template=; git ls-files --others --exclude-per-directory=.gitignore';
      const listed = execFileSync('sh', ['-ec', script], { cwd, stdio: 'pipe' }).toString().split('\n');
      expect(FILES.filter((file) => !rules.verdict(file, false))).toEqual(
        FILES.filter((file) => listed.includes(file)),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});
