import * as fc from 'fast-check';
import { hashOf } from './node';
import { inTreeOrder, Tree } from './tree';

const check = (property) => fc.assert(property, { seed: 1 });
const name = fc.string({ unit: fc.constantFrom('a', '-', '.', '0', '\x01', '\xff'), minLength: 1, maxLength: 2 });
const names = fc.array(name, { minLength: 1, maxLength: 3 });

const chunk = fc.record({
  hash: fc.uint8Array({ maxLength: 2 }).map(hashOf),
  pack: fc.constantFrom('one', 'two'),
  offset: fc.nat(),
  length: fc.nat(),
});
const stamp = fc.record({ inode: fc.maxSafeNat(), changedMs: fc.double({ noNaN: true }), size: fc.maxSafeNat() });
const node = fc.record({
  kind: fc.constantFrom('file', 'file', 'directory'),
  mode: fc.nat(0o7777),
  modifiedUs: fc.maxSafeInteger(),
  chunks: fc.array(chunk),
  target: fc.constant(''),
  stamp: fc.option(stamp, { nil: undefined }),
});

it('gives back what a map would, and finds each chunk that a file has had', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.option(node, { nil: undefined })));
  await check(
    fc.property(steps, stamp, (changes, newStamp) => {
      const [tree, map] = [new Tree(), new Map()];
      for (const [path, each] of changes) {
        tree.set(path, each && { ...each });
        if (each) map.set(path, each);
        else map.delete(path);
        for (const { hash } of each?.kind === 'file' ? each.chunks : []) expect(tree.findChunk(hash).hash).toBe(hash);
      }
      expect([...tree]).toEqual([...map]);
      tree.setStamp('a', newStamp);
      expect(tree.stampAt('a')).toEqual(map.has('a') ? newStamp : undefined);
    }),
  );
});

it('does not take one chunk for another whose hash starts alike', () => {
  const [held, other] = ['A', 'B'].map((letter) => Buffer.from(`same${letter.repeat(28)}`).toString('base64'));
  const tree = new Tree();
  tree.set('f', { kind: 'file', mode: 0, modifiedUs: 0, chunks: [{ hash: held, pack: 'p', offset: 0, length: 1 }] });
  expect([tree.findChunk(held)?.pack, tree.findChunk(other)]).toEqual(['p', undefined]);
});

it('orders each directory just before all that it holds', async () => {
  await check(
    fc.property(fc.array(names), (paths) => {
      const expected = paths.map((each) => each.join('\0')).sort();
      const ordered = inTreeOrder(paths.map((each) => each.join('/')));
      expect(ordered.map((path) => path.replaceAll('/', '\0'))).toEqual(expected);
    }),
  );
});
