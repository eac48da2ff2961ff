import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bytesOf, descend, openFileAt, walk, type Directory } from '@turnyard/confine';
import { formatOf } from '../export/git-format';

const MOST_READ_BYTES = 16 * 1024 * 1024;

/** The start of a file below `root`. Empty if there is none. */
export async function readStart(root: Directory, path: string, length = MOST_READ_BYTES): Promise<Buffer> {
  const file = openFileAt(root, bytesOf(path));
  return file ? file.read(0, length).finally(() => file.close()) : Buffer.alloc(0);
}

/**
 * Reads an imported repository's index and objects. git runs in an empty repository of our own and is pointed at only
 * those, so it reads none of the workspace's configuration and runs none of its hooks. Each method throws if git cannot.
 */
export class Repository {
  private constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly algorithm: string,
    private readonly signal: AbortSignal,
  ) {}

  /** `gitDirectory` must stay open. `scratch` is a path for a new directory. */
  static async open(gitDirectory: Directory, scratch: string, signal: AbortSignal): Promise<Repository> {
    await refuseWaysOut(gitDirectory);
    const { algorithm } = formatOf((await readStart(gitDirectory, 'config')).toString());
    mkdirSync(join(scratch, 'refs'), { recursive: true });
    writeFileSync(join(scratch, 'HEAD'), 'ref: refs/heads/none\n');
    writeFileSync(join(scratch, 'config'), `[core]repositoryformatversion=1\n[extensions]objectformat=${algorithm}\n`);
    writeFileSync(join(scratch, 'shallow'), await readStart(gitDirectory, 'shallow'));
    const held = gitDirectory.cwd.replace('self', String(process.pid));
    const env = {
      PATH: process.env['PATH'],
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_DIR: scratch,
      GIT_OBJECT_DIRECTORY: `${held}/objects`,
      GIT_INDEX_FILE: `${held}/index`,
    };
    return new Repository(env, algorithm, signal);
  }

  /** Gives each piece of git's output, as a byte string. */
  async #run(args: string[], separator: string, each: (piece: string) => void, input = ''): Promise<void> {
    const { env, signal } = this;
    const git = spawn('git', args, { cwd: env['GIT_DIR'], env, signal, stdio: ['pipe', 'pipe', 'ignore'] });
    git.stdin.on('error', () => undefined).end(input);
    let rest = '';
    git.stdout.setEncoding('latin1').on('data', (text: string) => {
      const pieces = (rest + text).split(separator);
      rest = pieces.pop() as string;
      pieces.forEach(each);
    });
    const [code] = (await once(git, 'close')) as [number | null];
    if (code !== 0) throw new Error(`git ${args[0]} ended with ${code}.`);
  }

  /** The blob of each path in the index. */
  async tracked(): Promise<Map<string, string>> {
    const blobs = new Map<string, string>();
    await this.#run(['ls-files', '--stage', '-z'], '\0', (line) =>
      blobs.set(line.slice(line.indexOf('\t') + 1), line.split(' ')[1] as string),
    );
    return blobs;
  }

  /**
   * A secret that can be got out of the repository: a path in the index or in any commit, reachable or not, or one of
   * these contents that was added and never committed.
   */
  async findLeak(isWithheld: (path: string) => boolean, contents: Map<string, Buffer>): Promise<string | undefined> {
    const blobOf = (content: Buffer) =>
      hash(this.algorithm, Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]));
    const secrets = new Map([...contents].map(([path, content]) => [blobOf(content), path]));
    const dangling = new Map<string, string>();
    const commits: string[] = [];
    await this.#run(['cat-file', '--batch-all-objects', '--unordered', '--batch-check'], '\n', (line) => {
      const [id = '', type] = line.split(' ');
      if (type === 'commit') commits.push(`${id}\n`);
      else if (secrets.has(id)) dangling.set(id, secrets.get(id) as string);
    });
    let leak: string | undefined;
    function see(path: string, blobs: string[]): void {
      if (leak === undefined && isWithheld(path)) leak = path;
      // The same content under a name that is let in, as in a .env copied from its example, is no secret.
      for (const blob of blobs) dangling.delete(blob);
    }
    for (const [path, blob] of await this.tracked()) see(path, [blob]);
    let blobs: string[] | undefined;
    const seeChange = (piece: string) => (blobs = blobs ? void see(piece, blobs) : piece.split(' '));
    const args = ['diff-tree', '--stdin', '-r', '--root', '-c', '--raw', '-z', '--no-renames', '--no-commit-id'];
    await this.#run(args, '\0', seeChange, commits.join(''));
    return leak ?? [...dangling.values()][0];
  }
}

/** Links and alternates would lead git to the node's own files. */
async function refuseWaysOut(gitDirectory: Directory): Promise<void> {
  const objects = descend(gitDirectory, 'objects');
  try {
    let leadsOut = !objects || gitDirectory.lstat('index')?.isSymbolicLink();
    if (objects)
      for await (const { kind, path } of walk(objects))
        leadsOut ||= kind === 'symlink' || path.toString() === 'info/alternates';
    if (leadsOut) throw new Error('The repository keeps objects elsewhere.');
  } finally {
    objects?.close();
  }
}
