import { IdentityServiceDefinition } from '@turnyard/proto/ledger/v1/identity';
import { bind, type Service } from '@turnyard/service';
import type { Ledger, Subject } from '../subject';
import { declare } from './declare';
import { createIdentify } from './identify';
import { bindKeys } from './keys';
import { bindTenants } from './tenants';
import type { TenantsFile } from './tenants-file';
import { exchange } from './tokens';

export function createIdentity(
  { db, settings }: Ledger,
  file: TenantsFile,
): Subject & Required<Pick<Service, 'identify'>> {
  const identify = createIdentify(db, file.issuers);
  const tokens = bind(IdentityServiceDefinition, {
    getCaller: (_request, call) => call,
    exchangeToken: (request, call) => exchange(db, call, request),
    authenticate: ({ token }) => identify(token),
  });
  const issuers = file.issuers.map(({ url }) => url);
  return {
    bindings: [tokens, bindTenants(db, issuers), bindKeys(db, file)],
    identify,
    start: () => declare(db, settings.adminKey, file),
  };
}
