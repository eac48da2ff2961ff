const name = 'text collate "C" not null';

/** Whom a request is for. An empty name stands for none. */
const account = `
  tenant ${name},
  session ${name},
  workspace ${name},
  plan ${name},
  model ${name},
  labels jsonb not null`;

const tokens = `
  input bigint not null,
  cache_read bigint not null,
  cache_write bigint not null,
  cache_write_hour bigint not null,
  output bigint not null,
  reasoning bigint not null,
  total bigint not null`;

/** Its index also tells the planner how many records a range of days has, so that a page by turn reads only a page. */
const day = `(time at time zone 'UTC')::date`;
const dimensions = `tenant, session, workspace, plan, model, labels, ${day} as day, turn`;

export default `
create table reservations (
  ${account},
  turn integer not null,
  time timestamptz not null,
  input bigint not null,
  output bigint not null,
  cost numeric,
  sections json not null,
  primary key (tenant, session, turn)
);

create table usage (
  id bigint generated always as identity primary key,
  ${account},
  turn integer not null,
  request_id ${name},
  reply_id ${name} default '',
  state text not null,
  time timestamptz not null,
  ${tokens},
  cost numeric,
  unpriced_worst numeric not null default 0,
  cache_miss numeric not null,
  section_names text[] not null,
  section_tokens bigint[] not null,
  section_costs numeric[] not null,
  raw_usage text not null,
  prices json not null,
  unique (tenant, session, turn, request_id)
);
create index on usage ((${day}));
alter table usage alter section_names set statistics 0, alter section_tokens set statistics 0,
  alter section_costs set statistics 0, alter raw_usage set statistics 0, alter prices set statistics 0;

create table unfolded_usage (id bigint primary key);

create table spend_totals (
  key bytea not null,
  grain ${name},
  ${account},
  day date not null,
  section ${name},
  turns bigint not null,
  unpriced bigint not null,
  ${tokens},
  cost numeric not null,
  unpriced_worst numeric not null,
  cache_miss numeric not null,
  primary key (tenant, key)
) with (fillfactor = 80);
create index on spend_totals (grain, tenant, day);
create index on spend_totals (tenant, session) where grain = 'session';

create view usage_facts as
select id, ${dimensions}, request_id, '' as section, 1 as turns, (cost is null)::int as unpriced,
  input, cache_read, cache_write, cache_write_hour, output, reasoning, total, coalesce(cost, 0) as cost, cache_miss,
  unpriced_worst
from usage;

create view section_facts as
select id, ${dimensions}, request_id, section collate "C", 1 as turns, (cost is null)::int as unpriced,
  0 as input, 0 as cache_read, 0 as cache_write, 0 as cache_write_hour, 0 as output, 0 as reasoning,
  tokens as total, share as cost, 0 as cache_miss, 0 as unpriced_worst
from usage, unnest(section_names, section_tokens, section_costs) as part (section, tokens, share);

create view reservation_facts as
select ${dimensions}, input + output as tokens, coalesce(cost, 0) as cost
from reservations;

create table budgets (
  id bigint generated always as identity primary key,
  tenant ${name},
  session ${name},
  plan ${name},
  period text not null,
  limit_tokens bigint,
  limit_usd numeric,
  set_by_admin boolean not null,
  first_day text not null,
  spent_tokens bigint not null default 0,
  spent_usd numeric not null default 0,
  reserved_tokens bigint not null default 0,
  reserved_usd numeric not null default 0,
  unique (tenant, session, plan, period)
) with (fillfactor = 50);
`;
