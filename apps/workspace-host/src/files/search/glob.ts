import { SANDBOX_WORKSPACE } from '@turnyard/confine';
import { TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import { createMatcher, literalGlob } from '@turnyard/tree';
import { quote, type Scope } from '../scope';

const INNERMOST_BRACES = /(?<!\\)\{([^{},]*,[^{}]*)\}/;

/** .gitignore has no {a,b}, but every shell and editor does. */
function expandBraces(glob: string): string[] {
  const globs = new Set([glob]);
  for (const each of globs) {
    const braces = INNERMOST_BRACES.exec(each);
    if (!braces) continue;
    globs.delete(each);
    const [before, after] = [each.slice(0, braces.index), each.slice(braces.index + braces[0].length)];
    for (const choice of (braces[1] as string).split(',')) globs.add(before + choice + after);
    checkLimit('globAlternatives', globs.size, 'Use fewer braces, or a * in their place.');
  }
  return [...globs];
}

/** A glob that starts with ./ or with the workspace's own path, as it would be in .gitignore. */
function relative(glob: string, base: string): string {
  if (glob.startsWith(`${SANDBOX_WORKSPACE}/**/`)) return glob.slice(SANDBOX_WORKSPACE.length + 1);
  const prefix = ['./', `${SANDBOX_WORKSPACE}/${base}`].find((each) => glob.startsWith(each));
  return prefix ? `/${glob.slice(prefix.length) || '**'}` : glob;
}

function testOf(rules: string[]): (path: string) => boolean {
  const matcher = createMatcher(rules);
  return (path) => matcher.ignores(path);
}

/**
 * Tells whether a file's path, from the directory `base` in which the search starts, matches. A glob with a wildcard
 * is tried on the file alone, so that *.js does not bring all that is in chart.js/; a plain name, or a glob that ends
 * in a slash, also brings what is in a directory.
 */
export function compileGlob(glob: string, base: string): (path: string) => boolean {
  checkLimit('globBytes', Buffer.byteLength(glob), 'Use a shorter glob.');
  const isNegated = glob.startsWith('!');
  const body = glob.slice(isNegated ? 1 : 0);
  if (body.trim() === '' || body.split('/').includes('..')) {
    throw new TurnyardError('INVALID_PATTERN', `No path can match the glob ${JSON.stringify(glob)}.`, {
      hint: 'Use a glob such as "*" or "src/**/*.ts", and name the directory to search in path.',
    });
  }
  const globs = expandBraces(body).map((each) => relative(each, base).replace(/^[#!]/, '\\$&'));
  // Brackets are common in names, as in pages/[id].tsx.
  const literal = body.includes('[') ? globs.map((each) => each.split('*').map(literalGlob).join('*')) : [];
  const tests = [...globs, ...literal].map((each) => {
    if (isNegated || each.endsWith('/') || !/[*?]/.test(each)) return testOf([each]);
    if (each.replace(/^\*\*\//, '').includes('/')) return testOf([each, '!*/']);
    // The commonest glob by far, and worth a test that costs next to nothing.
    const [, ending] = /^(?:\*\*\/)?\*([\w.-]+)$/.exec(each) ?? [];
    if (ending) return (path: string) => path.endsWith(ending);
    const testName = testOf([each]);
    return (path: string) => testName(path.slice(path.lastIndexOf('/') + 1));
  });
  return (path) => tests.some((test) => test(path)) !== isNegated;
}

/** A glob that finds nothing because it spells out a withheld path gets the answer that the path would. */
export function checkNotWithheld({ workspace }: Scope, base: string, glob: string): void {
  const names = glob.replace(/^(\*\*|\.)?\//, '').split('/');
  const wild = names.findIndex((name) => /^$|^!|[*?[{]/.test(name));
  if (wild === 0 || names.includes('.')) return;
  const path = base + names.slice(0, wild < 0 ? undefined : wild).join('/');
  if (workspace.isBlocked(path, true) || (wild < 0 && workspace.isBlocked(path, false)))
    throw new TurnyardError('PATH_BLOCKED', `${quote(path)} is withheld from this workspace.`);
}
