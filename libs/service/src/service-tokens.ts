import { TurnyardError } from '@turnyard/errors';
import { Role } from '@turnyard/proto/rpc/v1/access';
import { jwtVerify, SignJWT } from 'jose';
import { createMemo } from './memo';
import type { Principal } from './principal';

const PREFIX = 'tys_';
const LIFE_SECONDS = 600;
/** Well within a token's life, so that clocks may differ. */
const REUSE_MS = 120_000;

/** Whom a service acts for. */
export type Delegation = Pick<Principal, 'tenant'> & Partial<Pick<Principal, 'subject' | 'workspace' | 'session'>>;

export const isServiceToken = (token: string): boolean => token.startsWith(PREFIX);

/** Short-lived tokens between services, signed with the install's secret. Each carries its client's tenant and reach. */
export function createServiceTokens(secret: string, service: string) {
  const key = Buffer.from(secret);
  const minted = createMemo<string>(10_000, REUSE_MS);
  return {
    mint({ tenant, subject = service, workspace = '', session = '' }: Delegation): Promise<string> {
      return minted.get(JSON.stringify([tenant, subject, workspace, session]), async () => {
        const jwt = new SignJWT({ tenant, subject, workspace, session })
          .setProtectedHeader({ alg: 'HS256' })
          .setIssuer(service)
          .setExpirationTime(`${LIFE_SECONDS}s`);
        return PREFIX + (await jwt.sign(key));
      });
    },
    async verify(token: string): Promise<Principal> {
      try {
        const { payload } = await jwtVerify<Required<Delegation>>(token.slice(PREFIX.length), key, {
          algorithms: ['HS256'],
        });
        const { tenant, subject, workspace, session } = payload;
        return { tenant, subject, workspace, session, role: Role.SERVICE };
      } catch (cause) {
        const hint = 'Give every service the same TURNYARD_SECRET, and check the clocks of their nodes.';
        throw new TurnyardError('UNAUTHENTICATED', 'The service token is not valid.', { hint, cause });
      }
    },
  };
}
