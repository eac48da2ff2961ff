import type { Command } from 'commander';
import { withClient } from '../client';
import { print } from '../output';
import { addPair, type Pairs } from '../pairs';

export function addRun(program: Command): void {
  program
    .command('run')
    .description('carry a plan through its stages with a model, from where its last run stopped')
    .argument('<plan-file>')
    .option('--workspace <name>', "where it works (default: the plan's name, made from the plan's directory)")
    .option('--model <model>', "in place of the plan's")
    .option(
      '--provider <format>',
      "anthropic, openai-chat, openai-responses or gemini (default: that of the plan's base_url, or by the model)",
    )
    .option('--base-url <url>', "the provider's or a compatible server's")
    .option('--slot <name=value>', 'a value for a slot; can be repeated', addPair)
    .option('--label <name=value>', 'a label for spend reports; can be repeated', addPair)
    .option('--restart', 'start at the first stage')
    .action(async (planFile: string, { slot, label, ...options }: { slot?: Pairs; label?: Pairs }) => {
      const [{ runPlan }, { describeEvent }] = await Promise.all([import('../run/run-plan'), import('../run/events')]);
      await withClient((turnyard) =>
        runPlan(turnyard, {
          ...options,
          planFile,
          slots: slot,
          labels: label,
          report: (event) => print(event, () => describeEvent(event)),
        }),
      );
    });
}
