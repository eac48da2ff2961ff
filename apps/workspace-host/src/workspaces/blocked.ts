import { byteString } from '@turnyard/confine';
import type { Withholding } from '@turnyard/proto/ledger/v1/placement';
import { WithholdingRules } from '@turnyard/tree';

/** Takes a byte string. */
export type IsBlocked = (path: string, isDirectory: boolean) => boolean;

export function rulesOf(files: Withholding['rules']): WithholdingRules {
  const rules = new WithholdingRules();
  for (const { directory, text } of files) rules.add(byteString(directory), text);
  return rules;
}

export function createIsBlocked({ rules: files = [], paths = [] }: Partial<Withholding> = {}): IsBlocked {
  const rules = rulesOf(files);
  const withheld = new Set(paths.map(({ path }) => byteString(path)));
  return (path, isDirectory) => {
    if (withheld.size > 0)
      for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1))
        if (withheld.has(path.slice(0, end))) return true;
    return rules.withholds(path, isDirectory);
  };
}
