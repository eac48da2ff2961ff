// Each feature through each interface of an embedded server, and what it costs to start each program.
import { cli, runProcess, startServer } from '@turnyard/testing';
import { SERVICES, startInstall } from '../faults/install';
import { timeFeatures } from './features';
import { race, report } from './measure';
import { reportReadyMemory, residentMb } from './memory';

const starts = await race(20, { help: () => cli(['--help']), node: () => runProcess(process.execPath, ['-e', '0']) });
report({ what: '`turnyard --help`', unit: 'ms', ours: starts.help, atMost: 150 });
report({ what: '`node -e 0`', unit: 'ms', ours: starts.node });

const server = await startServer();
await timeFeatures(server, `http://${server.httpAddress}`);

const { running } = await startInstall();
for (const name of SERVICES) reportReadyMemory(name, residentMb(running[name].pid));
