import { TurnyardError } from '@turnyard/errors';
import { SessionState, type Session } from '@turnyard/proto/ledger/v1/sessions';
import type { Principal } from '@turnyard/service';
import { sql, type Selectable } from 'kysely';
import { unindexed } from '../database/prepared';
import type { Database, Tables } from '../database/tables';

export type SessionRow = Selectable<Tables['sessions']>;
export type Reach = Pick<Principal, 'tenant' | 'workspace' | 'session'>;

/** A session that a caller asks for. */
export interface Asked {
  reach: Reach;
  session: string;
}

export const keyOfAsked = ({ reach, session }: Asked): string => `${reach.tenant}\0${session}`;

export const sessionNotFound = (session: string) =>
  new TurnyardError('SESSION_NOT_FOUND', `There is no session ${JSON.stringify(session.slice(0, 200))}.`);

export const sessionEnded = ({ session, state }: Pick<SessionRow, 'session' | 'state'>) =>
  new TurnyardError(
    'SESSION_ENDED',
    `Session ${session} ${state === SessionState.STOPPED ? 'was stopped' : 'has ended'}.`,
  );

/** Both must hold: a token for one workspace can be exchanged for any session's name. */
export const isInReach = (reach: Reach, row: Pick<SessionRow, 'session' | 'workspace'>): boolean =>
  (!reach.session || reach.session === row.session) && (!reach.workspace || reach.workspace === row.workspace);

/** A row as JSON, which the driver reads in a fraction of the time that it takes over so many columns. */
export type SessionJson = {
  [Column in keyof SessionRow]: SessionRow[Column] extends Buffer | Date | null ? string : SessionRow[Column];
};

const bytesIn = (escapedHex: string) => Buffer.from(escapedHex.slice(2), 'hex');

export const rowIn = (json: SessionJson): SessionRow => ({
  ...json,
  request_hash: bytesIn(json.request_hash),
  decisions: bytesIn(json.decisions),
  created_at: new Date(json.created_at),
  ended_at: json.ended_at ? new Date(json.ended_at) : null,
});

/** The row that `w.tenant` and `w.session` name, to join laterally. It needs the index that starts with `session`. */
export const askedSession = sql`(select * from sessions where session = w.session and ${unindexed(sql`tenant = w.tenant`)} limit 1)`;

/** Each one's row, in one statement. Locks are taken in one order, so that groups never deadlock. */
export async function findSessions(
  db: Database,
  asked: Asked[],
  lock?: 'lock',
): Promise<(SessionRow | TurnyardError)[]> {
  const found = sql`
    unnest(${asked.map(({ reach }) => reach.tenant)}::text[], ${asked.map(({ session }) => session)}::text[]) w (tenant, session),
    lateral ${askedSession} s`;
  const locked = sql`sessions s where key = any(array(select key from ${found})) order by key for no key update`;
  const { rows } = await sql<{
    json: SessionJson;
  }>`select row_to_json(s) as json from ${lock ? locked : found}`.execute(db);
  const byKey = new Map(rows.map(({ json }) => [keyOfAsked({ reach: json, session: json.session }), json]));
  return asked.map((each) => {
    const json = byKey.get(keyOfAsked(each));
    return json && isInReach(each.reach, json) ? rowIn(json) : sessionNotFound(each.session);
  });
}

export async function getSession(db: Database, reach: Reach, session: string, lock?: 'lock'): Promise<SessionRow> {
  const [row] = await findSessions(db, [{ reach, session }], lock);
  if (row instanceof Error) throw row;
  return row as SessionRow;
}

export async function checkSessionOpen(db: Database, tenant: string, session: string): Promise<void> {
  const row = await getSession(db, { tenant, workspace: '', session: '' }, session);
  if (row.state !== SessionState.OPEN) throw sessionEnded(row);
}

export const sessionOf = (row: SessionRow): Session => ({
  id: row.session,
  plan: row.plan,
  planVersion: row.plan_version,
  stage: row.stage,
  milestone: row.milestone,
  workspace: row.workspace,
  provider: row.provider,
  model: row.model,
  tools: row.tools,
  ownTools: row.own_tools,
  labels: row.labels,
  state: row.state,
  turn: row.turn,
  awaitsReply: row.awaits_reply,
  createTime: row.created_at,
  endTime: row.ended_at ?? undefined,
});

/** Whose spend a session's turns are. */
export const accountOf = ({ tenant, session, workspace, plan, provider, model, labels }: SessionRow) => ({
  tenant,
  session,
  workspace,
  plan,
  provider,
  model,
  labels,
});

/** Keeps a query on a table with `session` and `workspace` columns to the token's reach. */
export const inReach = ({ tenant, session, workspace }: Reach) =>
  sql<boolean>`tenant = ${tenant} and ${session ? sql`session = ${session}` : sql`true`}
    and ${workspace ? sql`workspace = ${workspace}` : sql`true`}`;
