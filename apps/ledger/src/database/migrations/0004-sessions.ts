// The tables that every turn writes have no foreign keys, each of which would cost a look-up and a lock for each row.
export default `
create table plans (
  key bigint generated always as identity primary key,
  tenant text not null references tenants,
  name text not null,
  version integer not null default 0,
  memories integer not null default 0,
  revision integer not null default 0,
  created_at timestamptz not null default now(),
  unique (tenant, name)
);

create table plan_versions (
  tenant text not null,
  plan_key bigint not null references plans,
  version integer not null,
  source bytea not null,
  created_at timestamptz not null default now(),
  primary key (plan_key, version)
);

create table sessions (
  key bigint generated always as identity primary key,
  tenant text not null references tenants,
  session text not null,
  plan text not null,
  plan_key bigint references plans,
  plan_version integer not null,
  stage text not null,
  milestone integer not null,
  workspace text not null,
  workspace_id text not null,
  provider text not null,
  model text not null,
  tools text[] not null,
  own_tools text[] not null,
  labels jsonb not null,
  request_hash bytea not null,
  state text not null,
  turn integer not null default 0,
  awaits_reply boolean not null default false,
  asks_for_summary boolean not null default false,
  calls text not null default '[]',
  messages integer not null default 0,
  pruned_turn integer not null default 0,
  revision integer not null,
  is_warned boolean not null default false,
  decisions bytea not null default '',
  created_at timestamptz not null default now(),
  ended_at timestamptz,
  unique (session, tenant)
) with (fillfactor = 70);
create index on sessions (tenant, key);
create index on sessions (plan_key, workspace_id, key);
create index on sessions (tenant, workspace, key);

create table openings (
  tenant text not null,
  session_key bigint primary key references sessions,
  opening bytea not null
);

create table entries (
  tenant text not null,
  session_key bigint not null,
  turn integer not null,
  slot integer not null,
  entry bytea not null,
  request_id text,
  primary key (session_key, turn, slot)
);
create index on entries (session_key, request_id) where request_id is not null;

create table prompts (
  tenant text not null,
  session_key bigint not null,
  turn integer not null,
  record bytea not null,
  created_at timestamptz not null default now(),
  primary key (session_key, turn)
);

create table segments (
  tenant text not null,
  session_key bigint not null,
  hash bytea not null,
  part bytea not null,
  text bytea not null,
  primary key (session_key, hash)
);

-- No query looks at these, and ANALYZE would sort them and keep samples.
alter table entries alter entry set statistics 0;
alter table prompts alter record set statistics 0;
alter table segments alter part set statistics 0, alter text set statistics 0;

create table refusals (
  key bigint generated always as identity primary key,
  tenant text not null references tenants,
  plan text not null,
  session text not null,
  workspace text not null,
  error bytea not null,
  hash bytea not null,
  count integer not null default 1,
  updated_at timestamptz not null default now(),
  unique (tenant, hash)
);
create index on refusals (tenant, key);
`;
