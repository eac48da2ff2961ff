import type { Action, Approval } from '@turnyard/sdk';

export const stateOf = ({ state }: Approval): string => state.replace('APPROVAL_STATE_', '').toLowerCase();

/** Characters that hide or reorder text are spelled out, so that a person approves what is really there. */
export const visible = (text: string): string =>
  text.replace(
    /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );

const fields = (named: Record<string, string | undefined>) =>
  Object.entries(named).flatMap(([name, value]) => (value ? [`${`${name}:`.padEnd(11)}${value}`] : []));

/** With a bar before each line, an agent's text cannot pass for a field. */
const bars = (text: string) => text.split('\n').map((line) => `| ${line}`);
const barred = (text: string) => (text ? ['', ...bars(text.replace(/\n$/, ''))] : []);

function linesOf({ mail, push, event }: Action): string[] {
  if (mail) {
    const head = fields({ From: mail.from, To: mail.to.join(', '), Cc: mail.cc.join(', '), Subject: mail.subject });
    return [...head, ...barred(mail.body.replace(/\r\n?/g, '\n'))];
  }
  if (event) {
    const when = { Start: event.startTime?.toISOString(), End: event.endTime?.toISOString() };
    const people = { Organizer: event.organizer, Attendees: event.attendees.join(', ') };
    const head = fields({ Calendar: event.calendar, Title: event.title, ...when, Location: event.location, ...people });
    return [...head, ...barred(event.description)];
  }
  if (!push) return [];
  return [
    ...fields({ Remote: `${push.remote} ${push.url}`, Branch: push.branch, From: push.base || '(new)', To: push.head }),
    ...push.commits.flatMap(({ id, author, message, diff }) => [
      '',
      ...fields({ Commit: id, Author: author }),
      ...barred(message),
      ...barred(diff),
    ]),
  ];
}

/** As the tool will read them: the JSON text could hide one value behind an escape, or behind another of its name. */
const argumentLines = (json: string) =>
  Object.entries(JSON.parse(json.trim() || '{}') as object).flatMap(([name, value]) => [
    `${name}:`,
    // A last line end shows as an empty line, since it may be all that an edit changes.
    ...bars(typeof value === 'string' ? value : JSON.stringify(value)),
  ]);

export function approvalText(approval: Approval): string {
  const { id, tool, subject, workspace, session, digest, approver, reason, action, result } = approval;
  const state = stateOf(approval);
  const expires = state === 'pending' ? approval.expireTime?.toISOString() : '';
  const decided = approver && `by ${approver} at ${approval.decideTime?.toISOString()}`;
  return visible(
    [
      ...fields({
        Approval: id,
        State: state,
        Tool: tool,
        Asked: `by ${subject} at ${approval.createTime?.toISOString()}`,
      }),
      ...fields({
        Workspace: workspace,
        Session: session,
        Expires: expires,
        Decided: decided,
        Reason: reason,
        Digest: digest,
      }),
      '',
      ...(action ? linesOf(action) : argumentLines(approval.argumentsJson)),
      ...(result ? ['', 'Result:', ...barred(result).slice(1)] : []),
    ].join('\n'),
  );
}
