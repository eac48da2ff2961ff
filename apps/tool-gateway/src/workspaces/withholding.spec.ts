import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, scratch, startServer } from '@turnyard/testing';
import { create, failsWith, sh, treeOf } from './trees.fixture';

const COMMIT = 'git add -A; git commit -qm work';
const KEY = '-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n';
let server, turnyard;

beforeAll(async () => ({ turnyard } = server = await startServer()));

const everywhere = () => sh(server.dataDir, 'grep -rl WITHHELD-CONTENT volume checkpoints || true').toString();
const ruled = {
  '.turnyardignore': '\uFEFF# secrets\r\nprivate/\r\n*.pem\r\n!public.pem\r\n',
  'private/token': 'WITHHELD-CONTENT',
  'deep/Server.PEM': 'WITHHELD-CONTENT 2',
  'public.pem': 'public',
  'sub/.turnyardignore': Buffer.from('\uFEFF/local.txt\r\n', 'utf16le'),
  'sub/local.txt': 'WITHHELD-CONTENT 3',
  'local.txt': 'fine',
};

it.each([
  ['a directory', (from) => ({ from })],
  [
    'a tar whose rules come last',
    (from) => ({ tar: [sh(from, 'tar c private deep public.pem local.txt sub .turnyardignore')] }),
  ],
])('keeps what .turnyardignore matches in %s off the server, and lists it', async (_, source) => {
  const workspace = await create(turnyard, source(treeOf(ruled)));
  expect(Object.keys(workspace.withheld)).toEqual(['deep/Server.PEM', 'private', 'sub/local.txt']);
  expect(await workspace.read('public.pem')).toContain('public');
  await eventually(() => expect(everywhere()).toBe(''));
});

it('blocks every tool, whatever is done to the ignore file, and shows nothing withheld in a diff', async () => {
  const workspace = await create(turnyard, { from: treeOf({ ...ruled, '.env': 'WITHHELD-CONTENT' }) });
  expect(await workspace.diff()).toHaveLength(0);
  await workspace.run(
    'rm .turnyardignore; mkdir private; echo mine > private/token; echo mine > .env; ln -s private door',
  );
  for (const file_path of ['private/token', 'door/token', '.env', 'new.pem']) {
    for (const [name, args] of Object.entries({
      read_file_segments: { file_path },
      write_file: { file_path, content: 'x', overwrite: true },
      edit_file: { file_path, target_content: 'mine', replacement_content: 'x' },
      grep_search: { pattern: 'mine', path: file_path },
      find_files: { pattern: '*', path: file_path },
    }))
      expect([name, (await workspace.call(name, args)).error]).toMatchObject([
        name,
        { errorCode: 'PATH_BLOCKED', isRetryable: false },
      ]);
  }
  expect((await workspace.call('grep_search', { pattern: 'mine', glob: '**' })).text).not.toMatch(/token|\.env/);
  expect((await workspace.diff()).toString().match(/^diff --git \S+/gm)).toEqual([
    'diff --git a/.turnyardignore',
    'diff --git a/door',
  ]);
  expect(existsSync(join(await workspace.export(), '.env'))).toBe(false);
});

it('withholds untracked .env files and private keys, and credentials in .git/config, by default', async () => {
  const from = treeOf(
    { '.env.test': 'A=1', '.env.example': 'A=', 'test/key.pem': KEY },
    `git init -q; ${COMMIT}; mkdir api .ssh; cp .env.example api/.env; echo WITHHELD-CONTENT | tee .env.local .ssh/id_ed25519
       (cat test/key.pem; echo WITHHELD-CONTENT) > deploy; echo public > .ssh/id_ed25519.pub
       git remote add origin https://me:WITHHELD-CONTENT@example.invalid/app.git
       git remote add other https://example.invalid/b.git?private_token=WITHHELD-CONTENT
       git config http.proxy me:WITHHELD-CONTENT@proxy.invalid:8080; git config model.apiKey WITHHELD-CONTENT
       printf '[https]\nproxy\t=  me:WITHHELD-CONTENT@proxy.invalid\n' >> .git/config
       git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic WITHHELD-CONTENT'`,
  );
  const workspace = await create(turnyard, { from });
  expect(Object.keys(workspace.withheld)).toEqual([
    '.env.local',
    '.ssh/id_ed25519',
    'api/.env',
    'deploy',
    '.git/config',
  ]);
  expect(await workspace.run('git remote get-url origin; git status --short')).toContain(
    'https://example.invalid/app.git\n?? .ssh/',
  );
  await eventually(() => expect(everywhere()).toBe(''));
});

it("withholds untracked tokens of package registries, and a server's own data", async () => {
  const from = treeOf({
    '.npmrc': 'fund=false\r\n//registry.example/:_authToken=WITHHELD-CONTENT\r\n',
    'plain/.npmrc': '//registry.example/:_authToken=${TOKEN}\n',
    '.netrc': 'WITHHELD-CONTENT',
    'data/token': 'WITHHELD-CONTENT',
    'data/volume/workspaces/a': '',
  });
  const { withheld } = await create(turnyard, { from });
  expect([Object.keys(withheld), withheld.data]).toEqual([['.netrc', '.npmrc', 'data'], "a Turnyard server's data"]);
  await failsWith(create(turnyard, { from: server.dataDir }), 'IMPORT_REFUSED', /server's data/);
});

it.each([
  ['was committed and removed', `${COMMIT}; git rm -q --cached .env; git commit -qm remove; git gc -q`],
  [
    'is only in an amended commit',
    `${COMMIT}; git rm -q --cached .env; git commit -q --amend -m again; git reflog expire --all --expire=now`,
  ],
  ['was added and never committed', 'git add .env; git rm -q --cached .env'],
  ['is tracked, and the rules name it', `${COMMIT}; echo .env > .turnyardignore`],
  ['cannot be looked for', 'echo /usr > .git/objects/info/alternates'],
])('withholds .git when a withheld path %s', async (_, script) => {
  const workspace = await create(turnyard, {
    from: treeOf({ 'app/.env': 'WITHHELD-CONTENT', 'app/a': 'a' }, `cd app; git init -q; ${script}`),
  });
  expect(Object.keys(workspace.withheld)).toEqual(['app/.env', 'app/.git']);
  expect(existsSync(join(await workspace.export(), 'app/.git'))).toBe(false);
});

it("withholds the .git file of a work tree whose repository is elsewhere, and keeps a submodule's", async () => {
  const files = { '.git': 'gitdir: /home/a/main/.git/worktrees/b\n', 'up/.git': 'gitdir: ../../x\n' };
  const workspace = await create(turnyard, { from: treeOf({ ...files, 'module/.git': 'gitdir: ../modules/m\n' }) });
  const reason = 'the path to its repository is absolute, or leaves the import';
  expect(workspace.withheld).toEqual({ '.git': reason, 'up/.git': reason });
});

it("runs nothing that a workspace's git configuration names", async () => {
  const marker = join(scratch(), 'ran');
  const from = treeOf(
    { a: 'a', '.gitattributes': '* diff=x filter=x\n', '.turnyardignore': 'none' },
    `git init -q; ${COMMIT}; echo A=1 > .env
       for key in core.fsmonitor core.pager diff.external diff.x.textconv filter.x.clean; do git config $key 'touch ${marker}'; done`,
  );
  const workspace = await create(turnyard, { from });
  await workspace.write('a', 'b');
  await Promise.all([workspace.diff(), workspace.export()]);
  expect([Object.keys(workspace.withheld), existsSync(marker)]).toEqual([['.env'], false]);
  sh(from, 'git status');
  expect(existsSync(marker)).toBe(true);
});

const withheldOf = async (files) => Object.keys((await create(turnyard, { from: treeOf(files) })).withheld);

it("leaves git's objects, branches and logs alone, unless a rule names .git", async () => {
  const from = treeOf(
    { '.turnyardignore': '??/\n*secret*\nlogs/\n', a: 'a' },
    `git init -qb fix/secret.env; ${COMMIT}; git branch load.env`,
  );
  const workspace = await create(turnyard, { from });
  expect(workspace.withheld).toEqual({});
  await workspace.run('echo b > b; git add b; git -c user.name=A -c user.email=a@example.invalid commit -qm more');
  expect(sh(await workspace.export(), 'git fsck; git log --format=%s').toString()).toBe('more\nwork\n');
  sh(from, 'echo .git/objects > .turnyardignore');
  expect(Object.keys((await create(turnyard, { from })).withheld)).toEqual(['.git/objects']);
});

it('lets a secret in only by a rule that names it', async () => {
  const files = { 'src/.env': 'A=1', 'src/id_rsa': KEY, 'src/a': 'a', other: '' };
  const rules = '*\n!src/\n!src/**\n!*.*\n';
  expect(await withheldOf({ ...files, '.turnyardignore': rules })).toEqual(['other', 'src/.env', 'src/id_rsa']);
  expect(await withheldOf({ ...files, '.turnyardignore': `${rules}!src/.env` })).toEqual(['other', 'src/id_rsa']);
});

it('knows secrets as people save them', async () => {
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const secrets = {
    '.env copy': 'A=1',
    '.env_prod': 'A=1',
    '.env~': 'A=1',
    '.npmrc': utf16('_authToken=abc'),
    'bag.pem': `Bag Attributes\n    localKeyID: 01\n${KEY}`,
    'both.pem': `-----BEGIN CERTIFICATE-----\n${'A\r\n'.repeat(900)}-----END CERTIFICATE-----\r\n${KEY}`,
    'key.asc': '-----BEGIN PGP PRIVATE KEY BLOCK-----\n',
    'told.pem': `# The key of production\n${KEY}`,
    'wide.pem': utf16(KEY),
  };
  const others = { '.environment': '', '.env_example': '', 'app.env.ts': '', 'c.pem': '-----BEGIN CERTIFICATE-----' };
  expect(await withheldOf({ ...secrets, ...others, 'README.md': `Like this:\n${KEY}` })).toEqual(Object.keys(secrets));
});

it('reads rules as people write them, and refuses one that is not UTF-8', async () => {
  const files = { 'cafe\u0301': '', lead: '', 're\u00e9': '', 'win/.key': '', 'win/a.json': '', x_y: '' };
  const rules = 'caf\u00e9\n./lead\nree\u0301\nwin\\.key\nwin\\*.json\nx\\_y';
  expect(await withheldOf({ ...files, 'deep/lead': '', '.turnyardignore': rules })).toEqual(Object.keys(files));
  const from = treeOf({ '.turnyardignore': Buffer.from('# \xe9\ngeh\xe4lter.csv', 'latin1'), 'gehälter.csv': '' });
  for (const source of [{ from }, { tar: [sh(from, 'tar c .')] }])
    await failsWith(create(turnyard, source), 'IMPORT_REFUSED', /geh.lter.csv" of .turnyardignore is not UTF-8/);
});

it("holds a repository's directory to the rules above it", async () => {
  const files = { 'app/a.key': '', 'app/b.key': '', 'app/c': '', 'app/d': '', 'app/.turnyardignore': '!b.key' };
  const root = treeOf({ ...files, '.turnyardignore': '*.key\n/app/c\n/d' }, 'git init -q');
  expect(Object.keys((await create(turnyard, { from: join(root, 'app') })).withheld)).toEqual(['a.key', 'c']);
});
