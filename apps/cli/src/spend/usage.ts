import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { formatUsd, TurnyardError } from '@turnyard/sdk';
import { savedText } from '@turnyard/tree';
import { withClient } from '../client';
import { print, table } from '../output';
import { count } from './report';

interface RecordOptions {
  model?: string;
  provider?: string;
  session?: string;
  turn?: number;
  requestId?: string;
  plan?: string;
  label?: Record<string, string>;
  batch?: boolean;
}

export async function record(file: string, { label: labels, ...options }: RecordOptions): Promise<void> {
  const bytes = await buffer(file === '-' ? process.stdin : createReadStream(file)).catch((cause: Error) => {
    throw new TurnyardError('INVALID_ARGUMENT', `The reply cannot be read: ${cause.message}`);
  });
  const reply = savedText(bytes);
  const { usage } = await withClient(({ spend }) => spend.recordUsage({ ...options, labels, reply }));
  print(usage, `Recorded ${count(usage?.tokens?.total ?? 0)} tokens of ${usage?.model}: ${formatUsd(usage?.costUsd)}`);
}

export async function price(model: string, options: { provider?: string; inputTokens?: number }): Promise<void> {
  const { price: found } = await withClient(({ spend }) => spend.getPrice({ ...options, model }));
  const rates = Object.entries(found?.rates ?? {}).map(([name, rate]) => [name, `$${rate}`]);
  print(
    found,
    `${[found?.provider, found?.model].join(' ').trim()} (${found?.source})\n${table(['rate', 'price'], rates)}`,
  );
}
