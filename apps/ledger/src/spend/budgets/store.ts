import { TurnyardError } from '@turnyard/errors';
import { AMOUNT, decimal, usd } from '@turnyard/pricing';
import { BudgetPeriod } from '@turnyard/proto/ledger/v1/budgets';
import { sql } from 'kysely';
import type { Database } from '../../database/tables';
import type { Account } from '../account';
import { factsOf } from '../reports/facts';
import { firstDayOf, type BudgetRow } from './rules';

export type Scope = Pick<BudgetRow, 'tenant' | 'session' | 'plan' | 'period'>;
type Limits = Pick<BudgetRow, 'limit_tokens' | 'limit_usd'>;

export interface Limit {
  tokens?: number;
  usd?: string | number;
}

/** The budgets in a plan file, or in the request that makes a session. */
export interface DeclaredBudgets {
  session?: Limit;
  plan?: Limit & { period: 'day' | 'month' };
  /** They are from an older version of the plan, which must not bring back the plan's budget of that time. */
  isOutdated?: boolean;
}

export function limitColumns({ tokens, usd: amount }: Limit): Limits {
  if (tokens === undefined && amount === undefined)
    throw new TurnyardError('INVALID_ARGUMENT', 'A budget needs a limit in tokens, in money or in both.');
  const text = typeof amount === 'number' ? amount.toFixed(12) : amount;
  if (text !== undefined && !AMOUNT.test(text))
    throw new TurnyardError('INVALID_ARGUMENT', `"${text.slice(0, 40)}" is not an amount of dollars, such as 12.50.`);
  return { limit_tokens: tokens ?? null, limit_usd: text === undefined ? null : decimal(usd(text)) };
}

/**
 * Waits for the turns that are being written and holds back new ones until the commit. A turn that had looked for
 * budgets and not yet committed would otherwise be in neither the new budget's first count nor a later one.
 */
const stopTurns = (tx: Database) => sql`lock table budgets in exclusive mode`.execute(tx);

/** Makes or replaces a budget, and counts what its period has used so far. */
export async function putBudget(tx: Database, scope: Scope, limits: Limits, set_by_admin: boolean): Promise<BudgetRow> {
  await stopTurns(tx);
  const first_day = firstDayOf(scope.period, new Date());
  const { rows } = await sql<Pick<BudgetRow, 'spent_tokens' | 'spent_usd' | 'reserved_tokens' | 'reserved_usd'>>`
    select coalesce(sum(total), 0)::bigint as spent_tokens,
      trim_scale(coalesce(sum(cost + unpriced_worst), 0)) as spent_usd,
      coalesce(sum(reserved_tokens), 0)::bigint as reserved_tokens, trim_scale(coalesce(sum(reserved), 0)) as reserved_usd
    from ${factsOf(scope.session ? 'session' : 'day', { ...scope, firstDay: first_day })}
  `.execute(tx);
  const values = { ...limits, set_by_admin, first_day, ...rows[0] };
  return tx
    .insertInto('budgets')
    .values({ ...scope, ...values })
    .onConflict((conflict) => conflict.columns(['tenant', 'session', 'plan', 'period']).doUpdateSet(values))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Brings the plan's budget into line with its file, and leaves alone what an admin has set. */
async function declareForPlan(tx: Database, { tenant, plan }: Account, declared: DeclaredBudgets['plan']) {
  const period = declared?.period === 'day' ? BudgetPeriod.DAY : BudgetPeriod.MONTH;
  const limits = declared && limitColumns(declared);
  async function changes() {
    const stored = await tx
      .selectFrom('budgets')
      .selectAll()
      .where((where) => where.and({ tenant, session: '', plan }))
      .execute();
    const same = limits && stored.find((each) => each.period === period);
    const isCurrent =
      same && (same.set_by_admin || (same.limit_tokens === limits.limit_tokens && same.limit_usd === limits.limit_usd));
    return { stale: stored.filter((each) => each !== same && !each.set_by_admin), put: isCurrent ? undefined : limits };
  }
  const seen = await changes();
  if (seen.stale.length === 0 && !seen.put) return;
  await stopTurns(tx);
  const { stale, put } = await changes();
  for (const { id } of stale) await tx.deleteFrom('budgets').where('id', '=', id).execute();
  if (put) await putBudget(tx, { tenant, session: '', plan, period }, put, false);
}

/** Stores the budgets that come with a new session. */
export async function declareBudgets(tx: Database, account: Account, declared: DeclaredBudgets): Promise<void> {
  if (account.plan && !declared.isOutdated) await declareForPlan(tx, account, declared.plan);
  if (!declared.session) return;
  const scope = { tenant: account.tenant, session: account.session, plan: '', period: BudgetPeriod.UNSPECIFIED };
  await tx
    .insertInto('budgets')
    .values({ ...scope, ...limitColumns(declared.session), set_by_admin: false, first_day: '' })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The budgets that a turn of this account is held to. */
export const budgetsOver = (db: Database, { tenant, session, plan }: Pick<Account, 'tenant' | 'session' | 'plan'>) =>
  db
    .selectFrom('budgets')
    .selectAll()
    .where('tenant', '=', tenant)
    .where('session', 'in', [session, ''])
    .where('plan', 'in', [plan, '']);
