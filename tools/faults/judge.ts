// Compares what a client was told with what is stored. It does no I/O.

/** A call whose effect can be counted. */
export interface Told {
  tool: string;
  /** Unique to the call, and part of its effect. */
  mark: string;
  callId: string;
  /** Empty for a success. */
  errorCode: string;
}

/** What these say is that the call may or may not have had its effect. Any other failure says that it had none. */
const DOUBTFUL = ['OUTCOME_UNKNOWN', 'SANDBOX_LOST', 'STALE_PLACEMENT'];
/** These say to send the call again. Nothing else has a reason to fail in a run. A broken connection cancels. */
const PASSING = ['UNAVAILABLE', 'WORKSPACE_RESTORED', 'NO_SANDBOX_CAPACITY', 'CANCELLED'];

/** `count` says how often a call's effect is stored. `notices` are the messages of WORKSPACE_RESTORED. */
export function judgeCalls(calls: Told[], count: (call: Told) => number, notices: string[]): string[] {
  const named = notices.flatMap((text) => [...text.matchAll(/[:;] (\S+) \(a (?:write|command)/g)].map(([, id]) => id));
  let unnamed = notices.reduce((sum, text) => sum + Number(/and (\d+) later calls/.exec(text)?.[1] ?? 0), 0);
  return calls.flatMap((call) => {
    const { tool, mark, callId, errorCode } = call;
    const times = count(call);
    if (times > 1) return `${tool} ${mark} ran ${times} times.`;
    if (DOUBTFUL.includes(errorCode) || (errorCode === 'CANCELLED' && tool === 'exec_in_container')) return [];
    if (errorCode && !PASSING.includes(errorCode)) return `${tool} ${mark} failed with ${errorCode}.`;
    if (errorCode) return times === 0 ? [] : `${tool} ${mark} had its effect, and its client was told ${errorCode}.`;
    if (times === 1 || named.includes(callId) || unnamed-- > 0) return [];
    return `${tool} ${mark} was acknowledged, and is lost with no word to its client.`;
  });
}

/** Each turn of a run costs this much, in millionths of a dollar. */
export const TURN_MICRODOLLARS = 3150;

export function judgeMoney(what: string, usd: string | undefined, turns: number): string[] {
  const isRight = Math.round(Number(usd ?? 0) * 1e6) === turns * TURN_MICRODOLLARS;
  return isRight ? [] : [`${what} is $${usd}, and ${turns} turns cost $${(turns * TURN_MICRODOLLARS) / 1e6}.`];
}
