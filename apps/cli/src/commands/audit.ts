import { once } from 'node:events';
import type { AuditRecord, Outcome } from '@turnyard/sdk';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { wholeNumber } from '../arguments';
import { print, table, wantsJson } from '../output';

const SHOWN_BY_DEFAULT = 50;
const SHOWN_CHARACTERS = 70;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

interface Options {
  workspace?: string;
  session?: string;
  tool?: string;
  subject?: string;
  callId?: string;
  outcome?: string;
  code?: string;
  decision?: string;
  approval?: string;
  since?: Date;
  until?: Date;
  last?: number;
  csv?: boolean;
}

function time(text: string): Date {
  const [, count, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
  const ms = unit ? Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS] : Date.parse(text);
  // Date.parse takes 31 February for a day in March.
  const [day = ''] = /^\d{4}-\d\d-\d\d/.exec(text) ?? [];
  if (unit ? ms > 0 : !Number.isNaN(ms) && new Date(day).toJSON()?.startsWith(day)) return new Date(ms);
  throw new InvalidArgumentError(
    'Give a time such as 2027-01-31 or 2027-01-31T14:00Z, or an age such as 30m, 12h or 7d.',
  );
}

/** A record as it is exported. */
const fieldsOf = (record: AuditRecord) => ({
  time: record.startTime?.toISOString() ?? '',
  id: record.id,
  subject: record.subject,
  via: record.via,
  workspace: record.workspace,
  session: record.session,
  call_id: record.callId,
  tool: record.tool,
  arguments_json: record.argumentsJson,
  decision: record.decision,
  approver: record.approver,
  approval: record.approval,
  outcome: record.outcome.replace('OUTCOME_', '').toLowerCase(),
  error_code: record.errorCode,
  duration_ms: record.durationMs,
  result_bytes: record.resultBytes,
  changed_count: record.changedCount,
  changed_paths: record.changedPaths,
  checkpoint: record.checkpoint || null,
});
type Fields = ReturnType<typeof fieldsOf>;

const clip = (text: string) =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}…` : text;

function rowOf(record: Fields): (string | number)[] {
  const { time, subject, workspace, tool, outcome, error_code, duration_ms, changed_count, changed_paths } = record;
  const changed = changed_count > 1 ? `${changed_count}: ${changed_paths.join(' ')}` : (changed_paths[0] ?? '');
  const ended = outcome === 'failed' ? error_code : outcome;
  const decided = record.approver ? `${record.decision} by ${record.approver}` : record.decision;
  return [time, subject, workspace, tool, decided, ended, duration_ms, clip(record.arguments_json), clip(changed)];
}

/** The records that match, oldest first: all of them, a page at a time, or only the last ones. */
async function* matching({ outcome, code, since, until, last, csv, ...named }: Options): AsyncIterable<Fields> {
  const { connect, pages } = await import('@turnyard/sdk');
  using turnyard = connect();
  const request = {
    ...named,
    outcome: outcome ? (`OUTCOME_${outcome.toUpperCase()}` as Outcome) : undefined,
    errorCode: code?.toUpperCase(),
    startTime: since,
    endTime: until,
    newestFirst: last !== undefined,
    pageSize: Math.min(last ?? Infinity, 1000),
  };
  const newest: Fields[] = [];
  for await (const { records } of pages(turnyard.audit.listAuditRecords, request)) {
    if (last === undefined) yield* records.map(fieldsOf);
    else if (newest.push(...records.map(fieldsOf)) >= last) break;
  }
  yield* newest.slice(0, last).reverse();
}

async function exportAll(options: Options): Promise<void> {
  const { csvOf } = await import('../csv');
  let header = true;
  for await (const record of matching(options)) {
    const rows = () => [...(header ? [Object.keys(record)] : []), Object.values(record)];
    const line = `${options.csv ? csvOf(rows()) : JSON.stringify(record)}\n`;
    header = false;
    if (!process.stdout.write(line)) await once(process.stdout, 'drain');
  }
}

async function show(options: Options): Promise<void> {
  const rows = [];
  for await (const record of matching({ last: SHOWN_BY_DEFAULT, ...options })) rows.push(rowOf(record));
  const head = ['TIME', 'WHO', 'WORKSPACE', 'TOOL', 'DECISION', 'OUTCOME', 'MS', 'ARGUMENTS', 'CHANGED'];
  const isCut = options.last === undefined && rows.length === SHOWN_BY_DEFAULT;
  const more = isCut ? `\nThese are the last ${SHOWN_BY_DEFAULT}. --last N shows more, and --json or --csv all.` : '';
  print(rows, rows.length > 0 ? table(head, rows) + more : 'No call matches.');
}

export function addAudit(program: Command): void {
  const outcomes = ['succeeded', 'failed', 'held', 'running', 'unknown', 'replayed'];
  const decisions = ['allow', 'ask', 'deny', 'approved', 'rejected', 'expired'];
  program
    .command('audit')
    .description('list or export the record of tool calls')
    .option('--workspace <name>', 'only calls in this workspace')
    .option('--session <id>', "only this session's calls")
    .option('--tool <name>', 'only calls of this tool')
    .option('--subject <name>', 'only calls by this token, as the WHO column names it')
    .option('--call-id <id>', 'only calls with this id')
    .addOption(new Option('--outcome <outcome>', 'only calls that ended so').choices(outcomes))
    .option('--code <error_code>', 'only calls that failed with this code')
    .addOption(
      new Option('--decision <decision>', 'only calls that the policy or a person decided so').choices(decisions),
    )
    .option('--approval <id>', 'only the records of this approval')
    .option('--since <time>', 'from this time, or this long ago: 2027-01-31, 12h', time)
    .option('--until <time>', 'before this time', time)
    .option(
      '--last <n>',
      `only the newest (default: ${SHOWN_BY_DEFAULT} in a table, and all in an export)`,
      wholeNumber(1),
    )
    .addOption(new Option('--csv', 'export as CSV; --json exports a line of JSON for each call'))
    .action((options: Options, command: Command) => {
      if (options.csv && wantsJson()) command.error('error: give --csv or --json, not both');
      return options.csv || wantsJson() ? exportAll(options) : show(options);
    });
}
