import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runProcess, scratch, seedPglite, startServer } from '@turnyard/testing';

const MINUTES = 60_000;

const run = (program, args, cwd) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

function packed() {
  const destination = scratch();
  const [{ filename }] = JSON.parse(run('npm', ['pack', '--json', '--pack-destination', destination]));
  return join(destination, filename);
}

const program = `
import { connect, hasCode } from 'turnyard';

const turnyard = connect();
const { sessions } = await turnyard.sessions.listSessions({});
const ids: string[] = sessions.map(({ id }) => id);
const refused = await turnyard.startSession({ plan: 'none' }).catch((error) => hasCode(error, 'PLAN_NOT_FOUND'));
console.log(ids.length, refused);
turnyard.close();
`;

it.each([
  ['a tarball', packed],
  ['a git URL', () => `git+file://${resolve('.')}`],
])(
  'installs from %s, with a CLI that runs the demo, a typed SDK and the protos',
  async (_, source) => {
    const project = scratch({
      'package.json': '{"type":"module"}',
      'program.ts': program,
      'wrong.ts': "import { connect } from 'turnyard';\nconnect().startSession({ model: 5 });",
    });
    run('npm', ['install', '--prefer-offline', '--no-audit', source()], project);
    const dataDir = join(project, 'data');
    await seedPglite(join(dataDir, 'ledger', 'pglite'));
    const options = { cwd: project, env: { TURNYARD_DATA_DIR: dataDir } };

    const demo = await runProcess('npx', ['--no', 'turnyard', 'demo'], options);
    expect(demo).toMatchObject({ code: 0, stdout: expect.stringContaining('+  if (subtotal >= 5000)') });
    expect(existsSync(join(project, 'node_modules/turnyard/proto/turnyard/renderer/v1/renderer.proto'))).toBe(true);

    const types = ['--typeRoots', resolve('node_modules/@types'), '--types', 'node'];
    const compiled = await runProcess(
      resolve('node_modules/.bin/tsc'),
      ['--strict', '--module', 'nodenext', ...types, 'program.ts', 'wrong.ts'],
      options,
    );
    expect(compiled.stdout).toMatch(/^wrong\.ts\(2,\d+\): error TS2322: .*\n$/);
    await startServer({ dataDir });
    expect((await runProcess(process.execPath, ['program.js'], options)).stdout).toBe('2 true\n');
  },
  15 * MINUTES,
);
