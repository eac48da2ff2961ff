import { join } from 'node:path';
import { scratch, startServer } from '@turnyard/testing';

let server;

beforeAll(async () => {
  server = await startServer();
});

function fileOf(name, instructions) {
  const plan = JSON.stringify({ name, model: 'gpt-5', stages: [{ name: 'one', instructions }] });
  return join(scratch({ 'plan.yaml': plan }), 'plan.yaml');
}

it("stores a plan's file with its first note, and takes only the name from any other", async () => {
  await server.cli(['note', 'Gears mesh.', '--plan', fileOf('gears', 'Go.')]);
  const draft = ['--plan', fileOf('gears', 'A draft.')];
  for (const args of [['note', 'Oil them.'], ['bug', 'One slips.'], ['bug', '--close', '3'], ['note'], ['bug']])
    expect(await server.cli([...args, ...draft])).toMatchObject({ code: 0 });

  const { token } = await server.turnyard.keys.createKey({ name: 'reader', role: 'ROLE_VIEWER' });
  const { stdout } = await server.cli(['recall', 'mesh', ...draft], { env: { TURNYARD_TOKEN: token } });
  expect(stdout).toContain('Gears mesh.');
  expect(await server.turnyard.plans.getPlan({ plan: 'gears' })).toMatchObject({ version: 1 });
});

it('stores a new plan for a bug, and not for a read', async () => {
  const plan = ['--plan', fileOf('new', 'Go.')];
  for (const args of [['recall', 'mesh'], ['note'], ['bug']])
    expect(await server.cli([...args, ...plan])).toMatchObject({ code: 1, stderr: expect.stringContaining('no plan') });
  expect((await server.cli(['bug', 'One slips.', ...plan])).stdout).toBe('Kept as bug #1 of plan new.\n');
});
