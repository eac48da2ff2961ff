import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { followHint, scratch, startServer } from '@turnyard/testing';
import { create, failsWith, sh, snapshot, treeOf } from './trees.fixture';

let server, turnyard;

beforeAll(async () => ({ turnyard } = server = await startServer()));

describe('a diff', () => {
  it('is a patch that git applies, whatever the files are', async () => {
    const files = {
      'crlf.txt': 'a\r\nb\r\nc\r\n',
      'no end': 'a\nb',
      'gains end': 'a',
      latin: Buffer.from('caf\xe9\n', 'latin1'),
      gone: 'x\n',
      emptied: 'x\n',
      'was-empty': '',
      'gone-empty': '',
      'to-link': 'x\n',
      'to-dir': 'x\n',
      'to-file/a': 'x\n',
      mode: 'x\n',
      'small.bin': Buffer.from([0, 1, 2]),
      'gone.bin': Buffer.from([0]),
      '.gitignore': 'built/\n',
      'built/old': 'x\n',
      long: Array.from({ length: 9000 }, (_, line) => `${line}\n`).join(''),
    };
    const from = treeOf(files, 'ln -s gone link');
    const workspace = await create(turnyard, { from });
    await workspace.run(String.raw`umask 022; sed -i s/b/B/ crlf.txt 'no end'; echo >> 'gains end'; printf '\377\n' >> latin
      rm -r gone gone-empty gone.bin to-*; : > emptied; echo x > was-empty; : > new-empty; chmod +x mode; echo y > built/old
      ln -s latin to-link; ln -sf other link; mkdir to-dir; echo a > to-dir/a; echo a > to-file; sed -i 's/$/!/' long
      printf '\0\3' >> small.bin; head -c 9000001 /dev/urandom > large.bin; echo a > "$(printf 'odd "\351\t\\')"; echo '-- a' > é
      echo noise > built/new; git init -q`);
    const patch = await workspace.diff();
    const expected = await workspace.export();
    sh(expected, 'rm -r .git built/new');
    sh(from, 'umask 022; git apply', patch);
    expect(snapshot(from, { times: false })).toEqual(snapshot(expected, { times: false }));
  });

  it('holds a file that was moved to an ignored place, and names what it leaves out', async () => {
    const from = treeOf({ '.gitignore': 'lib/\n', 'pkg/.gitignore': '!lib/\n', '.turnyardignore': '*.key', old: 'a' });
    const workspace = await create(turnyard, { from });
    await workspace.run('mkdir lib pkg/lib; mv old lib/moved; echo b | tee lib/b lib/c pkg/lib/d e.key');
    const { stdout, stderr } = await server.cli(['workspace', 'diff', workspace.name]);
    expect(stdout.match(/(?<=^diff --git a.)\S+/gm)).toEqual(['lib/moved', 'old', 'pkg/lib/d']);
    expect(stderr).toMatch(/^Left out:\n {2}e\.key \(a withheld path\)\n {2}lib \(.*\.gitignore.*\)\n$/);
  });

  it('applies to a repository of SHA-256, whose export git can read', async () => {
    const from = treeOf({ a: '\0a' }, 'git init -q --object-format=sha256; git add a; git commit -qm first');
    sh(from, 'git config core.pager false');
    const workspace = await create(turnyard, { from });
    await workspace.run(String.raw`printf '\0b' | tee a > b`);
    expect(sh(from, 'git apply; cat a b', await workspace.diff()).toString()).toBe('\0b\0b');
    const told = sh(await workspace.export(), 'git log --format=%s; git config --local --list').toString();
    expect(told).toBe('first\ncore.repositoryformatversion=1\nextensions.objectformat=sha256\n');
  });

  it('refuses a number that no checkpoint can have, as a rollback does', async () => {
    const workspace = await create(turnyard);
    await failsWith(workspace.diff({ from: -1 }), 'INVALID_ARGUMENT', /DiffWorkspace.*-1/);
    await failsWith(turnyard.workspaces.rollback(workspace.name, 1.5), 'INVALID_ARGUMENT', /1\.5/);
  });
});

describe('an export', () => {
  it('has no git hooks or configuration at any depth, and no set-id bit', async () => {
    const workspace = await create(turnyard);
    await workspace.run(`for d in . a/b; do git init -q $d; done; git init -q --bare bare; git init -q --bare .git/modules/m
      git init -q c; mv c/.git c/.GIT; mv c/.GIT/config c/.GIT/Config; mkdir -p d app/hooks; ln -s ../bare d/.git
      echo keep > app/config; chmod 4755 app/config`);
    const out = await workspace.export();
    expect(Object.keys(snapshot(out)).filter((path) => /config|hooks|d\/\.git/i.test(path))).toEqual([
      'app/config',
      'app/hooks',
    ]);
    expect(statSync(join(out, 'app/config')).mode & 0o7777).toBe(0o755);
    expect(existsSync(join(out, 'a/b/.git/HEAD'))).toBe(true);
    const exportTo = (to) => turnyard.workspaces.export(workspace.name, { to });
    await failsWith(exportTo(out), 'EXPORT_REFUSED', /not empty/);
    await followHint('EXPORT_REFUSED', exportTo(out), () => exportTo(scratch()));
  });
});
