import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

const { paths } = JSON.parse(readFileSync(new URL('tsconfig.base.json', import.meta.url), 'utf8')).compilerOptions;

// Tests start the same programs hundreds of times.
process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, 'node_modules/.cache/node');

export default {
  roots: ['apps', 'libs', 'tools', 'deploy', 'examples'],
  testMatch: ['**/*.spec.ts'],
  // These need what no system package gives: see `test:cluster`, `test:s3` and `test:release`.
  testPathIgnorePatterns: ['\\.(cluster|s3|release)\\.spec\\.ts$'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'esnext', parser: { syntax: 'typescript' } } }] },
  moduleNameMapper: Object.fromEntries(
    Object.entries(paths).map(([alias, [path]]) => [
      `^${alias.replace('*', '(.*)')}$`,
      `<rootDir>/${path.replace('*', '$1')}`,
    ]),
  ),
  // Tests start the built programs, so every run builds them first.
  globalSetup: '<rootDir>/tools/build/bundle.js',
  // Most tests wait for servers, so even two cores have room for three at a time.
  maxWorkers: Math.max(3, availableParallelism() >> 1),
  testTimeout: 120_000,
};
