import { limits } from '@turnyard/limits';
import { providerNames } from '@turnyard/providers';
import { coreTools, rulesSchema, toolDefinitions } from '@turnyard/tools';
import { z } from 'zod';
import { DEFAULTS } from './settings';
import { isBuiltIn, SLOT_NAME } from './template';

/** An unknown key's issue carries the known keys as its message, so that one can be suggested. */
const keys = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: ({ code }) => (code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined),
  });

const text = z.string().regex(/\S/, 'must not be empty');
const name = z.string().regex(/^[A-Za-z\d][\w.-]{0,62}$/, 'must be 1 to 63 letters, digits, ".", "_" or "-"');
const count = z.int().min(1);
const DECIMAL = /^\d{1,9}(\.\d{1,12})?$/;
const RANGE = /^[1-9]\d*( *- *[1-9]\d*)?$/;

const template = z.union([text, keys({ file: text.describe('A path relative to the plan file.') })]);
const templates = keys({
  system: template.optional().describe('The system prompt.'),
  opening: template.optional().describe('The first user message.'),
}).describe('Text with {slots}. A built-in slot that no template names is added to the opening.');

const slots = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
  .superRefine((values, context) => {
    for (const key of Object.keys(values)) {
      const problem = isBuiltIn(key) ? 'is a built-in slot' : !SLOT_NAME.test(key) && 'is not the name of a slot';
      if (problem) context.addIssue({ code: 'custom', path: [key], message: problem });
    }
  })
  .describe('Values for slots of your own. They are never expanded.');

const reading = z
  .array(
    z.union([
      text.describe('A workspace file.'),
      keys({
        file: text.optional().describe('A workspace file.'),
        lines: z
          .union([count, z.string().regex(RANGE, 'must be a range such as 10-40')])
          .optional()
          .describe('One line or a range such as 10-40, from 1 and inclusive.'),
        text: text.optional().describe('Inline text, in place of a file.'),
      }).refine(
        (item) => (item.text === undefined ? item.file !== undefined : !item.file && !item.lines),
        'must have either "file", with or without "lines", or "text"',
      ),
    ]),
  )
  .describe('Required reading, put into the prompt in this order.');

const budget = {
  tokens: count.optional().describe('Input and output tokens.'),
  usd: z
    .union([z.number().min(0.000001).max(1e9), z.string().regex(DECIMAL, 'must be an amount such as 2.50')])
    .optional()
    .describe('US dollars.'),
};
const hasAmount = [
  ({ tokens, usd }: { tokens?: unknown; usd?: unknown }) => tokens ?? usd,
  'needs "tokens" or "usd"',
] as const;

const stage = keys({
  name: text,
  instructions: text.optional().describe('What to do in this stage.'),
  milestones: z
    .array(
      keys({
        goal: text.describe('What must be true.'),
        command: text.optional().describe('Run in the sandbox. The milestone is reached when it exits with 0.'),
        timeout_seconds: count.max(limits.execSeconds).optional().describe('How long the command may run.'),
      }),
    )
    .default([]),
  reading: reading.default([]),
  templates: templates.optional(),
  slots: slots.optional(),
  max_turns: count.default(100).describe('The most turns of one session under `turnyard run`.'),
  max_sessions: count.default(3).describe('The most sessions that `turnyard run` spends on one milestone.'),
});

export const planSchema = keys({
  $schema: z.string().optional(),
  version: z.literal(1).optional().describe('The version of this format.'),
  name: name.describe('Plans of one name share their notes, bugs and budget.'),
  description: z.string().optional().describe('For people. The model does not see it.'),
  model: text,
  provider: z.enum(providerNames).optional().describe("The request format. By default it follows the model's name."),
  base_url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('Where `turnyard run` sends requests.'),
  max_output_tokens: count.max(limits.requestTokens).default(DEFAULTS.maxOutputTokens),
  parameters: z.record(z.string(), z.unknown()).default({}).describe("Added to each request, in the provider's names."),
  workspace: text.optional().describe('The directory that the workspace is made from, relative to the plan file.'),
  sandbox_profile: text.optional(),
  tools: z
    .array(z.enum([...toolDefinitions.keys()]))
    .default(coreTools.map((tool) => tool.name))
    .describe('Every tool that the model may call.'),
  policy: rulesSchema.default([]).describe("Rules that tighten the tenant's policy for this plan's sessions."),
  cap: keys({
    tokens: count.default(DEFAULTS.capTokens),
    bytes: count.max(limits.capBytes).default(DEFAULTS.capBytes),
  })
    .prefault({})
    .describe('The largest request. The opening gets at most half of it.'),
  context: keys({
    keep_results: z.int().min(0).default(DEFAULTS.keepResults).describe('How many of the newest results stay whole.'),
    summary: z.enum(['computed', 'model']).default(DEFAULTS.summary).describe('Who sums up the history that is cut.'),
    cache: z.enum(['5m', '1h']).default(DEFAULTS.cache).describe("The lifetime of Anthropic's cache entries."),
    earlier_transcript_tokens: z
      .int()
      .min(0)
      .default(DEFAULTS.earlierTranscriptTokens)
      .describe("The most that the opening shows of the earlier session's transcript."),
  }).prefault({}),
  budgets: keys({
    session: keys(budget)
      .refine(...hasAmount)
      .optional(),
    plan: keys({ ...budget, per: z.enum(['day', 'month']).default('month') })
      .refine(...hasAmount)
      .optional(),
  }).default({}),
  templates: templates.optional(),
  slots: slots.optional(),
  reading: reading.default([]),
  stages: z.array(stage).min(1).max(limits.planStages),
}).meta({ title: 'Turnyard plan' });

export type WrittenPlan = z.output<typeof planSchema>;

/** Draft 7, since every editor knows it. */
export const planJsonSchema = () => z.toJSONSchema(planSchema, { io: 'input', target: 'draft-7' });
