import { isDeepStrictEqual } from 'node:util';
import { TurnyardError } from '@turnyard/errors';
import { eventsOf, readUsage } from '@turnyard/pricing';
import type { RecordUsageRequest } from '@turnyard/proto/ledger/v1/spend';
import type { Usage } from '@turnyard/proto/ledger/v1/usage';
import type { Principal } from '@turnyard/service';
import type { Databases } from '../database/open';
import type { Database } from '../database/tables';
import { groupCommit } from '../group-commit';
import { isInReach, sessionNotFound } from '../sessions/rows';
import { checkNames, keyOf, type Account } from './account';
import type { EndedTurn, Meter } from './meter';

const invalid = (message: string) => new TurnyardError('INVALID_ARGUMENT', message);

/** A turn's number must fit the column. */
export function checkTurn(turn: number): void {
  if (turn >= 2 ** 31) throw invalid(`There is no turn ${turn}.`);
}

/** The account of one of the ledger's sessions, and its last rendered turn. Undefined for a name that it does not know. */
export async function findAccount(
  db: Database,
  caller: Principal,
  session: string,
): Promise<(Account & { turn: number }) | undefined> {
  if (!session) return undefined;
  const found = await db
    .selectFrom('sessions')
    .select(['tenant', 'session', 'workspace', 'plan', 'provider', 'model', 'labels', 'turn'])
    .where((where) => where.and({ tenant: caller.tenant, session }))
    .executeTakeFirst();
  if (found && !isInReach(caller, found)) throw sessionNotFound(session);
  return found;
}

/** The turn that is recorded with this reply, or 0. It reads through the session, so that turns need no further index. */
async function turnWithReply(db: Database, { tenant, session }: Account, reply_id: string): Promise<number> {
  const found = await db
    .selectFrom('usage')
    .select('turn')
    .where((where) => where.and({ tenant, session, reply_id }))
    .where('turn', '>', 0)
    .orderBy('turn', 'desc')
    .limit(1)
    .executeTakeFirst();
  return found?.turn ?? 0;
}

async function turnOf(db: Database, request: RecordUsageRequest, caller: Principal): Promise<EndedTurn> {
  const { turn } = request;
  const session = request.session || caller.session;
  checkTurn(turn);
  const reported = readUsage(eventsOf(request.reply), request.model);
  if (!reported) throw new TurnyardError('USAGE_MISSING', 'The reply holds no usage.');
  if (turn && !session) throw invalid('A turn needs its session.');
  if (turn && request.requestId) throw invalid('Give a turn or a request_id, not both.');
  const requestId = turn ? '' : request.requestId || reported.replyId;
  if (!turn && !requestId)
    throw invalid(
      'The reply has no id, so a repeat could not be told from it. Give a request_id, or a session and turn.',
    );

  const known = await findAccount(db, caller, session);
  if (known && turn > known.turn) throw invalid(`Turn ${turn} of this session has not been rendered.`);
  if (known && request.plan && request.plan !== known.plan)
    throw invalid(`The session is not of the plan "${request.plan}".`);
  // Outside a turn, a session may well call another model.
  const asked = turn || !reported.model ? known : undefined;
  const model = request.model || asked?.model || reported.model;
  if (!model) throw invalid('The reply names no model. Give the model.');
  const labels = { ...known?.labels, ...request.labels };
  checkNames(labels, session, request.plan, model, request.provider, request.requestId);
  const repeated = known && !turn && !request.requestId ? await turnWithReply(db, known, requestId) : 0;
  return {
    tenant: caller.tenant,
    session,
    workspace: known?.workspace ?? caller.workspace,
    plan: known?.plan ?? request.plan,
    provider: request.provider || (asked?.provider ?? ''),
    model,
    labels,
    turn: repeated || turn,
    requestId: repeated ? '' : requestId,
    reported,
    serviceTier: request.batch ? 'batch' : undefined,
  };
}

/** Gives the function that records a reply which a client sends by itself, outside the flow of a session. */
export function createRecordUsage({ db, byKey }: Databases, meter: Meter) {
  // A turn's cache misses are measured against the turn before, so a session's turns take their turn.
  const record = groupCommit(byKey, meter.recordTurns, (each: EndedTurn) =>
    keyOf({ ...each, turn: 0 }, each.requestId),
  );
  return async (request: RecordUsageRequest, caller: Principal): Promise<Usage> => {
    const turn = await turnOf(db, request, caller);
    const { usage, committed } = await record(turn);
    committed();
    if (isDeepStrictEqual(usage.tokens, turn.reported?.tokens)) return usage;
    throw new TurnyardError(
      'USAGE_CONFLICT',
      `${turn.turn ? `Turn ${turn.turn}` : `The request "${turn.requestId}"`} is already recorded, with other counts.`,
    );
  };
}
