import { builtFile } from '@turnyard/service';
import { runProcess, scratch, startServer } from '@turnyard/testing';

const ERASE = '\r\x1b[K';
// More than the pipes and streams hold comes before the pause, so the server is at work by then.
const SLOW_IMPORT = 'tar -c . | { head -c 16M; sleep 0.5; cat; } | "$NODE" "$CLI" workspace create "$NAME" --tar -';

it("shows an import's progress on a terminal, and nowhere else", async () => {
  const { address, token } = await startServer();
  const cwd = scratch({ big: Buffer.alloc(20 * 2 ** 20) });
  const env = {
    NODE: process.execPath,
    CLI: builtFile('turnyard.js'),
    TURNYARD_ADDRESS: address,
    TURNYARD_TOKEN: token,
  };

  const { stdout } = await runProcess('script', ['-qec', SLOW_IMPORT, '/dev/null'], {
    cwd,
    env: { ...env, NAME: 'a' },
  });
  const [last, progress] = stdout.split(ERASE).reverse();
  expect(progress).toMatch(/^Importing: 1 entries, [\d.]+ Mi?B$/);
  expect(last).toMatch(/^Created/);

  const piped = await runProcess('sh', ['-c', SLOW_IMPORT], { cwd, env: { ...env, NAME: 'b' } });
  expect(piped).toMatchObject({ stdout: expect.stringMatching(/^Created/), stderr: '' });
});
