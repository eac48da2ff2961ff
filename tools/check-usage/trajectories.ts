import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { costOf, createPriceList, readUsage, usd } from '@turnyard/pricing';

interface Extra {
  response?: { model: string; created: number; usage: { total_tokens: number; cost?: number } };
  /** The agent's own estimate. */
  cost?: number;
}

const catalogue = createPriceList();

function verdictOf({ response, cost: estimate }: Extra): string | [] {
  if (!response) return [];
  const { model, created, usage } = response;
  const reported = readUsage([response]);
  if (reported?.tokens.total !== usage.total_tokens) return `UNEXPLAINED tokens of ${model}`;
  const asked = { provider: '', models: [], time: new Date(created * 1000) };
  const listed = costOf(catalogue, { ...reported, billed: undefined }, asked)?.total;
  if (usage.cost !== undefined) {
    if (costOf(catalogue, reported, asked)?.total !== usd(usage.cost)) return `UNEXPLAINED charge for ${model}`;
    if (listed === usd(usage.cost)) return `${model}: the bill, and the catalogue's rates give the same`;
    return `UNEXPLAINED: ${model} is not billed at the catalogue's rates`;
  }
  if (estimate === undefined) return `${model}: same tokens; the run has no cost`;
  return listed === usd(estimate) ? `${model}: the agent's estimate` : `UNEXPLAINED estimate for ${model}`;
}

export const checkTrajectories = (directory: string): string[] =>
  readdirSync(directory)
    .filter((name) => name.endsWith('.json'))
    .flatMap(
      (name) => (JSON.parse(readFileSync(join(directory, name), 'utf8')) as { messages: { extra?: Extra }[] }).messages,
    )
    .flatMap(({ extra = {} }) => verdictOf(extra));
