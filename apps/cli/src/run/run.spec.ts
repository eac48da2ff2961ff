import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startScriptedModel } from '@turnyard/scripted-model';
import { builtFile } from '@turnyard/service';
import { atEnd, cleanEnv, eventually, followHint, runProcess, scratch, startServer } from '@turnyard/testing';

const call = (name, args) => ({ calls: [{ name, arguments: args }] });
const write = (file_path) => call('write_file', { file_path, content: 'made\n' });
const done = { text: 'Done.' };
const linesOf = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

let server;
beforeAll(async () => void (server = await startServer()));

/** A model that gives these replies in order. A function is called for its reply. */
async function modelOf(...replies) {
  const model = await startScriptedModel((request) =>
    typeof replies[request.index] === 'function' ? replies[request.index](request) : replies[request.index],
  );
  atEnd(model.close);
  return { ...model, sent: (index) => model.requests[index].bytes.toString() };
}

function planOf(name, stages, more = {}) {
  const plan = { name, model: 'claude-sonnet-4-5', workspace: 'project', stages, ...more };
  return join(scratch({ 'plan.json': JSON.stringify(plan), 'project/README.md': 'Read me first.\n' }), 'plan.json');
}

const run = (plan, model, ...args) => server.cli(['run', plan, '--base-url', model.url, ...args]);

describe('turnyard run', () => {
  it.each([
    ['anthropic', 'claude-sonnet-4-5'],
    ['openai-chat', 'gpt-4o'],
    ['openai-responses', 'gpt-5'],
    ['gemini', 'gemini-2.5-flash'],
  ])('sends %s the stored bytes, and shows tools, tokens and cost', async (provider, name) => {
    const model = await modelOf(call('read_file_segments', { file_path: 'README.md' }), done);
    const ran = await run(
      planOf(provider, [{ name: 'read', instructions: 'Read é.' }], { provider, model: name }),
      model,
    );
    expect(ran).toMatchObject({ code: 0, stderr: '' });
    expect(ran.stdout).toMatch(
      /turn 1: [\d,]+ in \(0 cached\), \d+ out, \$0\.\d+\n +read_file_segments .*README.*\n.*\nturn 2/,
    );
    const [session] = /s-\w{16}/.exec(ran.stdout);
    for (const { provider: spoken, bytes, index } of model.requests) {
      expect(spoken).toBe(provider);
      expect((await server.turnyard.prompts.getPrompt({ session, turn: index + 1 })).body).toEqual(bytes);
    }
    expect(model.sent(1)).toContain('Read me first.');
  });

  it('carries a plan through stages and sessions, and believes only the milestone', async () => {
    const model = await modelOf(
      done,
      call('note', { text: 'The check wants a.txt.' }),
      call('handoff', { text: 'Write a.txt next.', done: true }),
      call('write_file', { file_path: 'README.md', content: 'Changed.\n', overwrite: true }),
      write('a.txt'),
      done,
      call('bug', { text: 'It has no title.' }),
      call('handoff', { text: 'Reviewed.', done: true }),
    );
    const stages = [
      { name: 'build', milestones: [{ goal: 'a.txt exists', command: 'cat a.txt' }] },
      { name: 'review', instructions: 'Review it.' },
    ];
    const ran = await run(
      planOf('stages', stages, { reading: ['README.md'], tools: ['write_file', 'note', 'bug', 'handoff'] }),
      model,
      '--json',
    );
    expect(linesOf(ran).flatMap(({ event, isReached }) => (event === 'milestone' ? isReached : []))).toEqual([
      false,
      false,
      true,
    ]);
    expect(ran.code).toBe(0);
    expect(model.sent(1)).toMatch(/milestone is not reached.*No such file/);
    expect(model.sent(2)).not.toContain('New notes');
    expect(model.sent(3)).toMatch(/#1 The check wants a.txt.*Write a.txt next.*Read me first/);
    // Reading is as it was when its session started.
    expect(model.sent(5)).toContain('Read me first.');
    expect(model.sent(6)).toMatch(/Files changed.*a\.txt.*Changed\./);
    expect((await server.cli(['session', 'list', '--plan', 'stages'])).stdout).toMatch(
      / finished +stages +review.*\n.* finished +stages +build #1.*\n.* unfinished /,
    );
  });

  it('resumes after a crash, and does nothing twice', async () => {
    const plan = planOf('crash', [
      { name: 'one', instructions: 'First.' },
      { name: 'two', instructions: 'Second.' },
    ]);
    const model = await modelOf(
      done,
      write('once.txt'),
      () => once(child.kill('SIGKILL') && child, 'exit').then(() => done),
      done,
    );
    const child = spawn(process.execPath, [builtFile('turnyard.js'), 'run', plan, '--base-url', model.url], {
      env: { ...cleanEnv(), TURNYARD_DATA_DIR: server.dataDir },
    });
    await once(child, 'exit');
    const events = linesOf(await run(plan, model, '--json'));
    expect(events).toMatchObject([{ stage: 'two', isResumed: true }, { turn: 3 }, { event: 'end' }, { event: 'done' }]);
    expect(model.sent(3)).toBe(model.sent(2));
    const { usages } = await server.turnyard.spend.listUsage({ session: events[0].session });
    expect(usages.map(({ state }) => state)).toEqual([
      'USAGE_STATE_RECORDED',
      'USAGE_STATE_UNREPORTED',
      'USAGE_STATE_RECORDED',
    ]);
  });

  it('runs the calls that a crash left unanswered', async () => {
    const plan = planOf('calls', [{ name: 'one', instructions: 'Work.' }]);
    const model = await modelOf({ status: 529 }, { status: 401, text: 'Bad key.' }, done);
    const failed = await run(plan, model);
    expect(failed).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Trying again'),
      stderr: expect.stringMatching(/MODEL_FAILED.*Bad key/),
    });
    const session = server.turnyard.session(/s-\w{16}/.exec(failed.stdout)[0]);
    const content = [
      { type: 'tool_use', id: 'toolu_1', name: 'write_file', input: write('late.txt').calls[0].arguments },
    ];
    await session.record(await session.render(), { content, stop_reason: 'tool_use' });
    expect(linesOf(await followHint('MODEL_FAILED', failed, () => run(plan, model, '--json')))).toMatchObject([
      { isResumed: true },
      { name: 'write_file', isError: false },
      { turn: 4 },
      {},
      {},
    ]);
  });

  it('stops when its session is stopped, gives up on a milestone after its sessions, and carries on from it', async () => {
    const look = call('find_files', { pattern: '*' });
    const plan = planOf('stuck', [
      { name: 'one', max_turns: 1, max_sessions: 2, milestones: [{ goal: 'Made.', command: 'cat a.txt' }] },
    ]);
    async function stop() {
      const { sessions } = JSON.parse(
        (await server.cli(['session', 'list', '--plan', 'stuck', '--open', '--json'])).stdout,
      );
      await server.cli(['session', 'stop', sessions[0].id]);
      return write('never.txt');
    }
    const model = await modelOf(stop, look, look, write('a.txt'));
    expect(await run(plan, model)).toMatchObject({ code: 1, stderr: expect.stringContaining('was stopped') });
    expect(
      (
        await server.turnyard.tools.call({
          workspace: 'stuck',
          name: 'read_file_segments',
          args: { file_path: 'never.txt' },
        })
      ).error,
    ).toBeDefined();
    const stuck = await run(plan, model);
    expect(stuck.code).toBe(1);
    await followHint('MILESTONE_NOT_REACHED', stuck, async () => {
      await server.turnyard.knowledge.createNote({ plan: 'stuck', text: 'Write a.txt.' });
      return run(plan, model);
    });
    expect(model.sent(3)).toContain('Write a.txt.');
  });

  it("waits for a person to approve a milestone's command, and names the requests that are left", async () => {
    const { policy, approvals } = server.turnyard;
    await policy.setPolicy({ policy: { rules: [{ tool: 'exec_in_container', decision: 'ask' }] } });
    try {
      const model = await modelOf(call('exec_in_container', { command: 'echo mine' }), done);
      const running = run(planOf('held', [{ name: 'one', milestones: [{ goal: 'Ok.', command: 'true' }] }]), model);
      await eventually(async () => {
        const { approvals: held } = await approvals.listApprovals({ workspace: 'held' });
        await approvals.approve({ approval: held.find(({ session }) => !session).id });
      });
      expect(await running).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/waits for a person.*true\nMilestone reached[^]*waits for a person.*echo mine/),
      });
    } finally {
      await policy.setPolicy({ policy: {} });
    }
  });

  it('refuses missing reading and a missing key before it asks a model', async () => {
    const plan = planOf('missing', [{ name: 'one', reading: ['gone.md'] }]);
    const model = await modelOf();
    expect((await server.cli(['run', plan])).stderr).toContain('ANTHROPIC_API_KEY');
    expect((await run(plan, model)).stderr).toMatch(/PROMPT_REFUSED: .*plan\.json:1.*gone\.md/s);
    expect((await server.cli(['prompt', 'refusals'])).stdout).toContain('gone.md');
    expect(model.requests).toEqual([]);
  });

  it('holds no budget for a request that a wrong base URL kept from being sent', async () => {
    const plan = planOf('unsent', [{ name: 'one', instructions: 'Go.' }]);
    const { url } = await modelOf();
    expect(await run(plan, { url: url.replace('http://', '') })).toMatchObject({ code: 2, stdout: '' });
    expect((await run(plan, { url: url.replace('http', 'https') })).stderr).toMatch(/turn 1 .*TLS failed/);
    expect((await server.turnyard.budgets.listReservations({ plan: 'unsent' })).usages).toEqual([]);
  });
});

describe('the SDK', () => {
  it('runs the example loop', async () => {
    await server.turnyard.workspaces.create('example');
    const model = await modelOf(call('exec_in_container', { command: 'echo $((6 * 7))' }), done);
    const env = { TURNYARD_DATA_DIR: server.dataDir, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'none' };
    const ran = await runProcess(
      process.execPath,
      ['--import', 'tsx', 'examples/agent-loop/agent.ts', 'example', 'Multiply.'],
      { env },
    );
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/\$0\.\d+ Done\.\n$/) });
    expect(JSON.parse(model.sent(1)).messages[2].content[0]).toMatchObject({ content: expect.stringContaining('42') });
  });
});

describe('a session with masked results', () => {
  const texts = [1, 2, 3, 4, 5, 6].map((turn) => `é${turn} `.repeat(turn === 1 ? 9000 : 900));
  const prompts = [];
  let session;

  async function turn(name, input) {
    const prompt = await session.render();
    prompts.push(prompt);
    const content = [{ type: 'tool_use', id: `toolu_${prompt.turn}`, name, input }];
    const usage = { input_tokens: prompt.tokens, output_tokens: 10 };
    return (await session.runCalls(await session.record(prompt, { content, stop_reason: 'tool_use', usage })))[0];
  }

  beforeAll(async () => {
    const fetch = { name: 'fetch', description: 'Gets a page.', run: ({ page }) => texts[page].toString() };
    session = await server.turnyard.startSession({
      model: 'claude-sonnet-4-5',
      plan: 'masked',
      tools: ['recall'],
      ownTools: [fetch],
      keepResults: 1,
    });
    await session.say('Fetch.');
    for (const page of texts.keys()) await turn('fetch', { page });
  });

  it("gets a result back by its stub's call, in pages", async () => {
    const entry = Number(/recall \{\\"entry\\":(\d+)\}/.exec(prompts.at(-1).body.toString())[1]);
    const [start, rest] = (await turn('recall', { entry })).text.split('\n[Cut. The rest: recall ');
    expect(start + (await turn('recall', JSON.parse(rest.slice(0, -1)))).text).toBe(texts[0]);
  });

  it('shows the model what an own tool threw', async () => {
    expect(await turn('fetch', { page: 99 })).toMatchObject({
      isError: true,
      text: expect.stringContaining('TypeError'),
    });
  });

  it('shows, compares and explains its prompts', async () => {
    const of = (command, turn, ...args) => server.cli(['prompt', command, session.id, '--turn', String(turn), ...args]);
    const rewritten = prompts.find(({ rewrite }) => rewrite);
    const [exact, text, kept, broke, explained] = await Promise.all([
      of('show', 2),
      of('show', 2, '--text'),
      of('diff', 2),
      of('diff', rewritten.turn, '--json'),
      of('explain', 2, '--json'),
    ]);
    expect(exact.bytes).toEqual(prompts[1].body);
    expect(text.stdout).toMatch(/--- user ---\nFetch\./);
    expect(kept.stdout).toContain('keeps all of turn 1');
    const { offset, ...where } = JSON.parse(broke.stdout).broke;
    expect(where).toMatchObject({ section: 'masked', before: expect.stringContaining('é1 é1') });
    expect(where.after).toContain(rewritten.body.toString('utf8', offset, offset + 20));
    const { sections, usage } = JSON.parse(explained.stdout);
    expect(sections.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(usage.tokens.input);
    expect(Number(sections.find(({ name }) => name === 'tool:fetch').costUsd)).toBeGreaterThan(0.9 * usage.costUsd);
  });
});

it('keeps notes, bugs and handoffs from the command line, before a first run too', async () => {
  const cli = async (...args) => (await server.cli(args)).stdout;
  expect(
    await cli(
      'note',
      'Gears \x1b[2J mesh.',
      '--pin',
      '--plan',
      planOf('early', [{ name: 'one', instructions: 'Go.' }]),
    ),
  ).toContain('note #1 of plan early');
  await cli('bug', 'The gear slips.', '--link', '#1', '--plan', 'early');
  await cli('bug', 'Tightened.', '--close', '2', '--plan', 'early');
  expect(await cli('recall', 'gear', '--plan', 'early')).toBe(
    '#2 [closed bug] The gear slips. (see #1; fixed: Tightened.)\n#1 [pinned] Gears \\x1b[2J mesh.\n',
  );
  const { id } = await server.turnyard.startSession({ model: 'gpt-5', plan: 'another' });
  await cli('handoff', id, 'Over to you.');
  const [open, handoff, unsure] = await Promise.all([
    cli('bug', '--plan', 'early'),
    cli('handoff', id),
    server.cli(['note', 'Whose?']),
  ]);
  expect([open, handoff]).toEqual(['None.\n', 'Over to you.\n']);
  expect(unsure).toMatchObject({ code: 1, stderr: expect.stringMatching(/Name a plan.*another/) });
});

it.each(['audit', 'spend'])('%s takes one format', async (command) => {
  expect(await server.cli([command, '--csv', '--json'])).toMatchObject({ code: 2, stdout: '' });
});

it('catches the slips that would keep a wrong note, or a budget that holds nothing', async () => {
  const budget = (plan) => server.cli(['budget', 'set', '--usd', '5', '--plan', plan]);
  const [note, file, typo] = await Promise.all([server.cli(['note', 'list']), budget(planOf('a', [])), budget('erly')]);
  expect(note).toMatchObject({ code: 2, stderr: expect.stringContaining('give no text') });
  for (const each of [file, await server.cli(['spend', '--plan', planOf('a', [])])])
    expect(each).toMatchObject({ code: 2, stderr: expect.stringContaining('is a file') });
  expect(typo).toMatchObject({ code: 0, stderr: expect.stringContaining('No plan "erly"') });
  await server.cli(['note', 'First.', '--plan', planOf('stored', [{ name: 'one', instructions: 'Go.' }])]);
  expect(await budget('stored')).toMatchObject({ code: 0, stderr: '' });
});
