import * as fc from 'fast-check';
import { attribute } from './attribution';
import { costOf } from './cost';
import { decimal, sum } from './money';
import { createPriceList } from './price-list';
import { readUsage } from './read-usage';

const priceList = createPriceList([
  { model: 'm', input_mtok: 3, cache_read_mtok: 0.3, cache_write_mtok: 3.75, output_mtok: 15 },
]);
const sectionsOf = (sizes) => Object.entries(sizes).map(([name, tokens]) => ({ name, tokens }));

function turn(now, before, [input_tokens, cache_read_input_tokens, cache_creation_input_tokens]) {
  const usage = { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens: 9 };
  const reported = readUsage([{ usage }]);
  const cost = costOf(priceList, reported, { provider: '', models: ['m'], time: new Date() });
  return { cost, ...attribute(sectionsOf(now), sectionsOf(before), reported.tokens, cost) };
}

const costs = ({ sections }) => sections.map(({ cost }) => decimal(cost));

it('charges what was carried as reads, and what is new as writes', () => {
  const result = turn({ system: 1000, 'tool:read': 3000 }, { system: 1000, 'tool:read': 1000 }, [0, 2000, 2000]);
  expect(costs(result)).toEqual(['0.0003', '0.0078']);
  expect(result.cacheMiss).toBe(0n);
});

it('counts a miss as what was paid above the rate of a read', () => {
  const { cacheMiss } = turn({ system: 1000, history: 3000 }, { system: 1000, history: 1000 }, [0, 0, 4000]);
  expect(decimal(cacheMiss)).toBe('0.0069');
});

it("gives a first turn's reads to the front of the prompt, and calls nothing a miss", () => {
  const result = turn({ system: 500, task: 500 }, {}, [1000, 1000, 0]);
  expect(costs(result)).toEqual(['0.0003', '0.003']);
  expect(result.cacheMiss).toBe(0n);
});

it('divides all of the input and its cost, whatever the estimates were', async () => {
  const sizes = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), fc.integer({ min: 1, max: 1e6 }), { minKeys: 1 });
  const counts = fc.tuple(fc.nat(1e6), fc.nat(1e6), fc.nat(1e6));
  await fc.assert(
    fc.property(sizes, sizes, counts, (now, before, usage) => {
      const { sections, cost, cacheMiss } = turn(now, before, usage);
      const inputCost = cost.total - cost.byKind.output;
      expect(sum(sections.map(({ tokens }) => BigInt(tokens)))).toBe(sum(usage.map(BigInt)));
      expect(sum(sections.map((each) => each.cost))).toBe(inputCost);
      expect(sections.every((each) => each.cost >= 0n) && cacheMiss <= inputCost).toBe(true);
    }),
    { seed: 1 },
  );
});

it('leaves the opening its reads when a rewrite breaks the cache after it', () => {
  const sections = [
    { name: 'system', tokens: 1000 },
    { name: 'tool:read', tokens: 9000 },
  ];
  const reported = readUsage([{ usage: { input_tokens: 9000, cache_read_input_tokens: 1000, output_tokens: 0 } }]);
  const cost = costOf(createPriceList(), reported, { provider: '', models: ['claude-sonnet-4-5'], time: new Date() });
  const shares = attribute(sections, sections, reported.tokens, cost).sections;
  expect(shares.map((each) => decimal(each.cost))).toEqual(['0.0003', '0.027']);
});
