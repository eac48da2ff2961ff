import { TurnyardError } from '@turnyard/errors';
import { KeyServiceDefinition, type Key } from '@turnyard/proto/ledger/v1/keys';
import { Role } from '@turnyard/proto/rpc/v1/access';
import { bind, hashOfToken, outlastTrust, type Binding } from '@turnyard/service';
import type { Selectable } from 'kysely';
import { z } from 'zod';
import type { Database } from '../database/tables';
import { page } from '../paging';
import { checked, grantableRole, keyName } from './names';
import type { IdentityTables } from './tables';
import type { TenantsFile } from './tenants-file';
import { newToken, subjectOf } from './tokens';

const keyRequest = z.object({ name: keyName, role: grantableRole, lifetimeSeconds: z.number() });

const keyOf = (row: Selectable<IdentityTables['tokens']>): Key => ({
  name: row.name ?? '',
  role: row.role,
  subject: subjectOf(row),
  declared: row.declared,
  createTime: row.created_at,
  expireTime: row.expires_at ?? undefined,
  revokeTime: row.revoked_at ?? undefined,
});

/** Ends the key in use that has the name, with its tokens. Needs a transaction. */
export async function revoke(tx: Database, which: { tenant: string; name: string; declared?: boolean }) {
  // The row stays, so that the tenants file cannot bring the key back.
  const row = await tx
    .updateTable('tokens')
    .set({ revoked_at: new Date() })
    .where((where) => where.and(which))
    .where('revoked_at', 'is', null)
    .where('role', '!=', Role.OPERATOR)
    .returningAll()
    .executeTakeFirst();
  if (row) await tx.deleteFrom('tokens').where('parent', '=', row.id).execute();
  return row;
}

export const bindKeys = (db: Database, { tenants }: TenantsFile): Binding =>
  bind(KeyServiceDefinition, {
    async createKey(request, { tenant }) {
      const { name, role, lifetimeSeconds } = checked(keyRequest, request);
      if (Object.hasOwn(tenants, tenant) && tenants[tenant]?.keys.some((key) => key.name === name)) {
        throw new TurnyardError('KEY_EXISTS', `The operator's tenants file declares a key named "${name}".`, {
          hint: 'Choose another name, or ask the operator to give that key a new text.',
        });
      }
      const token = newToken();
      const expires_at = lifetimeSeconds ? new Date(Date.now() + lifetimeSeconds * 1000) : null;
      const row = await db
        .insertInto('tokens')
        .values({ hash: hashOfToken(token), tenant, role, name, expires_at })
        .onConflict((conflict) => conflict.doNothing())
        .returningAll()
        .executeTakeFirst();
      if (!row) throw new TurnyardError('KEY_EXISTS', `There is already a key named "${name}".`);
      return { key: keyOf(row), token };
    },

    async listKeys(request, { tenant }) {
      const { rows, nextPageToken } = await page(
        request,
        (after, limit) =>
          db
            .selectFrom('tokens')
            .selectAll()
            .where('tenant', '=', tenant)
            .where('name', 'is not', null)
            .where('role', '!=', Role.OPERATOR)
            .where('id', '>', Number(after?.match(/^\d{1,15}$/) ?? 0))
            .orderBy('id')
            .limit(limit)
            .execute(),
        ({ id }) => id,
      );
      return { keys: rows.map(keyOf), nextPageToken };
    },

    async revokeKey({ name }, { tenant }) {
      const row = await db.transaction().execute((tx) => revoke(tx, { tenant, name }));
      if (!row) throw new TurnyardError('KEY_NOT_FOUND', `No key in use is named "${name.slice(0, 100)}".`);
      await outlastTrust();
      return { key: keyOf(row) };
    },
  });
