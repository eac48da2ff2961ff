import { createHash } from 'node:crypto';
import { pipeline } from 'node:stream';
import { createDeflate } from 'node:zlib';
import { byteString, bytesOf, createPace } from '@turnyard/confine';
import { limits } from '@turnyard/limits';
import { sizeOf, type Node } from '../checkpoints/node';
import { chunksOf, readChunks } from '../checkpoints/read';
import type { Tree } from '../checkpoints/tree';
import type { Store } from '../stores/store';
import type { IsBlocked } from '../workspaces/blocked';
import { inMessages } from './export';
import { readFormat } from './git-format';
import { hasSameContent, modeOf, pairsOf, piecesOf, wholeOf, type Pair, type Read } from './pairs';
import { BINARY_LINE_BYTES, binaryLines, hunksOf, quoted } from './patch';

const MESSAGE_BYTES = 256 * 1024;

const isSmall = (node?: Node) => sizeOf(node) <= limits.textDiffBytes;

/** git's id of a side, without which it applies no binary patch. */
async function blobId(
  algorithm: string,
  node: Node | undefined,
  pieces: AsyncIterable<Buffer> | Buffer[],
): Promise<string> {
  const hash = createHash(algorithm);
  if (!node) return hash.digest().fill(0).toString('hex');
  hash.update(`blob ${sizeOf(node) + node.target.length}\0`);
  for await (const piece of pieces) hash.update(piece);
  return hash.digest('hex');
}

async function* literal(
  node: Node | undefined,
  pieces: AsyncIterable<Buffer> | Buffer[],
): AsyncGenerator<string | Buffer> {
  yield `literal ${sizeOf(node)}\n`;
  let rest = Buffer.alloc(0);
  for await (const deflated of pipeline(pieces, createDeflate({ level: 1 }), () => undefined)) {
    const bytes = Buffer.concat([rest, deflated as Buffer]);
    const whole = bytes.length - (bytes.length % BINARY_LINE_BYTES);
    yield binaryLines(bytes.subarray(0, whole));
    rest = bytes.subarray(whole);
  }
  yield binaryLines(rest);
  yield '\n';
}

async function* patchOf(pairs: Pair[], read: Read, algorithm: string): AsyncGenerator<string | Buffer> {
  const isReadWhole = ({ before, after }: Pair) => !hasSameContent(before, after) && isSmall(before) && isSmall(after);
  const next = read(
    pairs.filter(isReadWhole).flatMap(({ path, before, after }): [string, Node | undefined][] => [
      [path, before],
      [path, after],
    ]),
  );
  for (const pair of pairs) {
    const { path, before, after } = pair;
    const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
    yield `diff --git ${a} ${b}\n`;
    if (!before) yield `new file mode ${modeOf(after as Node)}\n`;
    else if (!after) yield `deleted file mode ${modeOf(before)}\n`;
    else if (modeOf(before) !== modeOf(after)) yield `old mode ${modeOf(before)}\nnew mode ${modeOf(after)}\n`;
    if (hasSameContent(before, after)) continue;

    const whole = isReadWhole(pair) ? ([await wholeOf(before, next), await wholeOf(after, next)] as const) : undefined;
    const side = (index: 0 | 1, node?: Node) => (whole ? [whole[index]] : piecesOf(node, read([[path, node]])));
    const mode = before && after && modeOf(before) === modeOf(after) ? ` ${modeOf(after)}` : '';
    yield `index ${await blobId(algorithm, before, side(0, before))}..${await blobId(algorithm, after, side(1, after))}${mode}\n`;
    if (!whole || whole.some((content) => content.includes(0))) {
      yield 'GIT binary patch\n';
      yield* literal(after, side(1, after));
      yield* literal(before, side(0, before));
    } else if (whole.some((content) => content.length > 0)) {
      // git ends a name that has a space with a tab.
      const end = path.includes(' ') ? '\t\n' : '\n';
      yield `--- ${before ? a + end : '/dev/null\n'}+++ ${after ? b + end : '/dev/null\n'}`;
      yield hunksOf(byteString(whole[0]), byteString(whole[1]));
    }
  }
}

/** A patch that `git apply` accepts, in messages. */
export async function* diff(store: Store, tenant: string, trees: { from: Tree; to: Tree }, isBlocked: IsBlocked) {
  const read: Read = (nodes) => readChunks(store, tenant, chunksOf(nodes));
  const { pairs, leftOut } = await pairsOf(trees, isBlocked, read);
  const { algorithm } = await readFormat(store, tenant, trees.from, '.git/config');
  const pace = createPace();
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of patchOf(pairs, read, algorithm)) {
    await pace();
    pieces.push(typeof piece === 'string' ? bytesOf(piece) : piece);
    size += piece.length;
    if (size < MESSAGE_BYTES) continue;
    const all = Buffer.concat(pieces);
    for (let at = 0; at < size; at += 4 * MESSAGE_BYTES) yield { patch: all.subarray(at, at + 4 * MESSAGE_BYTES) };
    pieces = [];
    size = 0;
  }
  if (size > 0) yield { patch: Buffer.concat(pieces) };
  yield* inMessages(leftOut);
}
