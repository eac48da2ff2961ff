import { constants } from 'node:os';
import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { rgPath } from '@vscode/ripgrep';
import { launch, SHUT_OUT, type Ending, type Launch } from './launcher';
import { asksForCr, checkGroups, fromRe2, invalidPattern } from './regex';

export interface Query {
  pattern: string;
  ignoreCase: boolean;
}

export interface Run extends Launch {
  /** The regex that ripgrep is given in the place of the query's own. */
  wrap?(regex: string): string;
  args: string[];
}

/**
 * It has no environment and reads no configuration and no ignore file, so a workspace can neither make it run a
 * program nor have it read patterns from a file outside.
 */
const FIXED = ['--no-config', '--no-ignore', '--no-messages', '--with-filename', '--null'];

function failureOf(pattern: string, { status, stderr }: Ending): Error {
  if (status === 2 && stderr) return invalidPattern(pattern, stderr);
  if (status === 2 || status === 128 + constants.signals.SIGBUS)
    return new TurnyardError('FILE_CHANGED', 'A file was changed by a command while it was being searched.');
  if (stderr.includes('memory allocation')) {
    const message = `The search needs more than its ${limits.searchMemoryBytes} bytes of memory.`;
    return new TurnyardError('LIMIT_EXCEEDED', message, {
      hint: 'Leave out files with enormous lines, with path or glob.',
    });
  }
  const code = status === SHUT_OUT ? 'EACCES' : stderr.includes('list too long') ? 'E2BIG' : undefined;
  return Object.assign(new Error(`rg ended with ${status}: ${stderr}`), { code });
}

/** Gives ripgrep's output as a `byteString`, in pieces. FILE_CHANGED at the end if it could not read everything. */
export async function* ripgrep({ pattern, ignoreCase }: Query, run: Run): AsyncGenerator<string> {
  checkGroups(pattern);
  const regex = fromRe2(pattern);
  const options = [
    ...(ignoreCase ? ['--ignore-case'] : []),
    // This lets $ match before CRLF, but forbids a pattern that asks for the CR.
    ...(asksForCr(regex) ? [] : ['--crlf']),
    `--regexp=${run.wrap?.(regex) ?? regex}`,
  ];
  for await (const piece of launch([rgPath, ...FIXED, ...options, ...run.args], run)) {
    if (typeof piece === 'string') yield piece;
    else if (piece.status > 1) throw failureOf(pattern, piece);
  }
}
