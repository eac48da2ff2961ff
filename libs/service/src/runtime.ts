import {
  createConnection,
  type CallOptions,
  type Client,
  type Connection,
  type Definition,
  type Exchange,
} from '@turnyard/rpc';
import { LRUCache } from 'lru-cache';
import { pino, type Logger } from 'pino';
import type { Registry } from 'prom-client';
import { createServiceTokens, type Delegation } from './service-tokens';
import type { Tls } from './tls';

/** The second argument of a call to another service. A handler's `Call` is one. */
export type OnBehalf = Delegation & CallOptions;
/** A client of another service. */
export type Peer<D extends Definition> = Client<D, [onBehalf: OnBehalf]>;

/** For work that belongs to no tenant. */
export const housekeeping: OnBehalf = { tenant: '' };

/** The same caller, for work that must end even if the caller has given up. */
export const detached = ({ signal, timeoutMs, ...rest }: OnBehalf): OnBehalf => rest;

export interface RuntimeOptions {
  /** The service's name in logs and tokens. */
  name: string;
  /** Shared by the services of one install. */
  secret: string;
  /** Empty in the ledger itself. */
  ledgerAddress: string;
  logLevel: string;
  /** Services in one process share a registry. */
  metrics: Registry;
  /** For every listener and every connection to a peer. Default: none, which is for loopback. */
  tls?: Tls;
  /** The links of the services that share this process, by address. `listen` adds its own. */
  neighbours?: Map<string, Exchange>;
}

/** What every service is handed: its log, its metrics and its way to the others. */
export interface Runtime extends RuntimeOptions {
  log: Logger;
  tokens: ReturnType<typeof createServiceTokens>;
  /** A client of the service at `address`. Connections and clients are kept, so this is cheap to call again. */
  peer<D extends Definition>(definition: D, address: string): Peer<D>;
  /** A client of one of the ledger's services. */
  ledger<D extends Definition>(definition: D): Peer<D>;
  close(): void;
}

export function createRuntime(options: RuntimeOptions): Runtime {
  const tokens = createServiceTokens(options.secret, options.name);
  const peers = new LRUCache<string, { connection: Connection<OnBehalf>; clients: Map<Definition, unknown> }>({
    // Nodes come and go, and each has a workspace-host.
    max: 5000,
    dispose: ({ connection }) => connection.close(),
    memoMethod: (address) => ({
      connection: createConnection<OnBehalf>({
        address,
        ...options.tls?.peer,
        local: options.neighbours?.get(address),
        token: tokens.mint,
      }),
      clients: new Map(),
    }),
  });

  function peer<D extends Definition>(definition: D, address: string): Peer<D> {
    const { connection, clients } = peers.memo(address);
    if (!clients.has(definition)) clients.set(definition, connection.client(definition));
    return clients.get(definition) as Peer<D>;
  }

  // Standard output is for a program's own answers.
  const log = pino(
    {
      level: options.logLevel,
      base: { service: options.name },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // Lines that were still waiting at the exit would be tried for ever, if their reader had gone.
    pino.destination({ fd: 2, sync: true }),
  );
  return {
    ...options,
    log,
    tokens,
    peer,
    ledger: (definition) => peer(definition, options.ledgerAddress),
    close: () => peers.clear(),
  };
}
