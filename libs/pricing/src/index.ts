export { attribute, type Section } from './attribution';
export { assumedCost, costOf, worstCost, type Cost } from './cost';
export { eventsOf } from './events';
export { AMOUNT, decimal, usd, type Usd } from './money';
export { overridesSchema } from './overrides';
export { createPriceList, ratesOf, type PriceList, type Rates } from './price-list';
export { readUsage, type Reported } from './read-usage';
export { tierIn } from './tier';
export { costKinds, type CostKind } from './units';
