import { TurnyardError } from '@turnyard/errors';
import { createMemo } from '@turnyard/service';
import { decodeJwt, type JWTPayload } from 'jose';
import { tokenExpired } from './oidc';

/** A token made for the API server, or for any other service, is of no use here. */
const AUDIENCE = 'turnyard';
/** How long a deleted pod's or account's token may still be taken. The API server itself remembers one as long. */
const REMEMBER_MS = 10_000;

async function connect() {
  const { AuthenticationV1Api, KubeConfig } = await import('./kubernetes-client');
  const configuration = new KubeConfig();
  // The library's last resort is whatever listens on localhost:8080, which must not be sent a token.
  if (process.env['KUBECONFIG']) configuration.loadFromDefault();
  else if (process.env['KUBERNETES_SERVICE_HOST']) configuration.loadFromCluster();
  else throw new Error('the ledger is in no cluster, and has no KUBECONFIG');
  return configuration.makeApiClient(AuthenticationV1Api);
}

/** Gives the function that has the cluster's API server check a service account's token, and gives its claims. */
export function createKubernetesVerifier(): (token: string) => Promise<JWTPayload> {
  let api: ReturnType<typeof connect> | undefined;

  async function review(token: string): Promise<JWTPayload> {
    const { status } = await (api ??= connect())
      .then((client) => client.createTokenReview({ body: { spec: { token, audiences: [AUDIENCE] } } }))
      .catch((error: Error & { code?: number; cause?: NodeJS.ErrnoException }) => {
        // The library's message quotes the API server's answer, which may quote the token.
        const reason = error.code ?? error.cause?.code ?? error.message;
        throw new TurnyardError('UNAVAILABLE', `Kubernetes cannot be asked to review the token (${reason}).`, {
          hint: "The ledger's service account needs the right to create tokenreviews, and a way to the API server.",
        });
      });
    if (status?.authenticated && status.audiences?.includes(AUDIENCE))
      return { sub: status.user?.username, exp: decodeJwt(token).exp };
    if ((decodeJwt(token).exp ?? Infinity) * 1000 < Date.now()) throw tokenExpired();
    throw new TurnyardError('UNAUTHENTICATED', 'Kubernetes does not accept the service-account token.', {
      hint: `Use a projected token with the audience "${AUDIENCE}", of an account that still exists.`,
    });
  }

  const reviewed = createMemo<JWTPayload>(10_000, REMEMBER_MS);
  return (token) => reviewed.get(token, () => review(token));
}
