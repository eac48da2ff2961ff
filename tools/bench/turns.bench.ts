// Whole turns (render, record, read a file) on PostgreSQL, with each service in a process of its own.
import { existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolServiceDefinition } from '@turnyard/proto/gateway/v1/tools';
import { SessionServiceDefinition } from '@turnyard/proto/ledger/v1/sessions';
import { RendererServiceDefinition } from '@turnyard/proto/renderer/v1/renderer';
import type { Turnyard } from '@turnyard/sdk';
import { clientOf, connectPostgres, scratch, startLedger, startPostgres, startService } from '@turnyard/testing';
import { bareClient } from './bare-client';
import { unaryClient } from './clients';
import { CAP_TOKENS, MODEL, promptTsx, stepsOf, SYSTEM, TASK, TOOL, TURNS, type Step } from './long-session';
import { median, race, report, timeMs } from './measure';

const SESSIONS = 200;
const STEADY_RATE = 150;
/** Lone turns take other paths than a crowd's, and V8 needs some thousands of them to compile those. */
const WARM_UP_SECONDS = 20;
const STEADY_SECONDS = 40;
const LONG_TURNS = 2000;
const LOG_FILES = 16;
const NOTES = 100_000;
const FILES = 50;
const MORE_TURNS = 15;
const model = 'claude-sonnet-4-5';

const postgres = await startPostgres();
const { url } = postgres;
const database = await connectPostgres(url);
// A database in use writes its log over old files. A new one stops to make each, which stalls the disk.
for (let file = 0; file < LOG_FILES; file++)
  await database.query("select pg_logical_emit_message(false, '', ''), pg_switch_wal()");
await database.query('checkpoint');
const ledger = await startLedger(url);
const env = { TURNYARD_LEDGER_ADDRESS: ledger.address };
const host = await startService('workspace-host', { ...env, TURNYARD_NODE: 'bench', TURNYARD_VOLUME: scratch() });
// No command is run, so nothing calls the scheduler.
const gateway = await startService('tool-gateway', { ...env, TURNYARD_SCHEDULER_ADDRESS: ledger.address });
const rendering = await startService('prompt-renderer', { ...env, TURNYARD_GATEWAY_ADDRESS: gateway.address });
const { sessions, plans, knowledge } = clientOf(ledger.address);
const { renderer } = clientOf(rendering.address);
const { tools, workspaces } = clientOf(gateway.address);

const source = (file: number) =>
  Array.from({ length: 25 }, (_, line) => `export const v${line} = scale(${file}, ${line * 7});\n`).join('');
await workspaces.create('bench', {
  from: scratch(Object.fromEntries(Array.from({ length: FILES }, (_, file) => [`${file}.ts`, source(file)]))),
});

const sdk = { render: renderer.render, record: sessions.recordReply, batch: tools.batch };
const unary = {
  render: unaryClient(RendererServiceDefinition, rendering).render,
  record: unaryClient(SessionServiceDefinition, ledger).recordReply,
  batch: unaryClient(ToolServiceDefinition, gateway).batchCallTools,
};
const bare = {
  render: bareClient(RendererServiceDefinition, rendering).render,
  record: bareClient(SessionServiceDefinition, ledger).recordReply,
  batch: bareClient(ToolServiceDefinition, gateway).batchCallTools,
};
type Caller = typeof sdk | typeof unary | typeof bare;

async function takeTurn(session: string, client: Caller = sdk): Promise<void> {
  const { turn, body } = await client.render({ session });
  const tokens = Math.ceil(body.length / 3);
  const content = [
    { type: 'tool_use', id: `toolu_${turn}`, name: 'read_file_segments', input: { file_path: `${turn % FILES}.ts` } },
  ];
  const usage = { input_tokens: 300, cache_read_input_tokens: Math.max(0, tokens - 300), output_tokens: 40 };
  const { calls } = await client.record({
    session,
    turn,
    replyJson: JSON.stringify({ content, stop_reason: 'tool_use', usage }),
  });
  const answer = await client.batch({ session, calls });
  const [result] = 'results' in answer ? answer.results : answer;
  if (!result?.text.includes('scale(')) throw new Error(`The file was not read: ${result?.text}`);
}

const start = async (more: Parameters<Turnyard['renderer']['createSession']>[0] = {}) =>
  (await renderer.createSession({ model, workspace: 'bench', messages: [{ text: 'Read every file.' }], ...more })).id;
const times = async (count: number, work: () => unknown) => {
  for (let done = 0; done < count; done++) await work();
};

const many = await Promise.all(Array.from({ length: SESSIONS }, () => start()));
const crowd = (turns: number, client: Caller) =>
  Promise.all(many.map((session) => times(turns, () => takeTurn(session, client))));

/** The CPU time of a process and its children so far, in ms. */
function cpuMs(pid: number | string): number {
  const read = (file: string) => (existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/${file}`, 'utf8') : '');
  const ticks = read('stat').split(' ').slice(13, 17).map(Number);
  const children = read(`task/${pid}/children`).split(' ').filter(Boolean).map(cpuMs);
  return [...ticks.map((each) => 10 * each), ...children].reduce((sum, each) => sum + each, 0);
}

/** Starts `work` so many times a second, whether or not earlier ones have ended, and times those after the warm-up. */
async function byTheClock(rate: number, work: (index: number) => Promise<void>) {
  const timings: Promise<number>[] = [];
  const began = performance.now();
  for (let index = 0; index < rate * (WARM_UP_SECONDS + STEADY_SECONDS); index++) {
    const aheadMs = began + (index * 1000) / rate - performance.now();
    if (aheadMs > 0) await sleep(aheadMs);
    timings.push(timeMs(() => work(index)));
  }
  const all = (await Promise.all(timings)).slice(rate * WARM_UP_SECONDS).sort((a, b) => a - b);
  return { median: median(all), p99: all[Math.floor(all.length * 0.99)] as number, longest: all.at(-1) as number };
}

const processes = Object.entries({ ledger, renderer: rendering, gateway, host, PostgreSQL: postgres });
const cpuNow = () => processes.map(([, { pid }]) => cpuMs(pid));

function reportCpu(before: number[], turns: number): void {
  const used = cpuNow().map((now, index) => (now - (before[index] as number)) / turns);
  const parts = processes.map(([process], index) => `${process} ${used[index]?.toFixed(2)}`).join(', ');
  report({ what: `its CPU time in the servers (${parts})`, unit: 'ms', ours: used.reduce((sum, each) => sum + each) });
}

await crowd(10, unary);
for (const [name, client] of Object.entries({ 'bare unary gRPC': bare, 'unary grpc-js': unary, 'the SDK': sdk })) {
  await crowd(1, client);
  const before = cpuNow();
  const ms = (await timeMs(() => crowd(10, client))) / (SESSIONS * 10);
  report({
    what: `a whole turn among ${SESSIONS} sessions, by ${name} (${Math.round(1000 / ms)} a second)`,
    unit: 'ms',
    ours: ms,
    atMost: 2,
  });
  reportCpu(before, SESSIONS * 10);
}

// A turn waits for the disk three times, so it cannot be steadier than the disk is in the same seconds.
const probe = await open(join(scratch({ probe: '.'.repeat(8192) }), 'probe'), 'r+');
const latest = many.map(() => Promise.resolve());
const beforeSteady = cpuNow();
const [steady, disk] = await Promise.all([
  byTheClock(STEADY_RATE, (index) => {
    const at = index % SESSIONS;
    return (latest[at] = latest[at]?.then(() => takeTurn(many[at] as string, bare)) as Promise<void>);
  }),
  byTheClock(STEADY_RATE / 10, () => probe.write('.', 0).then(() => probe.datasync())),
]);
await probe.close();
report({
  what: `p99 of a whole turn at ${STEADY_RATE} a second (median ${Math.round(steady.median)} ms)`,
  unit: 'ms',
  ours: steady.p99,
  atMost: 50,
});
reportCpu(beforeSteady, STEADY_RATE * (WARM_UP_SECONDS + STEADY_SECONDS));
report({ what: 'the longest of the bare synced writes meanwhile', unit: 'ms', ours: disk.longest });

// Both sessions are at their cap, so their prompts are of one size.
const [old, young] = [await start({ capTokens: 4000 }), await start({ capTokens: 4000 })];
await times(LONG_TURNS, () => takeTurn(old));
// Ten at a time, so that the cuts count too.
const ten = (session: string) => () => times(10, () => takeTurn(session));
const aged = await race(5, { old: ten(old), young: ten(young) });
report({
  what: `turn ${LONG_TURNS} of a session`,
  unit: 'ms',
  ours: aged.old / 10,
  peer: { name: 'turn 20', value: aged.young / 10 },
  atMost: 2,
});

/** With `keepResults` past the session's length nothing is masked, so the request is as full as the peer's. */
async function oneMoreTurn(what: string, keepResults: number): Promise<void> {
  const steps = stepsOf(TURNS + MORE_TURNS);
  const ownTools = [{ ...TOOL, inputSchemaJson: JSON.stringify(TOOL.inputSchema) }];
  const session = await start({
    model: MODEL,
    provider: 'openai-chat',
    workspace: '',
    system: SYSTEM,
    messages: [{ text: TASK }],
    ownTools,
    capTokens: CAP_TOKENS,
    keepResults,
  });
  let prompt = await renderer.render({ session });
  async function renderAfter({ id, text, argumentsJson, result }: Step): Promise<number> {
    const message = {
      role: 'assistant',
      content: text,
      tool_calls: [{ id, type: 'function', function: { name: TOOL.name, arguments: argumentsJson } }],
    };
    const reply = {
      choices: [{ message, finish_reason: 'tool_calls' }],
      usage: { prompt_tokens: prompt.tokens, completion_tokens: 40 },
    };
    await sessions.recordReply({ session, turn: prompt.turn, replyJson: JSON.stringify(reply) });
    await sessions.appendMessages({ session, results: [{ callId: id, text: result }] });
    return timeMs(async () => (prompt = await renderer.render({ session })));
  }
  const peer = promptTsx('plain');
  const [ours, theirs] = [[] as number[], [] as number[]];
  for (const [index, step] of steps.entries()) {
    const ms = await renderAfter(step);
    if (index < TURNS) continue;
    ours.push(ms);
    theirs.push(await timeMs(() => peer(steps.slice(0, index + 1))));
  }
  report({
    what: `Render after ${TURNS} turns, stored, ${what} (${prompt.tokens} tokens)`,
    unit: 'ms',
    ours: median(ours),
    peer: { name: '@vscode/prompt-tsx', value: median(theirs) },
    atMost: 0.25,
  });
}
await oneMoreTurn('masked', 10);
await oneMoreTurn('unmasked', TURNS * 2);

for (const [name, count] of Object.entries({ full: NOTES, sparse: 1000 })) {
  const stages = [{ name: 'work', instructions: 'Find why the parser of module 77 times out, and mend the test.' }];
  await plans.putPlan({ source: { text: JSON.stringify({ name, model, stages, cap: { tokens: 16_000 } }) } });
  await database.query(
    `with plan as (update plans set memories = $2, revision = $2 where name = $1 returning *)
    insert into memories (tenant, plan_key, number, kind, text, hash, search, session, revision, revised_by)
    select tenant, key, n, 'MEMORY_KIND_NOTE', convert_to(note, 'UTF8'), sha256(convert_to(note, 'UTF8')),
      strip(to_tsvector('english', note)) || ('#' || key)::tsvector, '', n, ''
    from plan, generate_series(1, $2) n,
      lateral (select format('The %s of module %s fails its test in case %s.', (array['parser', 'cache', 'index'])[n % 3 + 1], n % 997, n) as note) written`,
    [name, count],
  );
}
const [full, sparse] = [await start({ plan: 'full' }), await start({ plan: 'sparse' })];
const works: Record<string, (plan: string, session: string) => unknown> = {
  'a whole turn': (_, session) => takeTurn(session),
  'starting a session': (plan) => start({ plan }),
  recall: (plan) => knowledge.recall({ plan, query: 'parser of module 77' }),
};
for (const [what, work] of Object.entries(works)) {
  const ms = await race(20, { full: () => work('full', full), sparse: () => work('sparse', sparse) });
  report({
    what: `${what} with ${NOTES} notes`,
    unit: 'ms',
    ours: ms.full,
    peer: { name: '1,000 notes', value: ms.sparse },
    atMost: what === 'a whole turn' ? 1.2 : undefined,
  });
}
