import { nameIn, type Json } from './usage-block';

/** Vertex AI's names. */
const TRAFFIC = /^ON_DEMAND_(FLEX|PRIORITY)$/;

/**
 * The tier that a request's parameters ask for, or that a reply's usage says it had, such as "flex" or "priority".
 * Anthropic's fast mode counts as the tier "fast". Empty if none is named.
 */
export function tierIn({ speed, service_tier, serviceTier, trafficType }: Json): string {
  if (speed === 'fast') return speed;
  return nameIn(service_tier ?? serviceTier ?? TRAFFIC.exec(nameIn(trafficType))?.[1]).toLowerCase();
}
