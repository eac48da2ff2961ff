import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { TurnyardError } from '@turnyard/errors';
import type { ToolResult, Turnyard } from '@turnyard/sdk';
import { Option, type Command } from 'commander';
import { withClient } from '../client';
import { plain, print, wantsJson } from '../output';

interface Options {
  workspace?: string;
  session?: string;
  args: string;
  id?: string;
  stream?: boolean;
}

type Request = Parameters<Turnyard['tools']['call']>[0];

/** Bytes that are not text would reach a file as U+FFFD. */
async function readArguments(): Promise<string> {
  const bytes = await buffer(process.stdin);
  const { savedText } = await import('@turnyard/tree');
  try {
    return savedText(bytes, { fatal: true });
  } catch {
    throw new TurnyardError('INVALID_ARGUMENT', 'The arguments on standard input are not UTF-8 text.', {
      hint: 'Save them as UTF-8.',
    });
  }
}

/** Writes the command's exact bytes, as ssh would. */
async function stream({ tools }: Turnyard, request: Request): Promise<{ result: ToolResult; hadOutput: boolean }> {
  let hadOutput = false;
  for await (const { output, result } of tools.stream(request)) {
    if (result) return { result, hadOutput };
    hadOutput = true;
    if (output && !process.stdout.write(output)) await once(process.stdout, 'drain');
  }
  throw new TurnyardError('UNAVAILABLE', 'The stream ended without a result.');
}

function show({ callId, text, error, replayed }: ToolResult, hadOutput: boolean): void {
  if (error) process.exitCode = 1;
  if (error && !wantsJson()) {
    const message = hadOutput ? error.message.replace(/ Output.*/s, '') : error.message.trimEnd();
    console.error(plain(`${error.errorCode}: ${message}\n${error.remediationHint}`));
  } else if (!hadOutput) {
    const outcome = error ? (JSON.parse(text) as object) : { status: 'ok', text };
    print({ ...outcome, call_id: callId, replayed }, text.replaceAll('\r\n', '\n').replace(/\n$/, ''));
  }
}

async function call(name: string, { args, id = randomUUID(), stream: streams, ...scope }: Options, command: Command) {
  if (streams && wantsJson())
    command.error("error: option '--stream' writes raw bytes, and cannot be used with '--json'");
  const toolCall = { id, name, argumentsJson: args === '-' ? await readArguments() : args };
  await withClient(async (turnyard) => {
    // The call then ends with its output so far. A second Ctrl-C ends this process at once.
    const cancel = () => void turnyard.tools.cancel({ ...scope, calls: [toolCall] }).catch(() => undefined);
    process.once('SIGINT', cancel);
    const request = { ...scope, ...toolCall };
    const { result, hadOutput } = streams
      ? await stream(turnyard, request)
      : { result: await turnyard.tools.call(request), hadOutput: false };
    process.off('SIGINT', cancel);
    show(result, hadOutput);
  });
}

export function addCall(program: Command): void {
  program
    .command('call <tool>')
    .description('call one tool, as an agent would')
    .option('--workspace <name>', 'the workspace to work in')
    .option('--session <id>', 'the session whose last reply made the call')
    .addOption(
      new Option('--args <json>', 'the arguments, as a JSON object; - reads it from stdin').default('{}', '{}'),
    )
    .option('--id <id>', 'the call id: a change that is sent again with it gets its first result, and does not run')
    .option('--stream', "write a command's exact output as it comes")
    .action(call);
}
