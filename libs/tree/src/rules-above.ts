import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { savedText } from './saved-text';
import { isIgnoreFile, WithholdingRules } from './withholding-rules';

const bytesOf = (path: string) => Buffer.from(path, 'latin1');

/** The directories from the root of its repository down to this one. None if it is in no repository. */
function wayTo(directory: string): string[] {
  if (existsSync(bytesOf(join(directory, '.git')))) return [directory];
  const above = dirname(directory) === directory ? [] : wayTo(dirname(directory));
  return above.length > 0 ? [...above, directory] : [];
}

/** The rules that a repository has above one of its directories, and the prefix that paths in it have for them. */
export function rulesAbove(realPath: Buffer): { rules: WithholdingRules; prefix: string } {
  const rules = new WithholdingRules();
  let prefix = '';
  for (const directory of wayTo(realPath.toString('latin1')).slice(1)) {
    const parent = dirname(directory);
    for (const name of readdirSync(bytesOf(parent), 'latin1').filter(isIgnoreFile)) {
      const file = bytesOf(join(parent, name));
      if (statSync(file).isFile()) rules.add(prefix, savedText(readFileSync(file)));
    }
    prefix += `${basename(directory)}/`;
  }
  return { rules, prefix };
}
