import { join } from 'node:path';
import { PlacementServiceDefinition } from '@turnyard/proto/ledger/v1/placement';
import { LeaseServiceDefinition } from '@turnyard/proto/scheduler/v1/leases';
import { clientOf, scratch, startLedger, startService, testRuntime } from '@turnyard/testing';
import { newWorkspace } from '../workspace.fixture';

test('a location that is out of date costs one try, and the lease is of the sandbox that has the files', async () => {
  const ledger = await startLedger();
  const env = {
    TURNYARD_LEDGER_ADDRESS: ledger.address,
    TURNYARD_NODE: 'a',
    TURNYARD_VOLUME: join(scratch(), 'volume'),
  };
  const startHost = () => startService('workspace-host', env);
  const host = await startHost();
  const scheduler = await startService('sandbox-scheduler', env);
  const gateway = await startService('tool-gateway', { ...env, TURNYARD_SCHEDULER_ADDRESS: scheduler.address });
  const { name: workspace, call, sh } = await newWorkspace(clientOf(gateway.address));
  await call('write_file', { file_path: 'kept.txt', content: 'kept' });
  const runtime = testRuntime(ledger.address);
  const caller = { tenant: 'default' };
  const locate = () => runtime.ledger(PlacementServiceDefinition).locate({ workspace }, caller);
  const location = await locate();
  await host.kill();
  await startHost();
  expect((await locate()).address).not.toBe(location.address);

  const leases = runtime.peer(LeaseServiceDefinition, scheduler.address);
  const { sandbox } = await leases.acquireLease({ workspace, waitMs: 20_000, location }, caller);
  expect(await sh('cat kept.txt')).toBe('kept');
  expect(await clientOf(scheduler.address).sandboxes.list()).toMatchObject([{ id: sandbox, workspace }]);
});
