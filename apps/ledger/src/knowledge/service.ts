import { TurnyardError } from '@turnyard/errors';
import { checkLimit } from '@turnyard/limits';
import { KnowledgeServiceDefinition, MemoryKind } from '@turnyard/proto/ledger/v1/knowledge';
import { SessionState } from '@turnyard/proto/ledger/v1/sessions';
import { Role } from '@turnyard/proto/rpc/v1/access';
import { bind, type Call } from '@turnyard/service';
import { sql } from 'kysely';
import { page } from '../paging';
import { getPlan, planNotFound, plansInReach } from '../sessions/plans';
import { getSession, sessionEnded, type SessionRow } from '../sessions/rows';
import type { Ledger, Subject } from '../subject';
import { getHandoff, putHandoff } from './handoffs';
import { memoryOf } from './memories';
import { closeBug, remember, type Author } from './remember';
import { search } from './search';

const DEFAULT_RECALL = 10;
const PLANS_NAMED = 10;

type Named = { plan: string; session: string };

/** A stopped agent's token writes nothing more. A person can still mend an ended session's handoff. */
function checkMayWrite(call: Call, row?: SessionRow): void {
  if (row && call.session && row.state !== SessionState.OPEN) throw sessionEnded(row);
}

export function createKnowledge({ db }: Ledger): Subject {
  async function onlyPlan(call: Call): Promise<number> {
    const plans = await plansInReach(db, call).orderBy('name').limit(PLANS_NAMED).execute();
    if (plans.length > 1)
      throw new TurnyardError(
        'INVALID_ARGUMENT',
        `Name a plan. There are several: ${plans.map(({ name }) => name).join(', ')}.`,
      );
    if (!plans[0])
      throw new TurnyardError('PLAN_NOT_FOUND', 'There is no plan yet.', {
        hint: 'Store one with PutPlan, or write a first note with its file: turnyard note TEXT --plan FILE.',
      });
    return plans[0].key;
  }

  async function find({ plan, session }: Named, call: Call): Promise<{ planKey: number; row?: SessionRow }> {
    if (!session && !call.session)
      return { planKey: plan ? (await getPlan(db, call, plan)).key : await onlyPlan(call) };
    const row = await getSession(db, call, session || call.session);
    if (plan && plan !== row.plan) throw planNotFound(plan);
    if (row.plan_key === null)
      throw new TurnyardError('PLAN_NOT_FOUND', `Session ${row.session} has no plan to keep notes in.`);
    return { planKey: row.plan_key, row };
  }

  async function authorOf(request: Named, call: Call): Promise<Author> {
    const { planKey, row } = await find(request, call);
    checkMayWrite(call, row);
    const session = row?.session ?? '';
    return { planKey, session, seenBy: call.role === Role.SERVICE ? session : '' };
  }

  const memoriesOf = (planKey: number) => db.selectFrom('memories').selectAll().where('plan_key', '=', planKey);

  const binding = bind(KnowledgeServiceDefinition, {
    createNote: async (request, call) => remember(db, await authorOf(request, call), MemoryKind.NOTE, request),
    createBug: async (request, call) => remember(db, await authorOf(request, call), MemoryKind.BUG, request),
    closeBug: async (request, call) => closeBug(db, await authorOf(request, call), request),
    async listMemories(request, call) {
      const { planKey } = await find(request, call);
      const { rows, nextPageToken } = await page(
        request,
        (after, limit) =>
          memoriesOf(planKey)
            .$if(request.kind !== MemoryKind.UNSPECIFIED, (query) => query.where('kind', '=', request.kind))
            .$if(!request.showPast, (query) => query.where(sql<boolean>`is_current`))
            .$if(after !== undefined, (query) => query.where('number', '<', Number(after) | 0))
            .orderBy('number', 'desc')
            .limit(limit)
            .execute(),
        ({ number }) => number,
      );
      return { memories: rows.map(memoryOf), nextPageToken };
    },
    async recall({ query, limit, ...named }, call) {
      if (!query.trim()) throw new TurnyardError('INVALID_ARGUMENT', 'The query is empty.');
      checkLimit('memoryBytes', Buffer.byteLength(query));
      checkLimit('recallResults', limit);
      const { planKey } = await find(named, call);
      const number = /^\s*#(\d{1,9})\s*$/.exec(query)?.[1];
      const rows = await (number
        ? memoriesOf(planKey).where('number', '=', Number(number)).execute()
        : search(db, planKey, query, limit || DEFAULT_RECALL));
      return { memories: rows.map(memoryOf) };
    },
    async putHandoff({ session, text }, call) {
      const row = await getSession(db, call, session);
      checkMayWrite(call, row);
      return putHandoff(db, row, text);
    },
    getHandoff: async ({ session }, call) => getHandoff(db, await getSession(db, call, session)),
  });
  return { bindings: [binding] };
}
