import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import { IdentityServiceDefinition } from '@turnyard/proto/ledger/v1/identity';
import { createMemo } from './memo';
import type { Principal } from './principal';
import { housekeeping, type Runtime } from './runtime';
import type { Service } from './service';
import { isServiceToken } from './service-tokens';

/** How long a service remembers who holds a token, from the moment that it asked. */
export const TRUST_MS = 1000;

/** Waits until every service has forgotten what it knew of tokens, so that a change made before this holds everywhere. */
export const outlastTrust = (): Promise<void> => sleep(TRUST_MS + 20);

export const bearerOf = (header: string | undefined): string => /^Bearer +(\S+)$/i.exec(header ?? '')?.[1] ?? '';

/** Gives the function that turns any token into its principal. */
export function createAuthenticator(
  runtime: Runtime,
  identify: Service['identify'],
): (token: string) => Promise<Principal> {
  const identifyClient =
    identify ?? ((token) => runtime.ledger(IdentityServiceDefinition).authenticate({ token }, housekeeping));
  const known = createMemo<Principal>(20_000, TRUST_MS);
  return (token) => {
    if (!token) return Promise.reject(new TurnyardError('UNAUTHENTICATED', 'The call has no token.'));
    if (token.length > limits.tokenBytes)
      return Promise.reject(new TurnyardError('UNAUTHENTICATED', `The token is over ${limits.tokenBytes} bytes.`));
    return known.get(token, () => (isServiceToken(token) ? runtime.tokens.verify(token) : identifyClient(token)));
  };
}

/** Tokens are stored and compared as this. */
export const hashOfToken = (token: string): Buffer => hash('sha256', token, 'buffer');
