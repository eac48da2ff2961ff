import { address } from './outward';

it.each(['r&d@example.org', 'bounce+a=b.org@example.org', "o'neil@example.xn--p1ai"])('%s is an address', (text) =>
  expect(address.parse(text)).toBe(text),
);
