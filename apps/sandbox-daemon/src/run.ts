import { setTimeout as sleep } from 'node:timers/promises';
import type { RunRequest, RunResponse } from '@turnyard/proto/daemon/v1/daemon';
import { countGarbage } from '@turnyard/rpc/garbage';
import type { Exchange, Handler } from './grpc';
import { countThreads, killTrees, listPids, startedBy } from './process-tree';
import type { Proxy } from './proxy';
import type { Shell, Shells } from './shell';

/** How long output is awaited after the shell has gone, as from `> >(tee log)`. A server's never ends. */
const STRAGGLER_MS = 100;
const CROWD_CHECK_MS = 500;
/** Forks fail at the limit, and a fork loop hovers just below it. */
const CROWDED_SHARE = 0.95;
/** Its processes come and go while they are counted, so one count may miss it. */
const CROWD_COUNTS = 10;
const RECOUNT_MS = 20;

/** Sends a shell's output as fast as the caller reads. Gives the function that sends the rest once it has exited. */
function forwardOutput({ reader, drain }: Shell, exchange: Exchange<RunRequest, RunResponse>): () => Promise<void> {
  const forward = (output: Buffer) => exchange.send({ output }) || reader.pause();
  reader.on('data', forward).on('data', countGarbage);
  exchange.onDrain(() => reader.resume());
  return async () => {
    if (reader.readableEnded) return;
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, STRAGGLER_MS);
      reader.once('end', () => resolve(clearTimeout(timer)));
    });
    if (reader.readableEnded) return;
    // Each read also goes to the listener.
    while (reader.read() !== null);
    for (const output of drain()) exchange.send({ output });
    // What a server writes from now on is dropped. Closing the pipe would kill it at its next write.
    reader.off('data', forward).resume();
  };
}

export function createRun(shells: Shells, processLimit: number, proxy?: Proxy): Handler<RunRequest, RunResponse> {
  const isCrowded = () => countThreads() >= processLimit * CROWDED_SHARE;
  const killAll = () => killTrees(() => true);

  async function hasForkLoop(pids: number[]): Promise<boolean> {
    if (pids.length < processLimit / 2) return false;
    for (let count = 0; count < CROWD_COUNTS; count++) {
      if (isCrowded()) return true;
      await sleep(RECOUNT_MS);
    }
    return false;
  }

  async function clearOut(): Promise<Partial<RunResponse>> {
    await killAll();
    return { exit: { code: 1, signal: '', processLimitReached: true, hasProxy: false, refused: [] } };
  }

  return async ({ command }, exchange) => {
    let stopped = false;
    exchange.listen(() => (stopped = true));
    const before = listPids();
    // One that was put in the background may have grown only after its command had returned.
    if (await hasForkLoop(before)) return clearOut();
    const shell = await shells.take().catch((error: NodeJS.ErrnoException) => {
      if (!isCrowded()) throw error;
    });
    if (!shell) return clearOut();

    const isOwn = startedBy(shell.child.pid as number, shell.mark, new Set(before));
    let killing: Promise<void> | undefined;
    let processLimitReached = false;
    const stop = () => void (killing ??= killTrees(isOwn));
    function endCrowd(): void {
      if (killing) return;
      processLimitReached = true;
      // The crowd may be what an earlier command left, and the next command must have room.
      killing = killTrees(isOwn).then(() => (countThreads() > processLimit / 2 ? killAll() : undefined));
    }

    const finishOutput = forwardOutput(shell, exchange);
    exchange.listen(stop);
    if (stopped) stop();
    const watch = setInterval(() => isCrowded() && endCrowd(), CROWD_CHECK_MS);
    const takeRefused = proxy?.watch();
    const [code, signal] = await shell.run(command);
    clearInterval(watch);
    // The command is over, and what it left in the background lives on.
    exchange.listen(() => undefined);
    await finishOutput();
    const isSuspect = !killing && (code !== 0 || !shell.reader.readableEnded);
    if (isSuspect && (isCrowded() || (await hasForkLoop(listPids())))) endCrowd();
    await killing;
    shells.prepareSoon();
    const egress = { hasProxy: proxy !== undefined, refused: takeRefused?.() ?? [] };
    return { exit: { code: code ?? 0, signal: signal ?? '', processLimitReached, ...egress } };
  };
}
