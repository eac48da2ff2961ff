import { limits } from '@turnyard/limits';
import { z } from 'zod';
import { defineTool, type ToolDefinition } from './definition';

const LONGEST_ADDRESS = 254;
const LONGEST_LINE = 500;

/** No name, quoting or routing: the domain that a policy checks is the domain that gets the mail. */
const BARE_ADDRESS = /^[\w'&=+-]+(\.[\w'&=+-]+)*@([a-z\d][a-z\d-]*\.)+([a-z]{2,}|xn--[a-z\d-]+)$/i;
export const address = z
  .string()
  .refine(
    (text) => text.length <= LONGEST_ADDRESS && BARE_ADDRESS.test(text),
    'must be one bare ASCII address, such as ada@example.com',
  );
const addresses = z.array(address).max(limits.recipients);
const line = z
  .string()
  .min(1)
  .max(LONGEST_LINE)
  .refine((text) => !/[\p{Cc}\p{Zl}\p{Zp}]/u.test(text), 'must be one line, without control characters');
const paragraphs = z
  .string()
  .max(limits.outwardTextCharacters)
  .refine((text) => !/[^\P{Cc}\t\r\n]/u.test(text), 'must have no control characters but tabs and line ends');
const instant = z.iso.datetime({ offset: true });
const time = z.string().refine(
  // iCalendar has four digits for the year in UTC.
  (text) => instant.safeParse(text).success && /^\d{4}-/.test(new Date(text).toISOString()),
  'must be a time with its offset, such as 2030-01-31T09:00:00+01:00',
);

/** What git refuses in the name of a branch, and what would be taken for another kind of ref. */
const NOT_A_BRANCH = /[\p{C}\s~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|^[-/]|[./]$|^refs\/|^(HEAD|@)$/u;

export const sendMail = defineTool({
  name: 'send_mail',
  description: 'Send a plain-text mail.',
  changes: true,
  arguments: { to: addresses.min(1), cc: addresses.optional(), subject: line, body: paragraphs },
});

export const gitPush = defineTool({
  name: 'git_push',
  description: "Push the workspace's commits to a branch of a remote. Never forced.",
  changes: true,
  arguments: {
    branch: line.refine((text) => !NOT_A_BRANCH.test(text), 'must be the name of a branch, such as fix/typo'),
    remote: line.optional().describe('Name, if there are several'),
    commit: line.optional().describe('Default HEAD'),
  },
});

export const createCalendarEvent = defineTool({
  name: 'create_calendar_event',
  description: 'Add an event to the calendar.',
  changes: true,
  arguments: {
    title: line,
    start: time.describe('RFC 3339, with offset'),
    end: time,
    description: paragraphs.optional(),
    location: line.optional(),
    attendees: addresses.optional(),
  },
});

export const waitForApproval = defineTool({
  name: 'wait_for_approval',
  description: 'Get the result of a call that answered APPROVAL_PENDING.',
  changes: false,
  arguments: {
    approval: z.string(),
    timeout_seconds: z.int().min(0).max(limits.approvalWaitSeconds).optional(),
  },
});

/** The tools whose effect leaves the system. */
export const outwardTools: ToolDefinition[] = [sendMail, gitPush, createCalendarEvent];
