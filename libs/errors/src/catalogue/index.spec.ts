import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { catalogue } from './index';

test('for every code, some test provokes it, follows its hint and sees the next call succeed', () => {
  const tests = ['apps', 'libs', 'tools', 'deploy'].flatMap((folder) => {
    const root = fileURLToPath(new URL(`../../../../${folder}/`, import.meta.url));
    return readdirSync(root, { recursive: true, encoding: 'utf8' })
      // The spec of followHint itself makes its failures up.
      .filter((name) => /\.(spec|fixture)\.ts$/.test(name) && name !== 'testing/src/hints.spec.ts')
      .map((name) => readFileSync(root + name, 'utf8').replace(/^\s*(\/\/|\/?\*).*/gm, ''));
  });
  const followed = tests.flatMap((text) => [...text.matchAll(/\bfollowHint\(\s*'(\w+)'/g)].map(([, code]) => code));
  expect(new Set(followed)).toEqual(new Set(Object.keys(catalogue)));
});
