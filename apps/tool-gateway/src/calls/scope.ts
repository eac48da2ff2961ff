import { TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import { PolicyServiceDefinition, type Rule } from '@turnyard/proto/ledger/v1/policy';
import { SessionServiceDefinition } from '@turnyard/proto/ledger/v1/sessions';
import { checkReach, type Call, type Runtime } from '@turnyard/service';
import { coreTools, outwardTools } from '@turnyard/tools';
import { LRUCache } from 'lru-cache';

/** Who makes some calls, where, and with which tools. */
export interface Scope {
  call: Call;
  via: 'grpc' | 'mcp' | 'reading' | 'approval';
  workspace: string;
  session: string;
  toolNames: string[];
  planRules: Rule[];
}

export type ScopeOf = (request: { workspace?: string; session?: string }, call: Call) => Promise<Scope>;

const outsideSessions = { toolNames: [...coreTools, ...outwardTools].map(({ name }) => name), planRules: [] };

/** Refuses a name that cannot be recorded. */
export function checkName(what: string, name: string): void {
  checkLimit('callIdBytes', Buffer.byteLength(name));
  if (/\p{Cc}/u.test(name)) throw new TurnyardError('INVALID_ARGUMENT', `The ${what} holds a control character.`);
}

export function createScopes(runtime: Runtime): ScopeOf {
  const ledger = runtime.ledger(SessionServiceDefinition);
  // A session's workspace, tools and plan never change.
  const sessions = new LRUCache<string, Pick<Scope, 'workspace' | 'toolNames' | 'planRules'>>({
    max: 50_000,
    ttl: 600_000,
    ttlResolution: 0,
    ttlAutopurge: true,
  });

  async function sessionOf(session: string, call: Call) {
    // What the ledger shows depends on the token's reach.
    const key = [call.tenant, call.workspace, session].join('\n');
    let known = sessions.get(key);
    if (!known) {
      const { workspace, tools, planVersion } = await ledger.getSession({ session }, call);
      const policy = planVersion
        ? await runtime.ledger(PolicyServiceDefinition).getPolicy({ session }, call)
        : undefined;
      sessions.set(key, (known = { workspace, toolNames: tools, planRules: policy?.planRules ?? [] }));
    }
    return known;
  }

  return async (request, call) => {
    const session = request.session || call.session;
    const named = request.workspace || call.workspace;
    checkName('session', session);
    checkName('workspace', named);
    const { workspace, ...allowed } = session
      ? await sessionOf(session, call)
      : { workspace: named, ...outsideSessions };
    checkReach(call, { workspace, session });
    if (request.workspace && request.workspace !== workspace) {
      throw new TurnyardError('INVALID_ARGUMENT', `The session does not work in the workspace "${named}".`, {
        hint: 'Name only the session.',
      });
    }
    return { call, via: 'grpc', workspace, session, ...allowed };
  };
}
