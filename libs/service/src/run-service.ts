import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, TurnyardError } from '@turnyard/errors';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { z } from 'zod';
import { keepCallsYoung } from './heap';
import { listen } from './listen';
import { createRuntime, type Runtime } from './runtime';
import type { Service } from './service';
import { describeSettings, portSetting, readSettings } from './settings';
import { loadTls, tlsSettings } from './tls';

const START_RETRY_MS = 500;

export const logLevelSetting = z
  .enum(['debug', 'info', 'warn', 'error', 'silent'])
  .default('info')
  .describe('The least level that is logged.');
export const metricsTokenSetting = z
  .string()
  .trim()
  .min(16)
  .optional()
  .describe('A bearer token that opens /metrics and nothing else.');

const commonSettings = {
  host: z.string().default('127.0.0.1').describe('The address to listen on.'),
  port: portSetting.default(7410).describe('The gRPC port. 0 picks a free one.'),
  httpPort: portSetting.default(7411).describe('The port of /metrics and /healthz. 0 picks a free one.'),
  secret: z.string().min(32).describe("Signs the tokens between services. The same for all of an install's services."),
  ...tlsSettings,
  metricsToken: metricsTokenSetting,
  logLevel: logLevelSetting,
  reflect: z
    .enum(['own', 'public'])
    .default('own')
    .describe('What reflection lists: its own services, or, behind a proxy, every public one.'),
  startWaitSeconds: z.coerce
    .number()
    .min(0)
    .default(10)
    .describe('How long to wait at start for the database or a service that is not up yet.'),
  graceSeconds: z.coerce.number().min(0).default(20).describe('How long running calls get to end at a stop.'),
};
const ledgerSetting = { ledgerAddress: z.string().describe("The ledger's gRPC address.") };

/** Resolves at the first SIGTERM or SIGINT. A second one ends the process at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      process.off('SIGTERM', stop).off('SIGINT', stop);
      resolve();
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}

/** On a first install all pods start at once, and one that exits waits out Kubernetes' back-off. */
function waitingUntil(endMs: number, { log }: Runtime) {
  return async <Result>(step: () => Result | Promise<Result>): Promise<Result> => {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (!hasCode(error, 'UNAVAILABLE') || Date.now() > endMs) throw error;
        log.warn({ reason: error.message }, 'waiting to start');
        await sleep(START_RETRY_MS);
      }
    }
  };
}

/** Runs a program with its settings. It answers --help, and a TurnyardError ends it with one line. */
export async function runProgram<S extends Record<string, z.ZodType>>(
  name: string,
  shape: S,
  run: (settings: z.output<z.ZodObject<S>>) => Promise<void>,
): Promise<never> {
  const args = process.argv.slice(2);
  try {
    if (args.includes('--help')) console.log(`Turnyard's ${name}. Settings:\n${describeSettings(shape)}`);
    else await run(readSettings(shape, args));
    process.exit(0);
  } catch (error) {
    if (!(error instanceof TurnyardError)) throw error;
    console.error(JSON.stringify({ level: 'fatal', service: name, ...error.toJSON() }));
    process.exit(hasCode(error, 'INVALID_SETTING') ? 2 : 1);
  }
}

/** The whole life of a service in a process of its own: settings, start, the "ready" line, and a graceful stop. */
export function runService<S extends Record<string, z.ZodType>>(
  name: string,
  ownSettings: S,
  create: (runtime: Runtime, settings: z.output<z.ZodObject<S>>) => Service | Promise<Service>,
): Promise<never> {
  const shape = { ...commonSettings, ...(name !== 'ledger' && ledgerSetting), ...ownSettings };
  return runProgram(name, shape, async (given) => {
    const settings = given as z.output<z.ZodObject<typeof commonSettings>> & { ledgerAddress?: string };
    keepCallsYoung();
    const metrics = new Registry();
    collectDefaultMetrics({ register: metrics });
    const { secret, logLevel, ledgerAddress = '' } = settings;
    const runtime = createRuntime({ name, secret, logLevel, ledgerAddress, metrics, tls: loadTls(settings) });
    const patiently = waitingUntil(Date.now() + settings.startWaitSeconds * 1000, runtime);
    const service = await patiently(() => create(runtime, settings as never));
    const listener = await listen(
      runtime,
      { ...service, start: (address) => patiently(() => service.start?.(address)) },
      settings,
    );
    const stop = stopRequested();
    console.log(
      JSON.stringify({ service: name, msg: 'ready', address: listener.address, httpAddress: listener.httpAddress }),
    );
    await stop;
    await listener.stop(settings.graceSeconds * 1000);
  });
}
