import type { ToolResult, UserMessage } from '@turnyard/proto/ledger/v1/transcript';
import { isObject, type ToolSchema } from '@turnyard/providers';
import { clip } from '../text';
import type { Block, BlockMaker } from './blocks';
import { isSame, shorten } from './shorten';
import { hasTextAction, type Turn } from './turns';

/** How one turn is shown. */
export interface Form {
  isMasked: boolean;
  withoutReasoning: boolean;
  /** Its reply is a summary, which is shown elsewhere. */
  isSummary: boolean;
  clippedTo?: number;
}

const tokensOf = (blocks: Block[]) => blocks.reduce((sum, { tokens }) => sum + tokens, 0);
const bytesOf = (blocks: Block[]) => blocks.reduce((sum, { bytes }) => sum + bytes, 0);

/** A stub can be longer than a short result. */
const smaller = (changed: Block[], whole: Block[]) =>
  tokensOf(changed) < tokensOf(whole) && bytesOf(changed) < bytesOf(whole) ? changed : whole;

/** Gives a function from a turn and its form to its blocks. An entry is written and counted once in each form. */
export function createForms(make: BlockMaker, tools: ToolSchema[]) {
  const recallArguments = tools.find(({ name }) => name === 'recall')?.inputSchema.properties;
  const canRecall = isObject(recallArguments) && 'entry' in recallArguments;
  const wayBack = (entry: number) =>
    canRecall ? `recall {"entry":${entry}} shows it.` : 'If safe, repeat the call to see it.';
  const made = new Map<Turn, Map<string, Block[]>>();

  function blocksOf(turn: Turn, { isMasked, withoutReasoning, isSummary, clippedTo }: Form): Block[] {
    const known = made.getOrInsertComputed(turn, () => new Map());
    const once = (entry: number, form: string, write: () => Block[]) =>
      known.getOrInsertComputed(`${entry} ${form}`, write);

    function clipped<Message extends UserMessage>(message: Message, advice: string): Message {
      const note = message.images.length > 0 ? '\n[Images left out to fit the prompt.]' : '';
      return { ...message, text: clip(message.text, clippedTo ?? Infinity, advice) + note, images: [] };
    }

    function result(entry: number, value: ToolResult): Block[] {
      const whole = () => once(entry, 'whole', () => make.result(value, 'result', entry));
      const stub = () => ({ ...value, text: `[Old result masked. ${wayBack(entry)}]`, images: [] });
      if (isMasked) return once(entry, 'stub', () => smaller(make.result(stub(), 'masked', entry), whole()));
      if (clippedTo === undefined || !turn.reply) return whole();
      return smaller(make.result(clipped(value, 'Ask for a smaller part.'), 'result', entry), whole());
    }

    function message(entry: number, value: UserMessage, section: 'user' | 'notice'): Block[] {
      const whole = once(entry, 'whole', () => [make.user(value, section, entry)]);
      // The messages before the first reply are the task.
      if (clippedTo === undefined || (section === 'user' && !turn.reply)) return whole;
      return smaller([make.user(clipped(value, ''), section, entry)], whole);
    }

    function reply(): Block[] {
      if (!turn.reply || isSummary) return [];
      const { entry, value } = turn.reply;
      const isStripped = value.hasReasoning && withoutReasoning;
      const whole = once(entry, isStripped ? 'stripped' : 'whole', () => make.reply(value, entry, isStripped));
      // Reasoning goes back as it came, and so does the call that it is signed with.
      if ((!isMasked && clippedTo === undefined) || (value.hasReasoning && !isStripped)) return whole;
      if (clippedTo !== undefined) {
        const short = shorten(value, false, clippedTo);
        return smaller(make.reply({ ...short, text: clip(short.text, clippedTo) }, entry, false), whole);
      }
      return once(entry, 'short', () => {
        const short = shorten(value, hasTextAction(turn));
        return isSame(short, value) ? whole : smaller(make.reply(short, entry, false), whole);
      });
    }

    const answers = turn.answers.map((answer) => (answer ? result(answer.entry, answer.value) : []));
    const rest = turn.rest.flatMap(({ entry, value }) => {
      if (value.result) return result(entry, value.result);
      return message(entry, value.user ?? { text: value.notice ?? '', images: [] }, value.user ? 'user' : 'notice');
    });
    // Nothing may come between the results of one reply, not even their own images.
    return [
      ...reply(),
      ...answers.flatMap((each) => each.slice(0, 1)),
      ...answers.flatMap((each) => each.slice(1)),
      ...rest,
    ];
  }

  /** Frees the whole form of each result that a stub stands for. */
  function forgetMasked(turn: Turn): void {
    const known = made.get(turn);
    known?.forEach((blocks, key) => {
      if (key.endsWith('whole') && (known.get(key.replace('whole', 'stub')) ?? blocks) !== blocks) known.delete(key);
    });
  }

  return { blocksOf, forgetMasked, forget: (turn: Turn) => made.delete(turn) };
}
