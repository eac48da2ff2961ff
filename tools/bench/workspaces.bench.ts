// Checkpoints beside git, and import, fork and restore beside cp, on 8,000 files and on ten times as many.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createCipheriv } from 'node:crypto';
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  clientOf,
  connectPostgres,
  eventually,
  scratch,
  startLedger,
  startPostgres,
  startService,
  TEST_ADMIN_KEY,
} from '@turnyard/testing';
import { median, report, timeMs } from './measure';
import { residentMb } from './memory';

const FILES = 8000;
const CHANGE_ROUNDS = 25;
const COPY_ROUNDS = 3;
/** A small copy's time varies most, and costs least to take again. */
const SMALL_COPIES_A_ROUND = 3;
const MB = 1e6;
/** In each run of 100 files, so that 8,000 take 125 MB: most are small, and most bytes are in a few. */
const SIZES = Array.from({ length: 100 }, (_, at) => (at < 70 ? 2000 : at < 95 ? 14_900 : at < 99 ? 100_000 : 650_000));
const COMMIT = 'git add -A && git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.invalid commit -qm work';

const sh = (cwd: string, script: string) =>
  promisify(execFile)('sh', ['-ec', script], { cwd, env: { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' } });

/** No two files share content, so nothing is saved by storing it once. */
function makeTree(files: number): string {
  const root = scratch({ 'edited.txt': 'version 0;\n' });
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16, files), Buffer.alloc(16));
  for (let at = 1; at < files; at++) {
    const directory = join(root, `package-${Math.floor(at / 200)}`, `src-${Math.floor(at / 10)}`);
    mkdirSync(directory, { recursive: true });
    const content = noise.update(Buffer.alloc(((SIZES[at % 100] as number) * 3) / 4)).toString('base64');
    writeFileSync(join(directory, `file-${at}.txt`), content);
  }
  return root;
}

const store = scratch();
const { url } = await startPostgres();
const database = await connectPostgres(url);
const common = { TURNYARD_LEDGER_ADDRESS: (await startLedger(url)).address };
const node = { ...common, TURNYARD_NODE: 'bench', TURNYARD_VOLUME: join(scratch(), 'volume') };
const host = await startService('workspace-host', { ...node, TURNYARD_CHECKPOINT_DIR: store });
const scheduler = await startService('sandbox-scheduler', { ...node, TURNYARD_DRIVER: 'bubblewrap' });
const gateway = await startService('tool-gateway', { ...common, TURNYARD_SCHEDULER_ADDRESS: scheduler.address });
const { workspaces, tools } = clientOf(gateway.address);
const { sandboxes } = clientOf(scheduler.address);

async function call(workspace: string, name: string, args: object): Promise<void> {
  const { error, text } = await tools.call({ workspace, name, args });
  if (error) throw new Error(text);
}

const storedBytes = () =>
  readdirSync(join(store, 'default')).reduce((sum, name) => sum + statSync(join(store, 'default', name)).size, 0);

/** The host's own count of the time that checkpoints with this cause have taken. */
async function checkpointMs(cause: string): Promise<number> {
  const headers = { authorization: `Bearer ${TEST_ADMIN_KEY}` };
  const metrics = await (await fetch(`http://${host.httpAddress}/metrics`, { headers })).text();
  return 1000 * Number(new RegExp(`checkpoint_duration_seconds_sum{cause="${cause}"} (.+)`).exec(metrics)?.[1] ?? 0);
}

/** A tree of this many files, with a workspace and a repository made from it, and the steps that are timed on them. */
async function prepare(files: number) {
  const tree = makeTree(files);
  const workspace = `w${files}`;
  const [repository, copies] = [join(scratch(), 'repository'), scratch()];
  await workspaces.create(workspace, { from: tree });
  await sh(tree, `cp -a . ${repository}; cd ${repository}; git init -q; ${COMMIT}; sync -f .`);
  const times: Record<string, number[]> = {};
  const note = (name: string, ms: number) => (times[name] ??= []).push(ms);

  async function timeCall(name: string, cause: string, tool: string, args: object): Promise<void> {
    const before = await checkpointMs(cause);
    note(name, await timeMs(() => call(workspace, tool, args)));
    note(`after ${name}`, (await checkpointMs(cause)) - before);
  }

  async function change(round: number): Promise<void> {
    const [target_content, replacement_content] = [`version ${round};`, `version ${round + 1};`];
    await timeCall('edit', 'write', 'edit_file', { file_path: 'edited.txt', target_content, replacement_content });
    await timeCall('command', 'command', 'exec_in_container', { command: `echo ${round} >> appended.txt` });
    note('git', await timeMs(() => sh(repository, `echo ${round} >> appended.txt; ${COMMIT}`)));
  }

  const copiers = {
    cp: (round: number) => sh(tree, `cp -a . ${copies}/${round}; sync -f .`),
    import: (round: number) => workspaces.create(`${workspace}-import-${round}`, { from: tree }),
    fork: (round: number) => workspaces.fork(workspace, `${workspace}-fork-${round}`),
    restore: (round: number) => workspaces.rollback(`${workspace}-fork-${round}`, 0),
  };

  /**
   * Each starts on a disk with nothing waiting to be written, and ends with its copy on disk. A virtual machine may give
   * idle memory back, which doubles the time of a copy, so three times the tree's size is used first. It may also drop
   * cached files within seconds, so the tree is read after that, or only the large one would come from the disk. A read
   * beforehand keeps that one short.
   */
  async function copy(name: keyof typeof copiers): Promise<void> {
    const round = times[name]?.length ?? 0;
    // The files that a rollback replaced are deleted behind its reply.
    await sh(node.TURNYARD_VOLUME, 'until [ -z "$(ls host/scratch)" ]; do sleep 0.1; done');
    const ballastBytes = 3 * (files / FILES) * 125 * MB;
    const read = `tar -cC ${tree} . | wc -c`;
    await sh(copies, `${read}; head -c ${ballastBytes} /dev/zero >used; ${read}; rm used; sync -f .`);
    note(name, await timeMs(() => copiers[name](round)));
  }

  return { workspace, change, copy, times, ms: (name: string) => median(times[name] ?? []) };
}

// The machine's speed drifts, so the two sizes take turns, as each does with its peer.
const [small, large] = [await prepare(FILES), await prepare(10 * FILES)];
for (let round = 0; round < CHANGE_ROUNDS; round++) for (const size of [small, large]) await size.change(round);
for (const { workspace } of [small, large]) await sandboxes.reset(workspace);
// Restores come last, since ext4 may be slow to make files where others were just deleted.
for (const names of [['cp', 'import', 'fork'], ['restore']] as const)
  for (let round = 0; round < COPY_ROUNDS; round++)
    for (const size of [...Array.from({ length: SMALL_COPIES_A_ROUND }, () => small), large])
      for (const name of names) await size.copy(name);

const ROWS = [
  ['after edit', 'the checkpoint after an edit', 'git', 0.2],
  ['after command', 'the checkpoint after a command', 'git', 1.25],
  ['edit', 'the whole edit_file call', 'git', undefined],
  ['command', 'the whole exec_in_container call', 'git', undefined],
  ['import', 'import', 'cp', 2.5],
  ['fork', 'fork', 'cp', 2],
  ['restore', 'restore', 'cp', 2],
] as const;
const PEERS = { git: 'git add -A && git commit', cp: 'cp -a && sync' };

for (const [key, what, peer, atMost] of ROWS)
  report({
    what: `${what}, 8,000 files`,
    unit: 'ms',
    ours: small.ms(key),
    peer: { name: PEERS[peer], value: small.ms(peer) },
    atMost,
  });

const before = storedBytes();
const command = 'for n in $(seq 100); do head -c 10000 /dev/urandom >> package-0/src-9/file-$((90 + n % 10)).txt; done';
await call(small.workspace, 'exec_in_container', { command });
await workspaces.checkpoints(small.workspace);
const peer = { name: 'appended to 10 files', value: 1 };
report({ what: 'growth of the store', unit: 'MB', ours: (storedBytes() - before) / MB, peer });

const recorded = async () => (await database.query('select from checkpoints')).rowCount;
const waits = [];
for (let round = 0; round < CHANGE_ROUNDS; round++) {
  const earlier = await recorded();
  await call(small.workspace, 'write_file', { file_path: `written-${round}.txt`, content: `${round}\n` });
  waits.push(await timeMs(() => eventually(async () => assert.notEqual(await recorded(), earlier))));
}
report({ what: "the longest from a write's reply until it is off the node", unit: 'ms', ours: Math.max(...waits) });

for (const [key, what] of [...ROWS, ...Object.entries(PEERS)]) {
  const atMost = key in PEERS ? undefined : 10;
  report({
    what: `${what}, 80,000 files`,
    unit: 'ms',
    ours: large.ms(key),
    peer: { name: '8,000 files', value: small.ms(key) },
    atMost,
  });
}
for (const [name, { pid }] of Object.entries({ 'workspace-host': host, 'tool-gateway': gateway })) {
  report({ what: `peak memory of ${name} in this run`, unit: 'MB', ours: residentMb(pid, 'peak'), atMost: 300 });
}
