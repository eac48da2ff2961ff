import { mkdirSync, readdirSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { limits } from '@turnyard/limits';
import { scratch } from '@turnyard/testing';
import * as fc from 'fast-check';
import { Directory, resolve } from './index';

/** The path that it leads to, or the code of the refusal. */
function leadsTo(root, path, isBlocked = (_path, _isDirectory) => false) {
  const directory = Directory.open(root);
  try {
    const found = resolve(directory, path, isBlocked);
    found.directory.close();
    return found.stats ? found.path.toString() : `missing ${found.path}`;
  } catch (error) {
    return error.code;
  } finally {
    directory.close();
  }
}

const root = scratch({ 'src/a.ts': '', 'src/deep/b.ts': '', 'secrets/key': '', '~/x': '', '..a/b..': '' });
for (const [name, target] of Object.entries({
  inside: 'src/a.ts',
  absolute: '/home/workspace/src',
  deep: 'src/deep',
  up: '..',
  etc: '/etc',
  host: join(root, 'src'),
  loop: 'pool',
  pool: 'loop',
  dangling: 'src/new.ts',
  alias: 'secrets/key',
  'secrets/out': '../src',
}))
  symlinkSync(target, join(root, name));

test.each([
  ['', ''],
  ['./src//a.ts', 'src/a.ts'],
  ['src/deep/../a.ts', 'src/a.ts'],
  ['/home/workspace', ''],
  ['/home/workspace/src/a.ts', 'src/a.ts'],
  ['inside', 'src/a.ts'],
  ['absolute/a.ts', 'src/a.ts'],
  ['deep/../a.ts', 'src/a.ts'],
  ['dangling', 'missing src/new.ts'],
  ['new/dir/file', 'missing new/dir/file'],
  ['./~/x', '~/x'],
  ['..a/b..', '..a/b..'],
  ['SRC/a.ts', 'missing SRC/a.ts'],
  ['..', 'PATH_OUTSIDE_WORKSPACE'],
  ['src/../../x', 'PATH_OUTSIDE_WORKSPACE'],
  ['new/../../x', 'PATH_OUTSIDE_WORKSPACE'],
  ['/home/workspace/../x', 'PATH_OUTSIDE_WORKSPACE'],
  ['/home/workspace-other/x', 'PATH_OUTSIDE_WORKSPACE'],
  ['/', 'PATH_OUTSIDE_WORKSPACE'],
  ['~', 'PATH_OUTSIDE_WORKSPACE'],
  ['~/x', 'PATH_OUTSIDE_WORKSPACE'],
  ['up/x', 'PATH_OUTSIDE_WORKSPACE'],
  ['etc', 'PATH_OUTSIDE_WORKSPACE'],
  ['host/a.ts', 'PATH_OUTSIDE_WORKSPACE'],
  ['loop', 'INVALID_PATH'],
  ['src/a.ts\0.png', 'INVALID_PATH'],
  ['src/a.ts/x', 'NOT_A_DIRECTORY'],
])('%j leads to %j', (path, expected) => expect(leadsTo(root, path)).toBe(expected));

test('a name and a path may be as long as their limits, and no longer', () => {
  const name = 'n'.repeat(limits.nameBytes);
  const path = `${name}/`.repeat(16).slice(0, limits.pathBytes);
  expect([name, path].map((each) => leadsTo(root, each))).toEqual([`missing ${name}`, `missing ${path}`]);
  expect([`${name}n`, `${path}/`].map((each) => leadsTo(root, each))).toEqual(['LIMIT_EXCEEDED', 'LIMIT_EXCEEDED']);
});

test.each([
  'secrets',
  'secrets/key',
  'secrets/new',
  'alias',
  'src/../secrets/key',
  'new/../secrets/key',
  'secrets/out/a.ts',
])('%s does not get round a blocked directory', (path) =>
  expect(leadsTo(root, path, (each, isDirectory) => isDirectory && `${each}` === 'secrets')).toBe('PATH_BLOCKED'),
);

test('in any web of symlinks, a path leads where the kernel would go, or is refused if that is outside', async () => {
  const part = fc.constantFrom('a', 'b', 'f', 'l0', 'l1', 'l2', '..', '.');
  const path = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => parts.join('/'));
  const link = fc.tuple(fc.constantFrom('', 'a', 'a/b'), path);
  const place = scratch();
  const descriptors = readdirSync('/proc/self/fd').length;
  const seen = { inside: 0, outside: 0 };
  let run = 0;
  await fc.assert(
    fc.property(fc.array(link, { maxLength: 3 }), fc.array(path, { minLength: 30, maxLength: 30 }), (links, paths) => {
      const top = join(realpathSync(place), `${run++}`, 'root');
      for (const each of ['a/b', '../a/b']) mkdirSync(join(top, each), { recursive: true });
      links.forEach(([directory, target], index) => symlinkSync(target, join(top, directory, `l${index}`)));
      for (const each of paths) {
        let real;
        try {
          statSync(`${top}/${each}`);
          real = relative(top, realpathSync.native(`${top}/${each}`));
        } catch {
          expect(leadsTo(top, each)).not.toMatch(/\.\./);
          continue;
        }
        const isOutside = real.startsWith('..');
        seen[isOutside ? 'outside' : 'inside']++;
        expect(leadsTo(top, each)).toBe(isOutside ? 'PATH_OUTSIDE_WORKSPACE' : real);
      }
    }),
    { seed: 4, numRuns: 100 },
  );
  expect(Math.min(seen.inside, seen.outside)).toBeGreaterThan(100);
  expect(readdirSync('/proc/self/fd').length).toBeLessThanOrEqual(descriptors);
});
