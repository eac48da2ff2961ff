import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const tests = ['**/*.spec.ts', '**/*.fixture.ts'];

/** Services never import each other: only the embedded launcher composes them, and only the CLI starts that. */
const boundaries = (everywhere) => [
  'error',
  {
    allow: ['#dist/*', '@turnyard/cluster'],
    depConstraints: [
      { sourceTag: 'type:lib', onlyDependOnLibsWithTags: ['type:lib', ...everywhere] },
      { sourceTag: 'type:testing', onlyDependOnLibsWithTags: ['type:lib', 'type:testing'] },
      { sourceTag: 'type:service', onlyDependOnLibsWithTags: ['type:lib', ...everywhere] },
      { sourceTag: 'type:launcher', onlyDependOnLibsWithTags: ['type:lib', 'type:service', ...everywhere] },
      { sourceTag: 'type:client', onlyDependOnLibsWithTags: ['type:lib', 'type:launcher', ...everywhere] },
    ],
    ignoredCircularDependencies: [['testing', '*']],
    checkDynamicDependenciesExceptions: ['@turnyard/*'],
  },
];

export default defineConfig(
  { ignores: ['dist', '.nx', '.image', 'libs/proto/src/gen', '**/fixtures'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.recommended],
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': boundaries([]),
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      eqeqeq: ['error', 'smart'],
    },
  },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: tests,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/await-thenable': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
    },
  },
  {
    files: tests,
    rules: {
      '@nx/enforce-module-boundaries': boundaries(['type:testing']),
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'Await it, or the test ends before the property can fail.',
        },
      ],
    },
  },
);
