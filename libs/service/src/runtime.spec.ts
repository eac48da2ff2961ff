import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { atEnd, TEST_SECRET } from '@turnyard/testing';

it('lets a process exit that has just logged, though the reader of its log has gone', async () => {
  const script = `
    import { createRuntime } from '@turnyard/service';
    const { log } = createRuntime({ name: 'a', secret: '${TEST_SECRET}', logLevel: 'info', ledgerAddress: '' });
    log.warn('last');
    log.warn('words');
    process.exit(0);`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  atEnd(() => child.kill('SIGKILL'));
  child.stderr.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
});
