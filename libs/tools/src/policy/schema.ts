import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import type { Policy, Rule } from '@turnyard/proto/ledger/v1/policy';
import { z } from 'zod';
import { toolDefinitions } from '../all';
import { createCalendarEvent, gitPush, sendMail, waitForApproval } from '../outward';

/** From the most lenient to the strictest. */
export const DECISIONS = ['allow', 'ask', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];

/** How long a gateway goes by a policy that it has read, and so how long SetPolicy waits before it answers. */
export const POLICY_TRUSTED_MS = 1000;

const TOOLS_OF = {
  recipient_domains: [sendMail.name, createCalendarEvent.name],
  remotes: [gitPush.name],
  branches: [gitPush.name],
};

// An entry that can match nothing would turn a rule that denies into no rule at all.
const condition = (form: RegExp, example: string) =>
  z
    .array(z.string().max(255).regex(form, `must be such as ${example}`))
    .min(1)
    .max(1000)
    .optional();

const ruleSchema = z
  .strictObject({
    tool: z.enum(['*', ...toolDefinitions.keys()].filter((name) => name !== waitForApproval.name)),
    decision: z.enum(DECISIONS),
    recipient_domains: condition(/^[a-zA-Z\d*]([a-zA-Z\d*.-]*[a-zA-Z\d*])?$/, 'example.com or *.example.com'),
    remotes: condition(/^[\w*.-]+$/, 'origin'),
    branches: condition(
      /^(?!refs\/|origin\/|\/)[^\s\0~^:?[\\{},]+(?<![./])$/,
      'main or agent/*, with no remote, braces or commas',
    ),
  })
  .superRefine((rule, context) => {
    for (const [name, tools] of Object.entries(TOOLS_OF)) {
      if (rule[name as keyof typeof TOOLS_OF] && !tools.includes(rule.tool))
        context.addIssue({ code: 'custom', path: [name], message: `is only for ${tools.join(' and ')}` });
    }
  });

/** Rules as people write them, in a policy or a plan. */
export const rulesSchema = z.array(ruleSchema).max(limits.policyRules);

/** A tenant's policy as people write it. */
export const policySchema = z.strictObject({
  rules: rulesSchema.default([]),
  expire_after_seconds: z.int().min(1).max(limits.longestApprovalSeconds).optional(),
});

export type WrittenPolicy = z.output<typeof policySchema>;

/** Refuses with INVALID_ARGUMENT, naming each fault and its place. */
export function parsePolicy(document: unknown): WrittenPolicy {
  const { data, error } = policySchema.safeParse(document);
  if (data) return data;
  throw new TurnyardError('INVALID_ARGUMENT', `The policy is not valid.\n${z.prettifyError(error).slice(0, 4000)}`, {
    hint: 'Mend what the message names. A rule is such as {tool: git_push, branches: [main], decision: deny}.',
  });
}

export const rulesOf = (written: WrittenPolicy['rules']): Rule[] =>
  written.map(({ recipient_domains: recipientDomains = [], remotes = [], branches = [], ...rule }) => {
    return { ...rule, recipientDomains, remotes, branches };
  });

export const policyOf = ({ rules, expire_after_seconds = 0 }: WrittenPolicy) => ({
  rules: rulesOf(rules),
  expireAfterSeconds: expire_after_seconds,
});

/** The way back, unchecked. */
export function writtenOf({ rules, expireAfterSeconds }: Policy) {
  const filled = (fields: object) => Object.fromEntries(Object.entries(fields).filter(([, { length }]) => length > 0));
  return {
    rules: rules.map(({ tool, decision, recipientDomains, remotes, branches }) =>
      filled({ tool, decision, recipient_domains: recipientDomains, remotes, branches }),
    ),
    ...(expireAfterSeconds > 0 && { expire_after_seconds: expireAfterSeconds }),
  };
}
