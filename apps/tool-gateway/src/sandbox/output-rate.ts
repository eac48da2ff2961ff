import { limits } from '@turnyard/limits';

/** A message costs the gateway as much as this many bytes, however small it is. */
const MESSAGE_COST_BYTES = 2048;
/** How far ahead of the rate limit output may run. */
const BURST_MS = 1000;

/** Gives the function that counts a message of one command's output, and says how many ms to wait before the next. */
export function createOutputRate(): (bytes: number, nowMs: number) => number {
  let dueMs = 0;
  return (bytes, nowMs) => {
    dueMs = Math.max(dueMs, nowMs) + (1000 * Math.max(bytes, MESSAGE_COST_BYTES)) / limits.outputBytesPerSecond;
    return Math.max(0, dueMs - nowMs - BURST_MS);
  };
}
