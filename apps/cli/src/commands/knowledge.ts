import { hasCode } from '@turnyard/errors';
import type { Memory, MemoryKind, Remembered, Turnyard } from '@turnyard/sdk';
import { InvalidArgumentError, type Command } from 'commander';
import { isPlanFile, wholeNumber } from '../arguments';
import { withClient } from '../client';
import { print } from '../output';

interface Options {
  plan?: string;
  link?: number[];
  file?: string[];
  all?: boolean;
}

const number = (text: string) => wholeNumber(1, 2 ** 31 - 1)(text.replace(/^#/, ''));
const numbers = (text: string, before: number[] = []) => [...before, ...text.split(',').map(number)];
const texts = (text: string, before: string[] = []) => [...before, text];

/** Other commands have a `list`, and what is kept here by that slip would reach every later prompt. */
function notList(text: string): string {
  if (text === 'list') throw new InvalidArgumentError('To list them, give no text.');
  return text;
}

/**
 * Runs `work` for the plan that `--plan` gives by name or by its file. A file gives only its name, but work that `adds`
 * stores it if there is no such plan, so that notes can come before a first run.
 */
const withPlan = (
  { plan, adds }: Options & { adds?: boolean },
  work: (turnyard: Turnyard, plan: string | undefined) => Promise<void>,
) =>
  withClient(async (turnyard) => {
    if (!plan || !isPlanFile(plan)) return work(turnyard, plan);
    const { loadPlan, readPlanFile } = await import('@turnyard/prompt');
    const source = await readPlanFile(plan);
    const { name } = loadPlan(source);
    try {
      await work(turnyard, name);
    } catch (error) {
      if (!adds || !hasCode(error, 'PLAN_NOT_FOUND')) throw error;
      await turnyard.plans.putPlan({ source });
      await work(turnyard, name);
    }
  });

const printKept = (what: string, kept: Remembered) =>
  print(kept, `${kept.isRepeat ? 'Already kept' : 'Kept'} as ${what} #${kept.memory?.number} of plan ${kept.plan}.`);

const printMemories = (memories: Memory[], none: string) =>
  print({ memories }, memories.map(({ shown }) => shown).join('\n') || none);

async function list(turnyard: Turnyard, plan: string | undefined, kind: MemoryKind, { all }: Options): Promise<void> {
  const { pages } = await import('@turnyard/sdk');
  const memories: Memory[] = [];
  for await (const page of pages(turnyard.knowledge.listMemories, {
    plan,
    kind,
    showPast: all,
    pageSize: 1000,
    pageToken: '',
  }))
    memories.push(...page.memories);
  printMemories(memories.reverse(), 'None.');
}

export function addKnowledge(program: Command): void {
  const ofPlan = (name: string) =>
    program.command(name).option('--plan <name or file>', 'whose memory (default: the only plan)');
  const linking = (name: string) =>
    ofPlan(name)
      .option('--link <numbers>', 'notes and bugs that it refers to', numbers)
      .option('--file <path>', 'a workspace file that it is about; can be repeated', texts);

  linking('note')
    .description("keep a note for a plan's sessions, or with no text list its notes")
    .argument('[text]', 'what to keep', notList)
    .option('--pin', 'put it into every opening')
    .option('--dead-end', 'it was tried and does not work')
    .option('--supersedes <numbers>', 'notes that it replaces', numbers)
    .option('--all', 'list superseded notes too')
    .action(
      (
        text: string | undefined,
        options: Options & { pin?: boolean; deadEnd?: boolean; supersedes?: number[] },
        command: Command,
      ) => {
        const { link: links, file: files, pin: isPinned, deadEnd: isDeadEnd, supersedes } = options;
        if (text === undefined && (links ?? files ?? isPinned ?? isDeadEnd ?? supersedes))
          command.error("error: missing the note's text");
        return withPlan({ ...options, adds: text !== undefined }, async (turnyard, plan) => {
          if (text === undefined) return list(turnyard, plan, 'MEMORY_KIND_NOTE', options);
          printKept(
            'note',
            await turnyard.knowledge.createNote({ plan, text, links, files, isPinned, isDeadEnd, supersedes }),
          );
        });
      },
    );

  linking('bug')
    .description("open or close a plan's bug, or with no text list its open bugs")
    .argument('[text]', 'what is wrong, or with --close how it was fixed', notList)
    .option('--close <number>', 'the bug that is fixed', number)
    .option('--all', 'list closed bugs too')
    .action((text: string | undefined, options: Options & { close?: number }, command: Command) => {
      const { link: links, file: files, close } = options;
      if ((links ?? files) && (close || text === undefined))
        command.error('error: --link and --file go with the text of a new bug');
      return withPlan({ ...options, adds: text !== undefined && !close }, async (turnyard, plan) => {
        if (close) {
          const closed = await turnyard.knowledge.closeBug({ plan, number: close, resolution: text });
          print(closed, `Bug #${close} of plan ${closed.plan} ${closed.isRepeat ? 'was already' : 'is'} closed.`);
        } else if (text === undefined) await list(turnyard, plan, 'MEMORY_KIND_BUG', options);
        else printKept('bug', await turnyard.knowledge.createBug({ plan, text, links, files }));
      });
    });

  ofPlan('recall')
    .description("search a plan's notes and bugs")
    .argument('<query...>', 'words, or #NUMBER')
    .option('--limit <n>', 'the most to show', wholeNumber(1, 2 ** 31), 10)
    .action((words: string[], options: Options & { limit: number }) =>
      withPlan(options, async (turnyard, plan) => {
        const { memories } = await turnyard.knowledge.recall({ plan, query: words.join(' '), limit: options.limit });
        printMemories(memories, 'No note or bug has any of those words.');
      }),
    );

  program
    .command('handoff')
    .description('show what a session leaves for the next, or write it')
    .argument('<session>')
    .argument('[text]')
    .action((session: string, text: string | undefined) =>
      withClient(async ({ knowledge }) => {
        const handoff = await (text === undefined
          ? knowledge.getHandoff({ session })
          : knowledge.putHandoff({ session, text }));
        print(handoff, text === undefined ? handoff.text : `Kept as the handoff of session ${session}.`);
      }),
    );
}
