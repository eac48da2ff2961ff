import { mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApprovalState } from '@turnyard/proto/ledger/v1/approvals';
import type { Prompt, ToolCall, ToolResult } from '@turnyard/sdk';
import { judgeCalls, judgeMoney, type Told } from './judge';
import { PATIENCE_MS, type Tally } from './tally';
import type { Target } from './target';

const MOST_TURNS = 12;
const MAIL_EVERY = 4;

/** Each call leaves its mark once for each time that it runs. */
const CALLS = {
  edit_file: (mark: string) => ({ file_path: 'log', target_content: 'END', replacement_content: `${mark}\nEND` }),
  write_file: (mark: string) => ({ file_path: `written-${mark}`, content: `${mark}\n` }),
  exec_in_container: (mark: string) => ({ command: `echo ${mark} >> ran-${mark}; sleep 0.05` }),
  note: (mark: string) => ({ text: mark }),
  send_mail: (mark: string) => ({ to: ['reader@example.invalid'], subject: mark, body: 'Hello.' }),
};
type ToolName = keyof typeof CALLS;
const TOOLS = Object.keys(CALLS) as ToolName[];

const replyWith = (tools: ToolName[], markOf: (tool: string) => string) => ({
  type: 'message',
  role: 'assistant',
  content: tools.map((name) => ({ type: 'tool_use', id: `toolu_${name}`, name, input: CALLS[name](markOf(name)) })),
  stop_reason: 'tool_use',
  usage: { input_tokens: 1000, output_tokens: 10 },
});

/** One agent's job: it makes a workspace and a session, takes turns, checks all that it was told, and cleans up. */
export class Job {
  readonly #told: Told[] = [];
  readonly #notices: string[] = [];
  readonly #prompts: Prompt[] = [];
  readonly #mails: Promise<void>[] = [];

  constructor(
    private readonly install: Target,
    private readonly tally: Tally,
    /** Of its workspace, session and plan. */
    private readonly name: string,
  ) {}

  async run(source: string, stopping: AbortSignal): Promise<void> {
    const { install, tally, name } = this;
    const { gateway, ledger, renderer } = install;
    await tally.persist(() => gateway.workspaces.create(name, { from: source }), 'WORKSPACE_EXISTS');
    const session = { session: name, plan: name, workspace: name, model: 'claude-sonnet-4-5', tools: TOOLS };
    await tally.persist(() => renderer.startSession({ ...session, messages: [{ text: 'Go.' }] }));
    while (this.#prompts.length < MOST_TURNS && !stopping.aborted) await this.#takeTurn();
    await Promise.all(this.#mails);
    tally.findings.push(...(await this.#checkCalls()), ...(await this.#checkTurns()));
    await tally.persist(() => ledger.session(name).end());
    await tally.persist(() => gateway.workspaces.delete(name), 'WORKSPACE_NOT_FOUND');
  }

  async #takeTurn(): Promise<void> {
    const { install, tally, name } = this;
    const prompt = await tally.persist(() => install.renderer.session(name).render());
    const tools = TOOLS.filter((tool) => tool !== 'send_mail' || this.#prompts.length % MAIL_EVERY === 0);
    this.#prompts.push(prompt);
    const markOf = (tool: string) => `${name}-${prompt.turn}-${tool}`;
    const { calls } = await tally.persist(() => install.ledger.session(name).record(prompt, replyWith(tools, markOf)));
    const results = await tally.persist(() => install.gateway.tools.batch({ session: name, calls }));
    for (const [index, { callId, error }] of results.entries()) {
      const tool = (calls[index] as ToolCall).name;
      const call = { tool, mark: markOf(tool), callId, errorCode: error?.errorCode ?? '' };
      this.#hear(error);
      if (error?.errorCode === 'APPROVAL_PENDING') this.#mails.push(this.#approve(call, error.remediationHint));
      else this.#note(call);
    }
    tally.turns++;
  }

  #hear(error: ToolResult['error']): void {
    if (error?.errorCode === 'WORKSPACE_RESTORED') this.#notices.push(error.message);
  }

  #note(call: Told): void {
    this.#told.push(call);
    this.tally.count(`${call.tool} ${call.errorCode || 'ok'}`);
  }

  async #approve(call: Told, hint: string): Promise<void> {
    const { approvals } = this.install.ledger;
    try {
      const { approval } = JSON.parse(hint.slice(hint.lastIndexOf('{'))) as { approval: string };
      await this.tally.persist(() => approvals.approve({ approval }));
      const { state, errorCode } = await this.tally.persist(() =>
        approvals.waitApproval({ approval, timeoutSeconds: PATIENCE_MS / 1000 }),
      );
      this.#note({ ...call, errorCode: state === ApprovalState.APPROVED ? 'an approval that never ran' : errorCode });
    } catch (error) {
      this.#note({ ...call, errorCode: String(error) });
    }
  }

  /** Every line of every file. */
  async #lines(): Promise<string[]> {
    using directory = mkdtempDisposableSync(join(tmpdir(), 'turnyard-export-'));
    const to = join(directory.path, this.name);
    await this.install.gateway.workspaces.export(this.name, { to });
    return readdirSync(to).flatMap((file) => readFileSync(join(to, file), 'utf8').split('\n'));
  }

  async #checkCalls(): Promise<string[]> {
    const { install, tally, name } = this;
    const lines = await tally.persist(() => this.#lines());
    // A loss since the last turn is told to the next call.
    for (let error, isRead = false; !isRead; isRead = !error) {
      const read = { workspace: name, name: 'read_file_segments', args: { file_path: 'log' } };
      ({ error } = await tally.persist(() => install.gateway.tools.call(read)));
      this.#hear(error);
    }
    const { memories } = await tally.persist(() => install.ledger.knowledge.listMemories({ plan: name }));
    const marks = [...lines, ...memories.map(({ text }) => text)];
    const count = ({ mark }: Told) => install.mailbox.counts.get(mark) ?? marks.filter((each) => each === mark).length;
    return judgeCalls(this.#told, count, this.#notices);
  }

  async #checkTurns(): Promise<string[]> {
    const { install, tally, name: session } = this;
    const { total } = await tally.persist(() => install.ledger.spend.spend({ session }));
    const findings = judgeMoney(`The spend of ${session}`, total?.costUsd, this.#prompts.length);
    for (const { turn, body } of this.#prompts) {
      const stored = await tally.persist(() => install.ledger.prompts.getPrompt({ session, turn }));
      if (!stored.body.equals(body))
        findings.push(`The stored prompt of ${session}, turn ${turn}, is not the one sent.`);
    }
    return findings;
  }
}
