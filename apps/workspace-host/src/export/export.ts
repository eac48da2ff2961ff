import { byteString, bytesOf } from '@turnyard/confine';
import type { ExportWorkspaceResponse, Withheld } from '@turnyard/proto/gateway/v1/workspaces';
import { inBatches } from '@turnyard/tree';
import { readEntries } from '../checkpoints/read';
import { inTreeOrder, type Tree } from '../checkpoints/tree';
import type { Store } from '../stores/store';
import type { IsBlocked } from '../workspaces/blocked';
import { readFormat } from './git-format';
import { createIsGitSetting } from './git-settings';

const LEFT_OUT_IN_MESSAGE = 500;

export function* inMessages(leftOut: Withheld[]) {
  while (leftOut.length > 0) yield { leftOut: leftOut.splice(0, LEFT_OUT_IN_MESSAGE) };
}

export async function* exportTree(
  store: Store,
  tenant: string,
  tree: Tree,
  isBlocked: IsBlocked,
): AsyncGenerator<Partial<ExportWorkspaceResponse>> {
  const isGitSetting = createIsGitSetting(tree);
  const paths: string[] = [];
  const leftOut: Withheld[] = [];
  const formats = new Map<string, string>();
  let skipped: string | undefined;
  for (const path of inTreeOrder(tree.keys())) {
    if (skipped && path.startsWith(skipped)) continue;
    // A file that a command made at a withheld path must not be copied over the person's real one.
    const isSetting = isGitSetting(path);
    const reason = isSetting
      ? 'git hooks or configuration'
      : isBlocked(path, tree.get(path)?.kind === 'directory') && 'a withheld path';
    if (reason) {
      leftOut.push({ path: bytesOf(path), reason });
      skipped = `${path}/`;
    } else paths.push(path);
    if (!isSetting || !path.endsWith('/config') || isBlocked(path, false)) continue;
    // Only Turnyard's own words for the repository's format go out.
    const { least } = await readFormat(store, tenant, tree, path);
    if (!least) continue;
    formats.set(path, least);
    paths.push(path);
  }
  async function* withFormats() {
    for await (const entry of readEntries(store, tenant, tree, paths)) {
      const least = formats.get(byteString(entry.path));
      yield least ? { ...entry, content: Buffer.from(least) } : entry;
    }
  }
  for await (const entries of inBatches(withFormats())) yield { entries };
  yield* inMessages(leftOut);
}
