import type { ExchangeTokenRequest } from '@turnyard/proto/ledger/v1/identity';
import { dial, type SdkConnection } from './connection';
import { discover, type ConnectOptions } from './discover';
import { identityApi } from './identity';
import { agentToken } from './identity/agent-token';
import { gatesApi } from './gates';
import { workspacesApi } from './workspaces';
import { toolsApi } from './tools';
import { sandboxesApi } from './sandboxes';
import { sessionsApi } from './sessions';
import { knowledgeApi } from './knowledge';
import { spendApi } from './spend';

function apiOf(connection: SdkConnection) {
  return {
    ...identityApi(connection),
    ...workspacesApi(connection),
    ...toolsApi(connection),
    ...gatesApi(connection),
    ...sandboxesApi(connection),
    ...sessionsApi(connection),
    ...knowledgeApi(connection),
    ...spendApi(connection),
    close: connection.close,
    [Symbol.dispose]: connection.close,
  };
}

export type Turnyard = ReturnType<typeof apiOf> & {
  /** A second client, with an agent's token that reaches only this workspace or session. Close it too. */
  asAgent(reach: Partial<ExchangeTokenRequest>): Promise<Turnyard>;
};

/** A client of every public RPC. It connects at the first call, and every failure is a TurnyardError. */
export function connect(options: ConnectOptions = {}): Turnyard {
  const server = discover(options);
  const over = (connection: SdkConnection): Turnyard => {
    const api = apiOf(connection);
    return { ...api, asAgent: async (reach) => over(dial(server, await agentToken(api.identity, reach))) };
  };
  return over(dial(server));
}
