import { createHash } from 'node:crypto';
import { runsBetween, type Segment } from '@turnyard/prompt';

/** A request's bytes, and what the ledger lacks of them if it has the list of hashes `previous`. */
export function artifactOf(segments: Segment[], previous: string[]) {
  const body = Buffer.allocUnsafe(segments.reduce((sum, { bytes }) => sum + bytes, 0));
  const starts = [0];
  for (const { text } of segments) starts.push((starts.at(-1) as number) + body.write(text, starts.at(-1) as number));
  const bytesAt = (place: number) => body.subarray(starts[place], starts[place + 1]);
  const hashes = segments.map(
    (segment, place) =>
      (segment.hash ??= createHash('sha256')
        .update(JSON.stringify([segment.section, segment.tool ?? '']))
        .update(bytesAt(place))
        .digest('hex')),
  );
  const runs = runsBetween(previous, hashes);
  let next = 0;
  const fresh = runs.flatMap(({ hash, count }) => {
    const place = next;
    const { section, tool, tokens } = segments[place] as Segment;
    next += count || 1;
    return count > 0 ? [] : { hash, part: { section, tool, tokens }, text: bytesAt(place) };
  });
  return { body, sha256: createHash('sha256').update(body).digest('hex'), hashes, runs, fresh };
}

/** The tokens of each section, and of each tool's results, in the order in which they first appear. */
export function sectionsOf(segments: Segment[]) {
  type Sum = { section: string; tool?: string; tokens: number };
  const [ofTools, ofSections, inOrder] = [new Map<string, Sum>(), new Map<string, Sum>(), [] as Sum[]];
  for (const { section, tool, tokens } of segments) {
    const sums = tool ? ofTools : ofSections;
    const sum = sums.get(tool || section);
    if (sum) sum.tokens += tokens;
    else sums.set(tool || section, (inOrder[inOrder.length] = { section, tool, tokens }));
  }
  return inOrder;
}
