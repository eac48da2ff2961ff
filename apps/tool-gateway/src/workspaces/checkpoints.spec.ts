import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@turnyard/sdk';
import { atEnd, eventually, followHint, scratch, startServer } from '@turnyard/testing';
import { create, failsWith, handle, newName, ODDITIES, sh, snapshot, treeOf } from './trees.fixture';

const LIMIT_BYTES = 20_000_000;
const env = { TURNYARD_WORKSPACE_BYTES: String(LIMIT_BYTES) };
let server, turnyard;

beforeAll(async () => {
  server = await startServer({ env });
  ({ turnyard } = server);
});

const store = () => join(server.dataDir, 'checkpoints/default');
const storedBytes = () => readdirSync(store()).reduce((sum, name) => sum + statSync(join(store(), name)).size, 0);
const onDisk = ({ id }) => join(server.dataDir, 'volume/workspaces', id, 'workspace');
const history = async ({ name }) =>
  (await turnyard.workspaces.checkpoints(name)).map(({ number, cause, callId, changedPaths }) => [
    number,
    cause,
    callId,
    ...changedPaths,
  ]);

describe('checkpoints', () => {
  it('name each call that changed something, and any can be gone back to or forked', async () => {
    const workspace = await create(turnyard, { from: treeOf({ a: 'one\n' }) });
    await workspace.edit('a', 'one', 'two', 'edit');
    await workspace.run('cat a', 'look');
    await workspace.run('rm a; mkdir d; echo b > d/b', 'move');
    expect(await history(workspace)).toEqual([
      [0, 'import', ''],
      [1, 'write', 'edit', 'a'],
      [2, 'command', 'move', 'a', 'd', 'd/b'],
    ]);
    const { records } = await turnyard.audit.listAuditRecords({ workspace: workspace.name });
    expect(records.find(({ callId }) => callId === 'move')).toMatchObject({ changedPaths: ['a', 'd', 'd/b'] });

    const fork = handle(turnyard, (await turnyard.workspaces.fork(workspace.name, newName(), { checkpoint: 1 })).name);
    expect(await turnyard.workspaces.rollback(workspace.name, 0)).toMatchObject({ number: 3, cause: 'rollback to 0' });
    expect(await workspace.run('ls; cat a')).toMatch(/\na\none\n/);
    await followHint('CHECKPOINT_NOT_FOUND', turnyard.workspaces.rollback(workspace.name, 99), async () => {
      const [number] = (await history(workspace)).find(([, cause]) => cause === 'command');
      return turnyard.workspaces.rollback(workspace.name, number);
    });
    expect(await workspace.read('d/b')).toContain('b');

    await turnyard.workspaces.delete(workspace.name);
    await failsWith(workspace.diff(), 'WORKSPACE_NOT_FOUND');
    expect((await fork.diff()).toString()).toContain('-one\n+two\n');
  });

  it('bring back exactly what a command made, and skip sockets and FIFOs', async () => {
    const workspace = await create(turnyard);
    await workspace.run(`${ODDITIES} mkdir shut; echo in > shut/in; chmod 0 shut/in shut; chmod 4755 run.sh; mkfifo fifo
      node -e 'require("net").createServer().listen("socket", () => process.exit())'; ls socket`);
    const fork = await turnyard.workspaces.fork(workspace.name, newName());
    await turnyard.sandboxes.reset(workspace.name);
    const [source, copy] = [workspace, fork].map(onDisk);
    expect(statSync(join(copy, 'shut')).mode & 0o777).toBe(0);
    sh(source, `rm fifo socket; chmod u+rx shut shut/in ${copy}/shut ${copy}/shut/in`);
    expect(snapshot(copy)).toEqual(snapshot(source));
  });

  it('see a change that keeps the size and the time', async () => {
    const workspace = await create(turnyard, { from: treeOf({ a: '0' }) });
    for (const digit of '123') await workspace.run(`printf ${digit} > a; touch -d 2020-01-01 a`);
    expect((await history(workspace)).length).toBe(4);
    expect(readFileSync(join(await workspace.export(2), 'a'), 'utf8')).toBe('2');
  });

  it('grow the store by about the changed bytes', async () => {
    const lines = randomBytes(4_000_000).toString('hex').replace(/.{80}/g, '$&\n');
    const workspace = await create(turnyard, { from: treeOf({ big: `start\n${lines}` }) });
    const before = storedBytes();
    await workspace.edit('big', 'start', 'a longer start');
    await workspace.run('echo end >> big; cp big copy; mv copy moved');
    expect(readFileSync(join(await workspace.export(), 'big'), 'utf8') === `a longer start\n${lines}end\n`).toBe(true);
    await turnyard.workspaces.fork(workspace.name, newName());
    expect(storedBytes() - before).toBeLessThan(1_000_000);
  });

  it('name a corrupt blob, and a failed rollback or fork leaves all as it was', async () => {
    const content = randomBytes(100).toString('hex');
    const workspace = await create(turnyard, { from: treeOf({ 'd/victim': content }) });
    await workspace.write('d/victim', 'newer');
    const pack = readdirSync(store())
      .map((name) => join(store(), name))
      .find((path) => readFileSync(path).includes(content));
    const backup = readFileSync(pack);
    writeFileSync(pack, 'x', { flag: 'r+' });
    await failsWith(
      turnyard.workspaces.rollback(workspace.name, 0),
      'CHECKPOINT_CORRUPT',
      /blob [\da-f]{64} of d\/victim is corrupt \(pack/,
    );
    await failsWith(turnyard.workspaces.fork(workspace.name, 'broken', { checkpoint: 0 }), 'CHECKPOINT_CORRUPT');
    await failsWith(turnyard.workspaces.get('broken'), 'WORKSPACE_NOT_FOUND');
    expect(await workspace.read('d/victim')).toContain('newer');

    const rollBack = () => turnyard.workspaces.rollback(workspace.name, 0);
    await followHint('CHECKPOINT_CORRUPT', rollBack(), ({ message }) => {
      expect(pack).toContain(/\(pack (\S+),/.exec(message)[1]);
      writeFileSync(pack, backup);
      return rollBack();
    });
    expect(await workspace.read('d/victim')).toContain(content);
  });
});

describe('a command', () => {
  it('that swaps a directory for a symlink gets nothing out of, or deleted from, the host', async () => {
    const outside = scratch({ secret: 'HOST-SECRET' });
    const workspace = await create(turnyard, { from: treeOf({ 'd/secret': 'own' }) });
    await workspace.run(`ln -s ${outside} link; node -e 'const { renameSync: mv } = require("fs");
      for (const end = Date.now() + 60000; Date.now() < end; ) { mv("d", "real"); mv("link", "d"); mv("d", "link"); mv("real", "d") }' >/dev/null 2>&1 &`);
    await eventually(async () => expect((await history(workspace)).length).toBeGreaterThan(2));
    for (let round = 0; round < 25; round++)
      expect(sh(await workspace.export(), 'grep -r HOST-SECRET . || true')).toHaveLength(0);
    await turnyard.workspaces.delete(workspace.name);
    await eventually(() => expect(readdirSync(join(server.dataDir, 'volume/host/scratch'))).toEqual([]));
    expect(readdirSync(outside)).toEqual(['secret']);
  });

  it('that renames, shuts or replaces the workspace itself loses nothing', async () => {
    const workspace = await create(turnyard, { from: treeOf({ a: 'kept' }) });
    // The host may put it back while the command still runs, so the steps after the move may fail.
    await workspace.run(
      'cd ..; mkdir away; mv workspace away/moved && { ln -s / workspace; chmod 0 away/moved away .; true; }',
    );
    expect(await workspace.run('cat a')).toContain('kept');
    await workspace.run('cd ..; rm -r workspace; mkdir workspace; echo new > workspace/b');
    expect(await workspace.read('b')).toContain('new');
    await turnyard.workspaces.rollback(workspace.name, 0);
    expect(await workspace.run('cat a')).toContain('kept');
  });

  it('that fills the workspace is stopped, and files can still be deleted', async () => {
    const [workspace, neighbour] = [await create(turnyard), await create(turnyard)];
    const fill = `head -c ${LIMIT_BYTES + 1} /dev/zero > big; sleep 50`;
    expect((await workspace.call('exec_in_container', { command: fill })).error).toMatchObject({
      errorCode: 'WORKSPACE_FULL',
    });
    await failsWith(workspace.diff(), 'WORKSPACE_FULL');
    await neighbour.write('a', 'a');
    await followHint('WORKSPACE_FULL', workspace.call('write_file', { file_path: 'a', content: 'a' }), async () => {
      await workspace.run('sleep 0.5; rm big');
      return workspace.write('a', 'a');
    });

    expect((await workspace.call('exec_in_container', { command: `cd; ${fill}` })).error).toMatchObject({
      errorCode: 'WORKSPACE_FULL',
      message: expect.stringContaining('elsewhere in /home'),
    });
    await workspace.run('rm ~/big');
    await workspace.write('a', 'a');

    await workspace.run('(sleep 2; while :; do head -c 30000000 /dev/zero >> big; sleep 4; done) >/dev/null 2>&1 &');
    const claims = async () =>
      (await turnyard.sandboxes.list()).filter(
        (each) => each.workspace === workspace.name && /CLAIMED/.test(each.state),
      );
    await eventually(async () => expect(await claims()).toEqual([]), 45_000);
    await turnyard.workspaces.rollback(workspace.name, 0);
    await workspace.write('a', 'a');
  }, 120_000);
});

describe('a tenant', () => {
  const MIB = 1024 * 1024;
  async function newTenant(settings = {}) {
    const { tenant } = await turnyard.tenants.createTenant({ tenant: { name: newName(), ...settings } });
    const client = connect({ address: server.address, token: server.token, tenant: tenant.name });
    atEnd(client.close);
    return { tenant, client };
  }

  it("shares no blob with another, and sees none of another's workspaces", async () => {
    const from = treeOf({ a: 'the same in both' });
    const { tenant, client } = await newTenant();
    const [ours] = [await create(turnyard, { from }), await create(client, { from })];
    const holders = sh(join(store(), '..'), "grep -rl 'the same in both' * | cut -d/ -f1 | sort").toString();
    expect(holders).toBe(`default\n${tenant.name}\n`);
    await failsWith(client.workspaces.fork(ours.name, newName()), 'WORKSPACE_NOT_FOUND');
  });

  it('has its limit on disk held across its workspaces, at import, fork, write and command', async () => {
    const { tenant, client } = await newTenant({ limits: { diskMib: 2 } });
    const sized = (bytes) => ({ from: treeOf({}, `truncate -s ${bytes} big`) });
    const first = await create(client, sized(MIB));
    await failsWith(create(client, sized(MIB + 1)), 'TENANT_LIMIT_REACHED');
    const forks = await Promise.allSettled([1, 2].map(() => client.workspaces.fork(first.name, newName())));
    expect(forks.map(({ reason }) => reason?.code).sort()).toEqual(['TENANT_LIMIT_REACHED', undefined]);
    const second = handle(client, forks.find(({ value }) => value).value.name);
    await expect(second.write('a', 'a')).rejects.toThrow(/WORKSPACE_FULL.*tenant's limit/);
    await expect(second.run('echo a > a; sleep 50')).rejects.toThrow(/WORKSPACE_FULL.*tenant's limit/);
    await followHint('TENANT_LIMIT_REACHED', create(client, sized(MIB)), async () => {
      await turnyard.tenants.updateTenant({ tenant: { ...tenant, limits: {} } });
      return eventually(() => create(client, sized(MIB)));
    });
    await eventually(() => second.write('b', 'b'));
  });
});

it('holds a narrowed token to reading its own workspace', async () => {
  const { name } = await create(turnyard);
  const agent = await turnyard.asAgent({ workspace: name });
  expect((await agent.workspaces.list()).map((each) => each.name)).toEqual([name]);
  const { create: make, fork, rollback, delete: remove } = agent.workspaces;
  for (const attempt of [() => make('other'), () => fork(name, 'other'), () => rollback(name, 0), () => remove(name)])
    await failsWith(attempt(), 'PERMISSION_DENIED');
  agent.close();
});

it('serves a person through the CLI', async () => {
  const run = async (...args) => {
    const { code, stdout, stderr } = await server.cli(['workspace', ...args]);
    return code === 0 ? stdout : `${code} ${stderr}`;
  };
  expect(await run('create', 'cli', '--from', treeOf({ a: 'a\n', '.env': 'A=1' }))).toMatch(
    /^Created cli: 1 file.*\nWithheld:\n {2}\.env \(/,
  );
  await handle(turnyard, 'cli').write('a', 'b\n', 'by-hand');
  const to = join(scratch(), 'out');
  expect(
    await Promise.all([
      run('diff', 'cli'),
      run('checkpoints', 'cli'),
      run('export', 'cli', '--to', to),
      run('delete', 'none'),
    ]),
  ).toEqual(
    [/-a\n\+b\n$/, /\n +1 .* write +by-hand +a\n/, /^Exported 1 file/, /^1 WORKSPACE_NOT_FOUND/].map((each) =>
      expect.stringMatching(each),
    ),
  );
});

it('has every acknowledged change after kill -9', async () => {
  const workspace = await create(turnyard, { from: treeOf({ a: 'one' }) });
  await workspace.run('echo made > b');
  await workspace.edit('a', 'one', 'two');
  await server.kill('SIGKILL');
  const again = await startServer({ dataDir: server.dataDir, env });
  await eventually(async () => expect((await again.turnyard.workspaces.get(workspace.name)).checkpoint.files).toBe(2));
  const same = handle(again.turnyard, workspace.name);
  expect(await eventually(() => same.run('cat b a'))).toContain('made\ntwo');
  expect(sh(await same.export(), 'cat b a').toString()).toBe('made\ntwo');
});
