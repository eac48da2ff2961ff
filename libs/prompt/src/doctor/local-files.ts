import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { byteString, SANDBOX_WORKSPACE } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import { IGNORE_FILE, rulesAbove, savedText, secretOf, WithholdingRules } from '@turnyard/tree';
import { readLocalFile } from '../plan/read-file';

/** The client withholds, by the repository's rules too. The server lets in, and has only those that are imported. */
function verdictsOn(directory: string, names: string[]) {
  const { rules, prefix } = rulesAbove(realpathSync.native(directory, 'buffer'));
  const imported = new WithholdingRules();
  let above = '';
  for (const name of names) {
    const file = readLocalFile(join(directory, above, IGNORE_FILE), limits.readingFileBytes);
    if (!('problem' in file)) {
      const [base, text] = [byteString(above), savedText(file)];
      rules.add(prefix + base, text);
      imported.add(base, text);
    }
    above += `${name}/`;
  }
  const path = byteString(names.join('/'));
  return { isIgnored: rules.withholds(prefix + path, false), isLetIn: imported.letsIn(path) };
}

/** A repository above `directory` is not imported, and so does not count. */
function isTracked(directory: string, inside: string): boolean {
  const root = realpathSync(directory);
  const args = ['-c', 'core.fsmonitor=false', '--literal-pathspecs', 'ls-files', '--error-unmatch', '--'];
  const env = { PATH: process.env['PATH'], GIT_CEILING_DIRECTORIES: dirname(root) };
  return spawnSync('git', [...args, basename(inside)], { cwd: join(root, dirname(inside)), env }).status === 0;
}

/** A file as the workspace that is made from `directory` would give it, or the reason why it would not. */
export function readAsWorkspace(directory: string, given: string): Uint8Array | string {
  const path = resolve(
    directory,
    given.startsWith(`${SANDBOX_WORKSPACE}/`) ? `.${given.slice(SANDBOX_WORKSPACE.length)}` : given,
  );
  const inside = existsSync(path) ? relative(realpathSync(directory), realpathSync(path)) : relative(directory, path);
  if (inside.split(sep)[0] === '..' || (isAbsolute(given) && !given.startsWith(`${SANDBOX_WORKSPACE}/`)))
    return 'It is outside the workspace.';
  const names = inside.split(sep);
  const read = readLocalFile(path, limits.readingFileBytes);
  if ('problem' in read) return `It ${read.problem} in ${directory}.`;
  const { isIgnored, isLetIn } = verdictsOn(directory, names);
  if (isIgnored) return `${IGNORE_FILE} keeps it out of the workspace.`;
  const secret = !isLetIn && secretOf(names.join('/'), read);
  if (!secret || (secret.unlessTracked && isTracked(directory, inside))) return read;
  return `It is withheld from the workspace as ${secret.reason}.`;
}
