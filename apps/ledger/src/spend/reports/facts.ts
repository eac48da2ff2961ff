import type { Principal } from '@turnyard/service';
import { sql, type RawBuilder } from 'kysely';

/** How finely `spend_totals` keeps a day: by plan, model and labels, and then also by session or by section. */
export type Grain = 'day' | 'session' | 'section';
/** What a report reads: a grain of the totals, or the records of single turns, whole or by section. */
export type Source = Grain | 'turn' | 'turn section';

/** An empty or missing field lets everything through. */
export interface Filter {
  /** Undefined means every tenant. */
  tenant?: string;
  workspace?: string;
  session?: string;
  plan?: string;
  model?: string;
  labels?: Record<string, string>;
  firstDay?: string;
  lastDay?: string;
}

export const counts = [
  'turns',
  'unpriced',
  'input',
  'cache_read',
  'cache_write',
  'cache_write_hour',
  'output',
  'reasoning',
  'total',
] as const;
export const measures = [...counts, 'cost', 'cache_miss', 'unpriced_worst'];

/** Picks records by their key, whatever the planner believes about the size of the queue. */
export const among = (ids: string): RawBuilder<unknown> => sql.raw(`id = any(array(select id from ${ids}))`);

/** What the caller may see of one session, or of all. The guard has checked `session` against the token. */
export const reachOf = (caller: Principal, session: string): Filter => ({
  tenant: caller.tenant,
  workspace: caller.workspace,
  session: session || caller.session,
});

export function conditionOf({ tenant, labels = {}, firstDay, lastDay, ...names }: Filter): RawBuilder<boolean> {
  const conditions = [
    sql`true`,
    tenant !== undefined && sql`tenant = ${tenant}`,
    ...(['workspace', 'session', 'plan', 'model'] as const).map(
      (key) => names[key] && sql`${sql.id(key)} = ${names[key]}`,
    ),
    Object.keys(labels).length > 0 && sql`labels @> ${JSON.stringify(labels)}`,
    firstDay && sql`day >= ${firstDay}`,
    lastDay && sql`day <= ${lastDay}`,
  ];
  return sql`${sql.join(conditions.filter(Boolean), sql` and `)}`;
}

const account = 'tenant, session, plan, model, labels, day';
const recorded = `section, ${measures.join(', ')}, 0 as unreported, 0 as reserved_tokens, 0 as reserved`;
const ofRecords = sql.raw(`${account}, turn, request_id, ${recorded}`);
const ofTotals = sql.raw(`${account}, 0 as turn, '' as request_id, ${recorded}`);
const ofReservations = sql.raw(
  `${account}, turn, '' as request_id, '' as section, ${measures.map((name) => `0 as ${name}`).join(', ')},
  1 as unreported, tokens as reserved_tokens, cost as reserved`,
);

/**
 * A table of all spend that passes the filter: the totals, the records that are not yet folded into them, and the
 * reservations. One statement sees all three at one moment, so nothing is missed or counted twice.
 * `narrow` cuts each of them down before they are put together, which lets it use an index.
 */
export function factsOf(
  source: Source,
  filter: Filter,
  narrow = (part: RawBuilder<unknown>) => part,
): RawBuilder<unknown> {
  const passes = conditionOf(filter);
  const bySection = source.endsWith('section');
  const records = sql`select ${ofRecords} from ${sql.id(bySection ? 'section_facts' : 'usage_facts')} where ${passes}`;
  const parts = source.startsWith('turn')
    ? [records]
    : [
        sql`${records} and ${among('unfolded_usage')}`,
        sql`select ${ofTotals} from spend_totals where grain = ${sql.lit(source)} and ${passes}`,
      ];
  if (!bySection) parts.push(sql`select ${ofReservations} from reservation_facts where ${passes}`);
  return sql`(${sql.join(parts.map(narrow), sql` union all `)}) facts`;
}
