import { TurnyardError } from '@turnyard/errors';
import { BudgetPeriod, BudgetServiceDefinition, type Budget } from '@turnyard/proto/ledger/v1/budgets';
import { bind, type Binding } from '@turnyard/service';
import { sql } from 'kysely';
import type { Database } from '../../database/tables';
import { page } from '../../paging';
import { sessionNotFound } from '../../sessions/rows';
import { cannotBudget, checkNames } from '../account';
import { unreportedOf } from '../messages';
import type { Meter } from '../meter';
import { keysIn } from '../page-keys';
import { checkTurn, findAccount } from '../record-usage';
import { conditionOf, reachOf } from '../reports/facts';
import { advance, type BudgetRow } from './rules';
import { budgetsOver, limitColumns, putBudget, type Scope } from './store';

function scopeOf(tenant: string, { session, plan, period }: Omit<Scope, 'tenant'>): Scope {
  const invalid = (message: string) => new TurnyardError('INVALID_ARGUMENT', message);
  checkNames({}, session, plan);
  if (session && plan) throw invalid('A budget is for a session or for a plan, not both.');
  if (session && period !== BudgetPeriod.UNSPECIFIED) throw invalid("A session's budget has no period.");
  if (!session && period !== BudgetPeriod.DAY && period !== BudgetPeriod.MONTH)
    throw invalid('The budget of a plan or a tenant needs a period: a day or a month.');
  return { tenant, session, plan, period };
}

/** The next start would undo a change to a budget of the tenants file. */
async function refuseDeclared(db: Database, { tenant, session, plan, period }: Scope): Promise<void> {
  if (session) return;
  const row = await db.selectFrom('tenants').select('declared_budgets').where('tenant', '=', tenant).executeTakeFirst();
  const per = period === BudgetPeriod.DAY ? 'day' : 'month';
  if (row?.declared_budgets?.some((each) => each.plan === plan && each.period === per)) {
    throw new TurnyardError('PERMISSION_DENIED', "The operator's tenants file declares this budget.", {
      hint: 'Change it in that file, or in the values of the chart.',
    });
  }
}

function budgetOf(row: BudgetRow): Budget {
  advance(row, new Date());
  return {
    session: row.session,
    plan: row.plan,
    period: row.period,
    limitTokens: row.limit_tokens ?? undefined,
    limitUsd: row.limit_usd ?? undefined,
    spentTokens: row.spent_tokens,
    spentUsd: row.spent_usd,
    reservedTokens: row.reserved_tokens,
    reservedUsd: row.reserved_usd,
  };
}

export const bindBudgets = (db: Database, meter: Meter): Binding =>
  bind(BudgetServiceDefinition, {
    async setBudget(request, call) {
      const scope = scopeOf(call.tenant, request);
      await refuseDeclared(db, scope);
      const limits = limitColumns({ tokens: request.limitTokens, usd: request.limitUsd });
      const account = await findAccount(db, call, scope.session);
      if (scope.session && !account) throw sessionNotFound(scope.session);
      if (account && limits.limit_usd !== null && !meter.ratesOf(account.provider, account.model))
        throw cannotBudget(account.model);
      return { budget: budgetOf(await db.transaction().execute((tx) => putBudget(tx, scope, limits, true))) };
    },

    async deleteBudget(request, call) {
      const scope = scopeOf(call.tenant, request);
      await refuseDeclared(db, scope);
      const { numDeletedRows } = await db
        .deleteFrom('budgets')
        .where((where) => where.and(scope))
        .executeTakeFirstOrThrow();
      if (numDeletedRows === 0n) throw new TurnyardError('BUDGET_NOT_FOUND', 'There is no such budget.');
      return {};
    },

    async listBudgets(request, call) {
      const { tenant } = call;
      const session = request.session || call.session;
      if (call.workspace && !session)
        throw new TurnyardError('PERMISSION_DENIED', 'A narrowed token must name a session.');
      const account = await findAccount(db, call, session);
      if (session && !account) throw sessionNotFound(session);
      const budgets =
        account || request.plan
          ? budgetsOver(db, account ?? { tenant, session, plan: request.plan })
          : db
              .selectFrom('budgets')
              .selectAll()
              .where((where) => where.and({ tenant, session }));
      const { rows, nextPageToken } = await page(
        request,
        (after, limit) =>
          budgets
            .where('id', '>', after ? Number(keysIn(after, ['id'])) : 0)
            .orderBy('id')
            .limit(limit)
            .execute(),
        ({ id }) => JSON.stringify([`${id}`]),
      );
      return { budgets: rows.map(budgetOf), nextPageToken };
    },

    async listReservations(request, call) {
      const { rows, nextPageToken } = await page(
        request,
        (after, limit) =>
          db
            .selectFrom('reservations')
            .selectAll()
            .where(conditionOf({ ...reachOf(call, request.session), plan: request.plan }))
            .where(sql<boolean>`(session, turn) > (${sql.join(after ? keysIn(after, ['text', 'turn']) : ['', 0])})`)
            .orderBy('session')
            .orderBy('turn')
            .limit(limit)
            .execute(),
        ({ session, turn }) => JSON.stringify([session, `${turn}`]),
      );
      return { usages: rows.map(unreportedOf), nextPageToken };
    },

    async resolveReservation({ session, turn, charge }, call) {
      checkTurn(turn);
      const account = await findAccount(db, call, session);
      if (!account) throw sessionNotFound(session);
      const ended = { ...account, turn, failed: true, assumeWorst: charge };
      const [recorded] = await db.transaction().execute((tx) => meter.recordTurns(tx, [ended]));
      if (!recorded?.isNew) throw new TurnyardError('RESERVATION_NOT_FOUND', `Turn ${turn} holds no reservation.`);
      recorded.committed();
      return { usage: recorded.usage };
    },
  });
