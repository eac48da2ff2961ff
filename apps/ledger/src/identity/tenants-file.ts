import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { TurnyardError } from '@turnyard/errors';
import { AMOUNT } from '@turnyard/pricing';
import { hashOfToken } from '@turnyard/service';
import { parse } from 'yaml';
import { z } from 'zod';
import { grantsShape, listOf } from './grants';
import { faultsOf, grantableRole, keyName, tenantName } from './names';
import { issuerSchema, type Issuer } from './oidc';

export const keyText = z.string().regex(/^[\x21-\x7e]{32,}$/, 'needs 32 or more visible ASCII characters');

const role = z
  .string()
  .transform((name) => `ROLE_${name.toUpperCase()}`)
  .pipe(grantableRole);

const budget = z
  .strictObject({
    period: z.enum(['day', 'month']).default('month'),
    plan: z.string().default(''),
    usd: z.union([z.number().min(0), z.string().regex(AMOUNT, 'is not an amount of dollars')]).optional(),
    tokens: z.int().min(0).optional(),
  })
  .refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, 'needs usd, tokens or both');

const budgets = listOf(budget).superRefine((all, context) => {
  const message = 'has the period and plan of an earlier budget: give usd and tokens in one';
  for (const [index, { period, plan }] of all.entries()) {
    if (all.findIndex((each) => each.period === period && each.plan === plan) < index)
      context.addIssue({ code: 'custom', path: [index], message });
  }
});

const keySchema = (directory: string) =>
  z
    .strictObject({
      name: keyName,
      role,
      sha256: z.hash('sha256').optional(),
      file: z.string().optional(),
    })
    .transform(({ sha256, file, ...key }, context) => {
      try {
        if (!sha256 === !file) throw new Error('needs either sha256 or file');
        if (sha256) return { ...key, hash: Buffer.from(sha256, 'hex') };
        const { data, error } = keyText.safeParse(readFileSync(resolve(directory, file ?? ''), 'utf8').trim());
        if (error) throw new Error(`the key in ${file} ${faultsOf(error)}`);
        return { ...key, hash: hashOfToken(data) };
      } catch (error) {
        context.addIssue((error as Error).message);
        return z.NEVER;
      }
    });

const declarationSchema = (directory: string, issuers: Issuer[]) =>
  z.strictObject({
    ...grantsShape(
      role,
      issuers.map(({ url }) => url),
    ),
    keys: listOf(keySchema(directory)),
    budgets,
    policy: z.unknown().optional(),
  });

export type Declaration = z.output<ReturnType<typeof declarationSchema>>;

export interface TenantsFile {
  issuers: Issuer[];
  tenants: Record<string, Declaration>;
}

export const invalidFile = (fault: string, cause?: unknown): TurnyardError =>
  new TurnyardError('INVALID_SETTING', `The tenants file cannot be used. ${fault}`, {
    hint: 'Correct the file that --tenants-file names (docs/identity.md). Nothing of it has been applied.',
    cause,
  });

/** YAML reads a name with nothing after it as null. */
const orEmpty = <Schema extends z.ZodType>(schema: Schema) => z.preprocess((value) => value ?? {}, schema);

export function readTenantsFile(path: string | undefined): TenantsFile {
  if (!path) return { issuers: [], tenants: {} };
  try {
    const document: unknown = parse(readFileSync(path, 'utf8'), { merge: true }) ?? {};
    const head = z.strictObject({ issuers: listOf(issuerSchema), tenants: z.unknown().optional() });
    const { issuers } = head.parse(document);
    const tenants = orEmpty(z.record(tenantName, orEmpty(declarationSchema(dirname(path), issuers))));
    return head.extend({ tenants }).parse({ tenants: null, ...(document as object) });
  } catch (cause) {
    throw invalidFile(cause instanceof z.ZodError ? faultsOf(cause) : (cause as Error).message, cause);
  }
}
