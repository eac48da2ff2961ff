// Every call writes a row here, so there is no foreign key, which would cost a look-up and a lock for each.
export default `
create table calls (
  tenant text not null,
  id uuid not null,
  claim text collate "C" not null,
  subject text not null,
  via text not null,
  workspace text not null,
  session text not null,
  call_id text not null,
  tool text not null,
  changes boolean not null,
  arguments bytea not null,
  fingerprint bytea not null,
  decision text not null,
  approver text not null,
  approval text not null,
  lease_until timestamptz,
  is_interrupted boolean not null default false,
  error_code text,
  is_replayed boolean not null,
  result bytea,
  result_bytes integer not null,
  duration_ms integer not null,
  change bytea,
  primary key (tenant, claim)
);
create index on calls (tenant, id);
create index on calls (tenant, workspace, id);
create index on calls (tenant, session, id) where session <> '';
create index on calls (tenant, approval) where approval <> '';
create index on calls (id) where result is not null;
alter table calls alter arguments set statistics 0, alter result set statistics 0, alter change set statistics 0;

create function refuse_audit_change() returns trigger language plpgsql as $$
begin
  raise exception 'The audit is append-only.';
end $$;
create trigger keeps_records before delete or truncate on calls execute function refuse_audit_change();
create trigger keeps_facts before update
  of tenant, id, claim, subject, via, workspace, session, call_id, tool, changes, arguments, fingerprint, is_replayed,
    decision, approver
  on calls execute function refuse_audit_change();
create trigger keeps_outcomes before update of error_code, result_bytes, duration_ms, change, approval on calls
  for each row when (old.error_code is not null) execute function refuse_audit_change();

create table outputs (
  tenant text not null,
  call uuid not null,
  workspace text not null,
  first_line integer not null,
  last_line integer not null,
  text bytea not null,
  primary key (tenant, call, first_line)
);
create index on outputs (call);
`;
