import { TurnyardError } from '@turnyard/errors';
import { BudgetPeriod } from '@turnyard/proto/ledger/v1/budgets';
import { Role } from '@turnyard/proto/rpc/v1/access';
import { hashOfToken } from '@turnyard/service';
import { sql } from 'kysely';
import type { Database } from '../database/tables';
import { declarePolicy } from '../policy/store';
import { limitColumns, putBudget } from '../spend/budgets/store';
import { revoke } from './keys';
import { FIRST_TENANT } from './names';
import { addTenant, putGrants, putMembers } from './tenants';
import { invalidFile, type Declaration, type TenantsFile } from './tenants-file';

type Budgets = Declaration['budgets'];
type DeclaredKey = { tenant: string; name: string; role: Role; hash: Buffer };

const scopeOf = (tenant: string, { plan, period }: Budgets[number]) => ({
  tenant,
  session: '',
  plan,
  period: period === 'day' ? BudgetPeriod.DAY : BudgetPeriod.MONTH,
});

async function declareTenant(tx: Database, tenant: string, before: Budgets, wanted: Declaration): Promise<void> {
  const { budgets, policy } = wanted;
  await putGrants(tx, tenant, wanted);
  await declarePolicy(tx, tenant, policy);
  for (const old of before) {
    if (budgets.some(({ plan, period }) => plan === old.plan && period === old.period)) continue;
    await tx
      .deleteFrom('budgets')
      .where((where) => where.and(scopeOf(tenant, old)))
      .execute();
  }
  for (const budget of budgets) await putBudget(tx, scopeOf(tenant, budget), limitColumns(budget), true);
  await tx
    .updateTable('tenants')
    .set({ declared_budgets: JSON.stringify(budgets) })
    .where('tenant', '=', tenant)
    .execute();
}

/** A tenant that has left the file loses every way in and out that the file gave. Its data, limits and budgets stay. */
async function withdraw(tx: Database, tenant: string): Promise<void> {
  await putMembers(tx, tenant, []);
  await declarePolicy(tx, tenant, undefined);
  await tx.updateTable('tenants').set({ declared_budgets: null, remotes: [] }).where('tenant', '=', tenant).execute();
}

/** A key that has left the file or changed in it ends, with its tokens. One that was revoked stays revoked. */
async function declareKeys(tx: Database, keys: DeclaredKey[]): Promise<void> {
  const missing = new Set(keys);
  for (const row of await tx.selectFrom('tokens').selectAll().where('declared', '=', true).execute()) {
    const key = keys.find(({ hash }) => hash.equals(row.hash));
    const isSame = key?.tenant === row.tenant && key.name === row.name && key.role === row.role;
    if (!isSame && !row.revoked_at) await tx.deleteFrom('tokens').where('id', '=', row.id).execute();
    else if (key) missing.delete(key);
  }
  for (const key of missing) {
    // A name that a tenant has taken must not keep the ledger from starting.
    await revoke(tx, { tenant: key.tenant, name: key.name, declared: false });
    const added = await tx
      .insertInto('tokens')
      .values({ ...key, declared: true })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .executeTakeFirst();
    if (!added) throw invalidFile(`tenants.${key.tenant}.keys: "${key.name}" has the name or the text of another key.`);
  }
}

/** Brings the database into line with the operator's key and the tenants file, all at once or not at all. */
export function declare(db: Database, adminKey: string, { tenants }: TenantsFile): Promise<void> {
  return db.transaction().execute(async (tx) => {
    // Replicas start side by side.
    await sql`select pg_advisory_xact_lock(hashtext('turnyard tenants file'))`.execute(tx);
    for (const tenant of [FIRST_TENANT, ...Object.keys(tenants)]) await addTenant(tx, tenant);
    const rows = await tx.selectFrom('tenants').select(['tenant', 'declared_budgets']).execute();
    for (const { tenant, declared_budgets: before } of rows) {
      const wanted = Object.hasOwn(tenants, tenant) ? tenants[tenant] : undefined;
      try {
        if (wanted) await declareTenant(tx, tenant, before ?? [], wanted);
        else if (before) await withdraw(tx, tenant);
      } catch (error) {
        throw error instanceof TurnyardError ? invalidFile(`tenants.${tenant}: ${error.message}`) : error;
      }
    }
    await declareKeys(tx, [
      { tenant: FIRST_TENANT, name: 'operator', role: Role.OPERATOR, hash: hashOfToken(adminKey) },
      ...Object.entries(tenants).flatMap(([tenant, { keys }]) => keys.map((key) => ({ tenant, ...key }))),
    ]);
  });
}
