import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { TurnyardError } from '@turnyard/errors';
import type { Checkpoint, Withheld, Workspace } from '@turnyard/sdk';
import { Option, type Command } from 'commander';
import { wholeNumber } from '../arguments';
import { withClient } from '../client';
import { plain, print, table, wantsJson } from '../output';

const SHOWN_PATHS = 3;
const checkpointNumber = wholeNumber(0, 2 ** 31 - 1);

const size = (bytes = 0) => (bytes < 1e5 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
const time = (date?: Date) => date?.toISOString().replace(/\.\d+/, '') ?? '';
const files = (count = 0) => `${count} file${count === 1 ? '' : 's'}`;
const readable = (list: Withheld[]) => list.map(({ path, reason }) => ({ path: path.toString(), reason }));
const listed = (title: string, list: Withheld[]) =>
  list.length > 0
    ? `\n${title}:${readable(list)
        .map(({ path, reason }) => `\n  ${path} (${reason})`)
        .join('')}`
    : '';

function printWorkspace(workspace: Workspace, verb: string): void {
  const { name, checkpoint, withheld } = workspace;
  print(
    { ...workspace, withheld: readable(withheld) },
    `${verb} ${name}: ${files(checkpoint?.files)}, ${size(checkpoint?.sizeBytes)}.${listed('Withheld', withheld)}`,
  );
}

function changesOf({ changedPaths, changedCount }: Checkpoint): string {
  const more = changedCount > SHOWN_PATHS ? ` and ${changedCount - SHOWN_PATHS} more` : '';
  return changedPaths.slice(0, SHOWN_PATHS).join(', ') + more;
}

/** Opens the file only when it is read, so that its error has a listener. */
async function* bytesIn(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1024 * 1024 });
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new TurnyardError('IMPORT_REFUSED', `${JSON.stringify(path)} cannot be read (${code}).`, { cause });
  }
}

interface CreateFlags {
  from?: string;
  tar?: string;
  git?: string;
  ref?: string;
  profile?: string;
}

async function create(name: string, { from, tar, git, ref, profile }: CreateFlags, command: Command): Promise<void> {
  if (ref !== undefined && git === undefined) command.error('error: --ref needs --git');
  const show = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  const made = await withClient(({ workspaces }) =>
    workspaces.create(name, {
      from,
      profile,
      tar: tar === undefined ? undefined : bytesIn(tar),
      git: git === undefined ? undefined : { url: git, ref },
      onProgress: ({ entries, sizeBytes }) => show(`Importing: ${entries} entries, ${size(sizeBytes)}`),
    }),
  ).finally(() => show(''));
  printWorkspace(made, 'Created');
}

function diff(name: string, range: { from?: number; to?: number }): Promise<void> {
  return withClient(async ({ workspaces }) => {
    const leftOut: Withheld[] = [];
    const patch = workspaces.diff(name, { ...range, onLeftOut: (each) => leftOut.push(each) });
    if (wantsJson()) {
      const bytes = await buffer(patch);
      const content = isUtf8(bytes) ? { patch: bytes.toString() } : { patchBase64: bytes };
      return print({ ...content, leftOut: readable(leftOut) }, '');
    }
    // A pipe or a file gets the exact bytes. A terminal must not be driven by what an agent wrote.
    const decoder = process.stdout.isTTY ? new TextDecoder() : undefined;
    for await (const bytes of patch)
      if (!process.stdout.write(decoder ? plain(decoder.decode(bytes, { stream: true })) : bytes))
        await once(process.stdout, 'drain');
    if (leftOut.length > 0) console.error(plain(listed('Left out', leftOut).trimStart()));
  });
}

export function addWorkspace(program: Command): void {
  const workspace = program.command('workspace').description('make, inspect, undo and copy workspaces');
  const command = (usage: string, description: string) => workspace.command(usage).description(description);

  command('create <name>', 'make a workspace, empty or as a copy')
    .addOption(new Option('--from <dir>', 'a directory on this machine').conflicts(['tar', 'git']))
    .addOption(new Option('--tar <file>', 'a tar archive, plain or gzipped; - is standard input').conflicts('git'))
    .option('--git <url>', 'a repository that the operator allows')
    .option('--ref <ref>', 'with --git: a branch, tag or commit')
    .option('--profile <name>', 'the sandbox profile')
    .action(create);

  command('list', 'list the workspaces').action(async () => {
    const workspaces = await withClient((turnyard) => turnyard.workspaces.list());
    const rows = workspaces.map(({ name, checkpoint, profile, node, createTime }) => [
      name,
      checkpoint?.files ?? 0,
      size(checkpoint?.sizeBytes),
      checkpoint?.number ?? 0,
      profile,
      node,
      time(createTime),
    ]);
    print({ workspaces }, () => table(['NAME', 'FILES', 'SIZE', 'CHECKPOINT', 'PROFILE', 'NODE', 'CREATED'], rows));
  });

  command('show <name>', 'show a workspace, and what was withheld from it').action(async (name: string) =>
    printWorkspace(await withClient(({ workspaces }) => workspaces.get(name)), 'Workspace'),
  );

  command('diff <name>', 'print the changes since the import, as a patch for git apply')
    .option('--from <checkpoint>', 'start from this checkpoint', checkpointNumber)
    .option('--to <checkpoint>', 'end at this checkpoint', checkpointNumber)
    .action(diff);

  command('export <name>', 'write the files into a new or empty directory')
    .requiredOption('--to <dir>', 'the directory')
    .option('--checkpoint <n>', 'as they were at this checkpoint', checkpointNumber)
    .action(async (name: string, options: { to: string; checkpoint?: number }) => {
      const done = await withClient(({ workspaces }) => workspaces.export(name, options));
      print(
        { ...done, leftOut: readable(done.leftOut) },
        `Exported ${files(done.files)} to ${options.to}.${listed('Left out', done.leftOut)}`,
      );
    });

  command('checkpoints <name>', 'list the saved states, and the calls that made them').action(async (name: string) => {
    const checkpoints = await withClient(({ workspaces }) => workspaces.checkpoints(name));
    const rows = checkpoints.map((each) => [
      each.number,
      time(each.createTime),
      each.cause,
      each.callId,
      changesOf(each),
    ]);
    print({ checkpoints }, () => table(['CHECKPOINT', 'TIME', 'CAUSE', 'CALL', 'CHANGED'], rows));
  });

  command('rollback <name>', 'end the sandbox, and put the files back as they were')
    .argument('<checkpoint>', 'a number from "workspace checkpoints"', checkpointNumber)
    .action(async (name: string, number: number) => {
      const made = await withClient(({ workspaces }) => workspaces.rollback(name, number));
      print(made, `Rolled ${name} back to checkpoint ${number}. That is checkpoint ${made.number}.`);
    });

  command('fork <name> <new>', 'make a copy, with the same checkpoints')
    .option('--checkpoint <n>', 'as it was at this checkpoint', checkpointNumber)
    .action(async (name: string, newName: string, options: { checkpoint?: number }) =>
      printWorkspace(await withClient(({ workspaces }) => workspaces.fork(name, newName, options)), 'Created'),
    );

  command('reset <name>', 'replace the sandbox, and keep the files').action(async (name: string) => {
    const reset = await withClient(async ({ workspaces, sandboxes }) =>
      sandboxes.reset((await workspaces.get(name)).name),
    );
    print(reset, reset.sandbox ? `Ended the sandbox of ${name}. Its files are kept.` : `${name} has no sandbox.`);
  });

  command('delete <name>', 'delete a workspace, with its sandbox and checkpoints').action(async (name: string) => {
    await withClient(({ workspaces }) => workspaces.delete(name));
    print({ deleted: name }, `Deleted ${name}.`);
  });
}
