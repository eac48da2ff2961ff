import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { limits } from '@turnyard/limits';
import { WorkspaceServiceDefinition } from '@turnyard/proto/gateway/v1/workspaces';
import { createConnection } from '@turnyard/rpc';
import { EntryKind } from '@turnyard/sdk';
import { atEnd, eventually, followHint, scratch, startLedger, TEST_ADMIN_KEY } from '@turnyard/testing';
import * as fc from 'fast-check';
import { DEFAULT_TENANT, startNodes } from './nodes.fixture';
import { create, failsWith, handle, newName, sh, snapshot, treeOf } from './trees.fixture';

const LIMIT_BYTES = 20_000_000;
let nodes, turnyard, host, store;

beforeAll(async () => {
  store = scratch();
  // Slots that no sandbox has are swept once a lease.
  const env = {
    TURNYARD_CHECKPOINT_DIR: store,
    TURNYARD_WORKSPACE_BYTES: String(LIMIT_BYTES),
    TURNYARD_LEASE_SECONDS: '3600',
  };
  nodes = await startNodes(await startLedger(), env);
  ({ turnyard } = nodes);
  host = await nodes.startHost('node');
});

const numbersOf = async ({ name }) => (await turnyard.workspaces.checkpoints(name)).map(({ number }) => number);

describe('any series of changes', () => {
  const path = fc
    .array(fc.constantFrom('a', 'a.b', 'A', '\xff\n'), { minLength: 1, maxLength: 3 })
    .map((names) => names.join('/'));
  const content = fc.oneof(
    fc.constantFrom('', '1', '2'),
    fc.nat(700_000).map((size) => Buffer.alloc(size, String(size))),
  );
  const makeParents = (at) => fs.mkdirSync(Buffer.from(dirname(at.toString('latin1')), 'latin1'), { recursive: true });
  const clear = (at) => (makeParents(at), fs.rmSync(at, { recursive: true, force: true }));
  // Links dangle, so that no later step goes through one.
  const actions = {
    overwrite: (at, { content }) => (makeParents(at), fs.writeFileSync(at, content, { flag: NO_LINK })),
    append: (at, { content }) => fs.writeFileSync(at, content, { flag: NO_LINK | fs.constants.O_APPEND }),
    file: (at, { content }) => (clear(at), fs.writeFileSync(at, content)),
    directory: (at) => (clear(at), fs.mkdirSync(at)),
    symlink: (at, { number }) => (clear(at), fs.symlinkSync(`nowhere/${number}`, at)),
    remove: clear,
    rename: (at, { other }) => fs.renameSync(at, other),
    hardLink: (at, { other }) => fs.linkSync(at, other),
    chmod: (at, { number }) => fs.chmodSync(at, 0o700 | (number & 0o77)),
    touch: (at, { number }) => fs.lutimesSync(at, number / 64, number / 64),
  };
  const NO_LINK = fs.constants.O_WRONLY | fs.constants.O_CREAT | fs.constants.O_NOFOLLOW;
  const action = fc.record({
    kind: fc.constantFrom(...Object.keys(actions)),
    path,
    other: path,
    content,
    number: fc.nat(),
  });
  const step = fc.oneof(
    { weight: 5, arbitrary: fc.record({ command: fc.array(action, { minLength: 1, maxLength: 8 }) }) },
    { weight: 2, arbitrary: fc.record({ write: fc.constantFrom('a', 'A/a', 'a.b/a/a'), content: fc.string() }) },
    { weight: 1, arbitrary: fc.record({ rollback: fc.nat() }) },
  );

  function act(files, { kind, path, other, ...rest }) {
    const at = (each) => Buffer.from(`${files}/${each}`, 'latin1');
    try {
      actions[kind](at(path), { ...rest, other: at(other) });
    } catch (error) {
      // As in a shell, a step that does not fit what is there fails, and the next one runs.
      if (!error.syscall) throw error;
    }
  }

  it('comes back exactly from each checkpoint, by export, rollback and fork', async () => {
    const check = async (steps) => {
      const workspace = await create(turnyard);
      const onDisk = () => snapshot(host.filesOf(workspace));
      const states = new Map([[0, {}]]);
      for (const { command, write, content, rollback } of steps) {
        if (command) await host.asCommand(workspace, (files) => command.forEach((each) => act(files, each)));
        else if (write) await workspace.call('write_file', { file_path: write, content, overwrite: true });
        else {
          const number = [...states.keys()][rollback % states.size];
          await turnyard.workspaces.rollback(workspace.name, number);
          expect(onDisk()).toEqual(states.get(number));
        }
        const newest = (await numbersOf(workspace)).at(-1);
        if (states.has(newest)) expect(onDisk()).toEqual(states.get(newest));
        states.set(newest, onDisk());
      }
      for (const [number, state] of states) expect(snapshot(await workspace.export(number))).toEqual(state);
      expect(snapshot(host.filesOf(await turnyard.workspaces.fork(workspace.name, newName())))).toEqual(onDisk());
    };
    const series = fc.array(step, { minLength: 6, maxLength: 12 });
    await fc.assert(fc.property(series, check), { seed: 8, numRuns: 8, endOnFailure: true });
  }, 180_000);
});

it('rolls nothing back under a sandbox, which could still write through its open files', async () => {
  const workspace = await create(turnyard);
  await workspace.write('a', 'kept');
  const where = await nodes.placement.locate({ workspace: workspace.name }, DEFAULT_TENANT);
  const rollBack = () => host.rpc.rollback({ ...where, checkpoint: 0 }, DEFAULT_TENANT);
  fs.mkdirSync(join(host.volume, 'slots', 'held'));
  await host.rpc.attach({ ...where, slot: 'held' }, DEFAULT_TENANT);
  const checkpoint = await followHint('WORKSPACE_BUSY', rollBack(), async () => {
    expect(await workspace.read('a')).toContain('kept');
    await host.rpc.detach({ slot: 'held' }, DEFAULT_TENANT);
    return rollBack();
  });
  expect(checkpoint).toMatchObject({ files: 0 });
});

describe('at each limit', () => {
  it('on size, a workspace is imported, written and saved, and one byte more is refused', async () => {
    const sized = (bytes) => ({ from: treeOf({ a: 'a' }, `truncate -s ${bytes - 1} big`) });
    await failsWith(create(turnyard, sized(LIMIT_BYTES + 1)), 'LIMIT_EXCEEDED', /20000001 bytes.* 20000000/);
    const workspace = await create(turnyard, sized(LIMIT_BYTES));
    await workspace.write('a', 'b');
    await expect(workspace.write('a', 'bb')).rejects.toThrow('WORKSPACE_FULL');
    expect(await host.asCommand(workspace, (files) => sh(files, 'printf c > a'))).toMatchObject({ full: '' });
    expect((await host.asCommand(workspace, (files) => sh(files, 'printf c >> a'))).full).toMatch('20000001 bytes');
  });

  it('on entries, an import is taken, and one entry more is refused', async () => {
    const connection = createConnection({ address: nodes.address, token: () => TEST_ADMIN_KEY });
    atEnd(connection.close);
    // Each counts, and none costs a file.
    const entries = Array(10_000).fill({ path: Buffer.from('a'), kind: EntryKind.WITHHELD });
    async function importing(count) {
      async function* requests() {
        yield { workspace: newName() };
        for (let left = count; left > 0; left -= entries.length) yield { entries: entries.slice(0, left) };
        yield { end: true };
      }
      for await (const last of connection.client(WorkspaceServiceDefinition).importWorkspace(requests()))
        if (last.workspace) return last.entries;
    }
    expect(await importing(limits.workspaceEntries)).toBe(limits.workspaceEntries);
    await failsWith(importing(limits.workspaceEntries + 1), 'LIMIT_EXCEEDED', /500000 files/);
  });

  it('on a .turnyardignore and on one of its lines, the rules hold, and one byte more is refused', async () => {
    const ruled = (text) => create(turnyard, { from: treeOf({ '.turnyardignore': text, secret: 'x' }) });
    const sized = (bytes) => '\nsecret'.padStart(bytes, '#');
    const wide = (bytes) => `[${'s'.repeat(bytes - 7)}]ecret`;
    for (const [make, limit] of [
      [sized, limits.ignoreFileBytes],
      [wide, limits.globBytes],
    ]) {
      expect(Object.keys((await ruled(make(limit))).withheld)).toEqual(['secret']);
      await failsWith(ruled(make(limit + 1)), 'LIMIT_EXCEEDED');
    }
  });

  it('on changed paths, all are named, and one more is only counted', async () => {
    const workspace = await create(turnyard);
    for (const count of [limits.changedPaths, limits.changedPaths + 1]) {
      await host.asCommand(workspace, (files) => sh(files, `touch $(seq -f ${count}-%g ${count})`));
      const { changedCount, changedPaths } = (await turnyard.workspaces.checkpoints(workspace.name)).at(-1);
      expect([changedCount, changedPaths.length]).toEqual([count, limits.changedPaths]);
    }
  });

  it('on a text diff, lines are shown, and one byte more makes a binary patch', async () => {
    const workspace = await create(turnyard);
    await host.asCommand(workspace, (files) => fs.writeFileSync(join(files, 'a'), 'x'.repeat(limits.textDiffBytes)));
    expect((await workspace.diff()).toString('latin1', 0, 300)).toContain('@@ -0,0 +1,1 @@');
    await host.asCommand(workspace, (files) => fs.appendFileSync(join(files, 'a'), 'x'));
    expect((await workspace.diff()).toString('latin1', 0, 300)).toContain('GIT binary patch');
  });
});

describe('collection', () => {
  const isStored = (text) => sh(store, `grep -rl ${text} . || true`).length > 0;
  const marked = (mark) => `${mark} ${randomBytes(400_000).toString('hex')}`;

  beforeAll(async () => {
    await host.kill();
    fs.rmSync(join(host.volume, 'workspaces'), { recursive: true });
    host = await nodes.startHost(
      'node',
      { TURNYARD_CHECKPOINT_KEEP_SECONDS: '1', TURNYARD_IDLE_SECONDS: '1' },
      host.volume,
    );
  });

  it('takes old checkpoints and their content while work goes on, and leaves the import and what a fork needs', async () => {
    const workspace = await create(turnyard, { from: treeOf({ a: marked('IMPORTED') }) });
    await workspace.write('a', marked('FORKED'));
    const fork = handle(turnyard, (await turnyard.workspaces.fork(workspace.name, newName())).name);
    await workspace.write('a', marked('PASSING'));
    const passing = (await numbersOf(workspace)).at(-1);
    expect(isStored('PASSING')).toBe(true);
    await eventually(async () => {
      await workspace.write('a', marked('NEWEST'));
      expect(await numbersOf(workspace)).not.toContain(passing);
    });
    await eventually(() => expect(isStored('PASSING')).toBe(false));
    await failsWith(turnyard.workspaces.rollback(workspace.name, passing), 'CHECKPOINT_NOT_FOUND');
    const markOf = async (each, number?) => sh(await each.export(number), 'cut -d" " -f1 a').toString();
    const marks = [await markOf(workspace, 0), await markOf(fork), await markOf(workspace)];
    expect(marks.join('')).toBe('IMPORTED\nFORKED\nNEWEST\n');
  });

  it('takes an idle copy off its node, with what changed between calls, and the next call brings it back', async () => {
    const workspace = await create(turnyard, { from: treeOf({ a: 'kept' }) });
    fs.writeFileSync(join(host.filesOf(workspace), 'b'), 'left by a process');
    await eventually(() => expect(fs.existsSync(host.filesOf(workspace))).toBe(false));
    expect((await turnyard.workspaces.get(workspace.name)).node).toBe('');
    expect(await workspace.read('b')).toContain('left by a process');
  });
});
