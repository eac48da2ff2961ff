import { TurnyardError } from '@turnyard/errors';
import type { Entry, GitSource } from '@turnyard/proto/gateway/v1/workspaces';
import type { Call, Runtime } from '@turnyard/service';
import { readDirectory } from '@turnyard/tree';
import type { Remote } from '../gates/settings';
import { gitDirectory, GitFailure, remotesOf } from '../git/remotes';

function allowed(remotes: Remote[], text: string): { url: string; remote: Remote } {
  // Parsing resolves "..". A server may decode an escape or a parameter into another, so those are refused.
  const url = /[%?#;\\]/.test(text) ? '' : (URL.parse(text)?.href ?? '');
  const bare = (href: string) => href.replace(/(\.git)?\/?$/, '');
  const remote = remotes.find((each) => {
    const { href } = new URL(each.url);
    return each.url.endsWith('/') ? url.startsWith(href) : bare(url) === bare(href);
  });
  if (!remote) throw new TurnyardError('REMOTE_NOT_ALLOWED', "That URL is not among this tenant's git remotes.");
  return { url, remote };
}

/** The entries of a fresh clone, which does not hold the credential. */
export async function* readRemote(
  runtime: Runtime,
  remotes: Remote[],
  { ref, ...source }: GitSource,
  call: Call,
): AsyncGenerator<Entry> {
  const { url, remote } = allowed(await remotesOf(runtime, remotes, call), source.url);
  if (/^-|[\s:]/.test(ref)) throw new TurnyardError('INVALID_ARGUMENT', 'That is not the name of a ref.');
  const { directory, git, remove } = await gitDirectory(remote, call.signal);
  try {
    const identity = ['-c', `user.name=${remote.authorName}`, '-c', `user.email=${remote.authorEmail}`];
    await git(['clone', '--quiet', '--template=', ...identity, ...(ref ? ['--no-checkout'] : []), '--', url, '.']);
    // A ref that is no branch, tag or commit of the clone, such as a pull request's, has to be asked for.
    if (ref)
      await git(['checkout', '--quiet', ref, '--']).catch(async () => {
        await git(['fetch', '--quiet', 'origin', ref]);
        await git(['checkout', '--quiet', 'FETCH_HEAD', '--']);
      });
    yield* readDirectory(directory);
  } catch (error) {
    throw error instanceof GitFailure ? new TurnyardError('IMPORT_REFUSED', error.message) : error;
  } finally {
    await remove();
  }
}
