import type { Section } from '@turnyard/pricing';
import type { BudgetPeriod } from '@turnyard/proto/ledger/v1/budgets';
import type { Price, UsageState } from '@turnyard/proto/ledger/v1/usage';
import type { Generated } from 'kysely';
import type { Account } from './account';

type TurnColumns = Omit<Account, 'provider'> & {
  turn: number;
  time: Date;
  input: number;
  output: number;
  /** Null when no price is known. */
  cost: string | null;
};

/** The worst case of a turn whose usage has not arrived. */
export interface ReservationRow extends TurnColumns {
  sections: Section[];
}

/** Written once and never changed. */
export interface UsageRow extends TurnColumns {
  request_id: string;
  /** The id of a turn's reply, by which it is known if it comes again without its turn. */
  reply_id: string;
  state: UsageState;
  cache_read: number;
  cache_write: number;
  cache_write_hour: number;
  reasoning: number;
  total: number;
  /** What budgets count in place of an unknown cost: the worst case that was reserved. Otherwise 0. */
  unpriced_worst: string;
  cache_miss: string;
  section_names: string[];
  section_tokens: string[];
  /** Select it as text[]: the driver reads numeric[] as floats. */
  section_costs: string[];
  raw_usage: string;
  prices: Price[];
}

export interface BudgetTable {
  id: Generated<number>;
  tenant: string;
  session: string;
  plan: string;
  period: BudgetPeriod;
  limit_tokens: number | null;
  limit_usd: string | null;
  /** A plan file, which an agent's token can store, never changes such a budget. */
  set_by_admin: boolean;
  /** The start of the period that the counts are for. Empty for a session's. */
  first_day: string;
  spent_tokens: Generated<number>;
  spent_usd: Generated<string>;
  reserved_tokens: Generated<number>;
  reserved_usd: Generated<string>;
}

/** `spend_totals`, `unfolded_usage` and the views are used only by the SQL in reports/. */
export interface SpendTables {
  reservations: ReservationRow;
  usage: UsageRow;
  budgets: BudgetTable;
}
