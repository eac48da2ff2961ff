import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { WorkspaceServiceDefinition } from '@turnyard/proto/gateway/v1/workspaces';
import { createConnection } from '@turnyard/rpc';
import { atEnd, eventually, followHint, scratch, startServer } from '@turnyard/testing';
import { pack } from 'tar-stream';
import { serveGit } from '../git/server.fixture';
import { create, failsWith, newName, ODDITIES, sh, snapshot, treeOf } from './trees.fixture';

const PASSWORD = 'the-password-of-the-remote';
const COMMIT = 'git add -A; git commit -qm work';
let server, turnyard, remote, repositories;

beforeAll(async () => {
  repositories = scratch();
  remote = await serveGit(repositories, PASSWORD);
  const remotes = [
    { tenant: 'default', url: `${remote}/team/`, password: PASSWORD, authorName: 'Team agent' },
    { tenant: 'other', url: `${remote}/other/`, password: PASSWORD },
  ];
  server = await startServer({ env: { TURNYARD_GIT_REMOTES: JSON.stringify(remotes) } });
  ({ turnyard } = server);
});

function tarOf(members) {
  const archive = pack();
  for (const { content = '', ...header } of members) archive.entry(header, content);
  archive.finalize();
  return archive;
}

describe('import', () => {
  it('gives back modes, times, links, empty directories and odd names exactly, and skips FIFOs', async () => {
    const from = treeOf({}, ODDITIES);
    const expected = snapshot(from);
    sh(from, 'mkfifo fifo');
    expect(snapshot(await (await create(turnyard, { from })).export())).toEqual(expected);
  });

  it.each([
    ['GNU', 'tar c --format=gnu .'],
    ['gzipped', 'tar cz --format=gnu .'],
  ])('takes a %s tar, with its hard links', async (_, command) => {
    const from = treeOf({}, `${ODDITIES} ln large.bin hard.bin`);
    const workspace = await create(turnyard, { tar: [sh(from, command)] });
    expect(snapshot(await workspace.export(), { times: false })).toEqual(snapshot(from, { times: false }));
  });

  it('keeps the fine times and long UTF-8 names of a pax tar', async () => {
    const from = treeOf({ [`${'é'.repeat(100)}/a`]: 'a' }, "touch -d '2001-02-03 04:05:06.25' */a *");
    const workspace = await create(turnyard, { tar: [sh(from, 'tar c --format=pax .')] });
    expect(snapshot(await workspace.export())).toEqual(snapshot(from));
  });

  it('keeps the directories that a tar only implies, and the last entry of each name', async () => {
    const tar = tarOf([
      { name: 'a/b/c', content: 'old' },
      { name: 'a/b/c', type: 'symlink', linkname: 'd' },
      { name: 'a/b/d', content: 'new' },
    ]);
    const exported = await (await create(turnyard, { tar })).export();
    expect(sh(exported, 'readlink a/b/c; cat a/b/c').toString()).toBe('d\nnew');
  });

  it('tells its progress while the files still arrive', async () => {
    const size = 200_000;
    const told = [];
    const tar = pack();
    const created = create(turnyard, { tar, onProgress: (progress) => told.push(progress) });
    let files = 0;
    const addFile = () => tar.entry({ name: `file-${files++}` }, Buffer.alloc(size));
    await eventually(() => {
      addFile();
      expect(told).not.toEqual([]);
    });
    addFile();
    tar.finalize();
    await created;
    expect(told[0].entries).toBeLessThan(files);
    expect(told.at(-1)).toMatchObject({ entries: files, sizeBytes: files * size });
  });

  it('lets no archive entry land outside, and then makes nothing', async () => {
    const outside = scratch({ secret: 'SECRET' });
    const before = await turnyard.workspaces.list();
    const link = { name: 'link', type: 'symlink', linkname: outside };
    for (const members of [
      [{ name: '../escape' }],
      [{ name: 'a/../../escape' }],
      [{ name: join(outside, 'escape') }],
      [link, { name: 'link/escape' }],
      [link, { name: 'link', type: 'directory' }, { name: 'link/escape' }],
      [{ name: 'copy', type: 'link', linkname: join(outside, 'secret') }],
      [link, { name: 'copy', type: 'link', linkname: 'link/secret' }],
    ])
      await failsWith(create(turnyard, { tar: tarOf(members) }), 'IMPORT_REFUSED');
    expect(await turnyard.workspaces.list()).toEqual(before);
    const replaced = await create(turnyard, {
      tar: tarOf([
        { ...link, linkname: join(outside, 'secret') },
        { name: 'link', content: 'new' },
      ]),
    });
    expect(await replaced.read('link')).toContain('new');
    expect(sh(outside, 'ls; cat secret').toString()).toBe('secret\nSECRET');
    await eventually(() => expect(readdirSync(join(server.dataDir, 'volume/host/scratch'))).toEqual([]));
  });

  it('refuses what is no tar, is cut short, would have its names changed or is missing', async () => {
    const whole = sh(treeOf({ a: 'x'.repeat(50_000) }), 'tar c .');
    for (const bytes of [
      Buffer.from('not a tar'.repeat(200)),
      whole.subarray(0, 9000),
      whole.subarray(0, 512),
      sh(treeOf({}, ODDITIES), 'tar c --format=pax .'),
      gzipSync(whole).subarray(0, 100),
      Buffer.alloc(0),
    ])
      await failsWith(create(turnyard, { tar: [bytes] }), 'IMPORT_REFUSED');
    await failsWith(create(turnyard, { tar: [Buffer.from('PK')] }), 'IMPORT_REFUSED', /does not start as a tar/);
    const name = newName();
    const importTar = (bytes) => turnyard.workspaces.create(name, { tar: [bytes] });
    await followHint('IMPORT_REFUSED', importTar(whole.subarray(0, 9000)), () => importTar(whole));
    await failsWith(create(turnyard, { from: join(scratch(), 'missing') }), 'IMPORT_REFUSED', /missing.*ENOENT/);
    await failsWith(create(turnyard, { from: '' }), 'IMPORT_REFUSED', /ENOENT/);
    expect((await server.cli(['workspace', 'create', 'x', '--tar', scratch()])).stderr).toMatch(
      /IMPORT_REFUSED.*EISDIR/,
    );
  });

  it('makes nothing of a stream that ends early', async () => {
    const connection = createConnection({ address: server.address, token: () => server.token });
    atEnd(connection.close);
    const workspace = newName();
    async function* requests() {
      yield { workspace, entries: [{ path: Buffer.from('a'), content: Buffer.from('a') }] };
    }
    const responses = connection.client(WorkspaceServiceDefinition).importWorkspace(requests());
    await failsWith(responses[Symbol.asyncIterator]().next(), 'IMPORT_REFUSED', /"end"/);
    await followHint('WORKSPACE_NOT_FOUND', turnyard.workspaces.get(workspace), async () => {
      await turnyard.workspaces.create(workspace);
      return turnyard.workspaces.get(workspace);
    });
  });

  it('refuses a bad name, a taken name and an unknown profile', async () => {
    const name = newName();
    const outcomes = await Promise.allSettled([1, 2, 3].map(() => turnyard.workspaces.create(name)));
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual([
      'WORKSPACE_EXISTS',
      'WORKSPACE_EXISTS',
      undefined,
    ]);
    for (const bad of ['', '../a', 'a b', 'a'.repeat(64)])
      await failsWith(turnyard.workspaces.create(bad), 'INVALID_ARGUMENT');
    await followHint('WORKSPACE_EXISTS', turnyard.workspaces.create(name), async () => {
      await turnyard.workspaces.delete(name);
      return turnyard.workspaces.create(name);
    });
    await followHint('PROFILE_NOT_FOUND', create(turnyard, { profile: 'none' }), ({ message }) =>
      create(turnyard, { profile: /There are: (\w+)/.exec(message)[1] }),
    );
  });
});

describe('a git remote', () => {
  beforeAll(() => {
    sh(
      repositories,
      `mkdir -p team/app; cd team/app; git init -qb main; echo 1 > a; ${COMMIT}; git tag v1; echo 2 > a; ${COMMIT}
      git checkout -qb topic; echo 3 > a; ${COMMIT}; git update-ref refs/pull/7/head HEAD; git checkout -q main
      mkdir ../../other; cp -r . ../../other/app`,
    );
  });

  it.each([
    ['', '2'],
    ['v1', '1'],
    ['topic', '3'],
    ['refs/pull/7/head', '3'],
  ])('is cloned at the ref "%s"', async (ref, content) => {
    const workspace = await create(turnyard, { git: { url: `${remote}/team/app`, ref } });
    expect(readFileSync(join(await workspace.export(), 'a'), 'utf8')).toBe(`${content}\n`);
  });

  it('gives usable history and an identity, and not the credential', async () => {
    const workspace = await create(turnyard, { git: { url: `${remote}/team/app` } });
    expect(await workspace.run('echo 4 > a; git commit -qam more; git log --format=%an')).toContain(
      'Team agent\nTest\nTest',
    );
    expect(await workspace.run(`grep -rlE '${PASSWORD}|Basic' . | wc -l`)).toMatch(/^0$/m);
  });

  it("is refused unless it is on the tenant's list", async () => {
    for (const url of [
      `${remote}/other/app`,
      `${remote}/team/../other/app`,
      `${remote}/team/..%2fother/app`,
      repositories,
      `file://${repositories}/team/app`,
    ])
      await failsWith(create(turnyard, { git: { url } }), 'REMOTE_NOT_ALLOWED');
    const url = join(repositories, 'other/app');
    await followHint('REMOTE_NOT_ALLOWED', create(turnyard, { git: { url } }), () =>
      create(turnyard, { from: treeOf({}, `git clone -q ${url} .`) }),
    );
    await failsWith(create(turnyard, { git: { url: `${remote}/team/app`, ref: 'none' } }), 'IMPORT_REFUSED', /none/);
  });
});
