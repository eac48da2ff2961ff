import type { ConnectOptions, Turnyard } from '@turnyard/sdk';

/** Runs `work` with a client of the server that the environment names. */
export async function withClient<Result>(
  work: (turnyard: Turnyard) => Promise<Result>,
  options?: ConnectOptions,
): Promise<Result> {
  using turnyard = (await import('@turnyard/sdk')).connect(options);
  return await work(turnyard);
}
