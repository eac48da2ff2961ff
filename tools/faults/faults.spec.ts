import { execFileSync } from 'node:child_process';
import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { clientOf, eventually } from '@turnyard/testing';
import { residentMb } from '../bench/memory';
import { startInstall } from './install';
import { kill, planKills } from './kills';
import { underLoad } from './load';
import { findLeaks } from './target';

let install, gateway;

beforeAll(async () => {
  install = await startInstall();
  ({ gateway } = install);
});

const command = (workspace, text, more = {}) => ({
  workspace,
  name: 'exec_in_container',
  args: { command: text, ...more },
});

async function whileStalled(part, work) {
  process.kill(install.running[part].pid, 'SIGSTOP');
  await work().finally(() => process.kill(install.running[part].pid, 'SIGCONT'));
}

it('keeps every promise while each service, PostgreSQL, Redis and a whole node are killed', async () => {
  const { findings, outcomes } = await underLoad(install, 3, async (tally) => {
    for (const each of await planKills(install.victims, 1, 8)) await kill(install, tally, each);
  });
  expect(findings).toEqual([]);
  for (const tool of ['edit_file', 'write_file', 'exec_in_container', 'note', 'send_mail'])
    expect(outcomes[`${tool} ok`]).toBeGreaterThan(0);
}, 400_000);

it('would have seen a leak', async () => {
  const stray = join(install.volume(), 'workspaces', 'stray');
  mkdirSync(stray);
  expect(await findLeaks(install)).toContain('The local copy stray is left over.');
  rmdirSync(stray);
});

it('runs no change while the ledger is stalled, ends the call at its deadline, and never runs it twice', async () => {
  await gateway.workspaces.create('stalled');
  const call = { ...command('stalled', 'echo ran >> marks'), id: 'once' };
  await gateway.tools.call(command('stalled', 'touch marks'));
  await whileStalled('ledger', async () => {
    await expect(gateway.tools.call(call, { timeoutMs: 1000 })).rejects.toMatchObject({ code: 'DEADLINE_EXCEEDED' });
    expect(execFileSync('sh', ['-c', 'cat slots/*/workspace/marks'], { cwd: install.volume() })).toHaveLength(0);
  });
  const { error } = await gateway.tools.call(call);
  const { text } = await gateway.tools.call(command('stalled', 'wc -l < marks'));
  expect([error?.errorCode, text.trim().at(-1)]).toEqual(error ? ['CANCELLED', '0'] : [undefined, '1']);
});

it('refuses calls past its limit with a retry delay, while those that it took still wait', async () => {
  const share = limits.runningCalls / 4;
  // One connection carries only so many calls at once.
  const clients = Array.from({ length: 4 }, () => clientOf(install.addressOf('tool-gateway')));
  await Promise.all(clients.map(({ workspaces }) => workspaces.list()));
  let taken;
  // A delete asks the scheduler first. The ledger stays up, or calls would wait to be identified and not be counted.
  await whileStalled('sandbox-scheduler', async () => {
    const remove = (_, index) => clients[index % 4].workspaces.delete('missing').catch(({ code }) => code);
    taken = Promise.all(Array.from({ length: share }, remove));
    const find = { workspace: 'stalled', name: 'find_files', args: { pattern: '*' } };
    await eventually(() =>
      // With so little time, the client gives the refusal back and does not wait to try again.
      expect(gateway.tools.call(find, { timeoutMs: 400 })).rejects.toMatchObject({
        code: 'OVERLOADED',
        retryAfterMs: expect.any(Number),
      }),
    );
  });
  expect(new Set(await taken)).toEqual(new Set(['WORKSPACE_NOT_FOUND']));
  expect((await gateway.tools.call(command('stalled', 'true'))).error).toBeUndefined();
});

it('spends little memory on a client that never reads, and lets it hold up nothing', async () => {
  await gateway.workspaces.create('unread');
  // Its diff is 400 MB.
  await gateway.tools.call(command('unread', 'printf %01000000d 0 > 0; for n in $(seq 400); do ln 0 $n; done'));
  const pids = [install.running['tool-gateway'].pid, install.running['workspace-host'].pid];
  // A flood's garbage takes about 100 MB, whoever reads it.
  await gateway.tools.call(command('unread', 'yes | head -c 150M'));
  const before = pids.map((pid) => residentMb(pid, 'peak'));

  const deaf = clientOf(install.addressOf('tool-gateway'));
  const endless = { ...command('unread', 'yes', { timeout_seconds: 4 }), id: 'endless' };
  const streams = [deaf.tools.stream(endless), deaf.workspaces.diff('unread')];
  await Promise.all(streams.map((stream) => stream[Symbol.asyncIterator]().next()));
  expect((await gateway.tools.call(endless)).error).toMatchObject({ errorCode: 'COMMAND_TIMED_OUT' });
  pids.forEach((pid, index) => expect(residentMb(pid) - before[index]).toBeLessThan(120));
  await gateway.workspaces.delete('unread');
  deaf.close();
});
