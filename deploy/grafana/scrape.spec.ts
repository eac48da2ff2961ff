import { startScriptedModel } from '@turnyard/scripted-model';
import { clientOf, eventually, freePort, runProcess, scratch, startProcess, startServer } from '@turnyard/testing';
import { shipped } from './shipped.fixture';

const METRICS_TOKEN = 'the-token-of-the-scraper';
const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';

let server, port;

async function query(expr) {
  const filled = expr.replaceAll(/\$__(range|rate_interval)/g, '5m').replaceAll(/\$\w+/g, '.*');
  const answer = await (
    await fetch(`http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query: filled })}`)
  ).json();
  expect(answer).toMatchObject({ status: 'success' });
  return answer.data.result.map(({ value }) => Number(value[1])).filter(Number.isFinite);
}

async function startPrometheus() {
  const job = {
    job_name: 'turnyard',
    // It is the time limit too, and a scrape that is given up may be the one that shows a new series at zero.
    scrape_interval: '2s',
    authorization: { credentials: METRICS_TOKEN },
    static_configs: [{ targets: [server.httpAddress] }],
  };
  const cwd = scratch({ 'prometheus.yml': JSON.stringify({ scrape_configs: [job] }) });
  port = await freePort();
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', '--scrape.discovery-reload-interval=100ms'];
  await startProcess('prometheus', [...args, `--web.listen-address=127.0.0.1:${port}`], /ready to receive/, { cwd });
  await eventually(async () => expect(await query('up')).toEqual([1]));
}

/** An agent that runs a command, has a read refused, and then meets its budget. */
async function run({ turnyard }) {
  const calls = [
    { name: 'exec_in_container', arguments: { command: 'echo hello' } },
    { name: 'read_file_segments', arguments: { file_path: 'missing' } },
  ];
  const model = await startScriptedModel(({ index }) => ({ text: 'Working.', calls: [calls[index % 2]] }));
  await turnyard.budgets.setBudget({ period: 'BUDGET_PERIOD_MONTH', limitUsd: '50', limitTokens: 1e7 });
  expect((await server.cli(['workspace', 'create', 'w'])).code).toBe(0);
  const options = { model: 'claude-sonnet-4-5', plan: 'p', workspace: 'w', messages: [{ text: 'Work.' }] };
  const session = await turnyard.startSession({ ...options, tools: calls.map(({ name }) => name) });
  // At its own port a service logs under its own name.
  const at = (name) => clientOf(server.services[name], server.token);
  for (let turn = 1; turn <= 3; turn++) {
    const prompt = await at('prompt-renderer').renderer.render({ session: session.id }, { traceparent });
    const answer = await fetch(`${model.url}/v1/messages`, { method: 'POST', body: prompt.body });
    const reply = await session.record(prompt, await answer.text());
    await at('tool-gateway').session(session.id).runCalls(reply, { traceparent });
  }
  await model.close();
  await turnyard.budgets.setBudget({ session: session.id, limitTokens: 1 });
  await expect(session.render()).rejects.toMatchObject({ code: 'BUDGET_EXCEEDED' });
  expect((await server.cli(['workspace', 'reset', 'w'])).code).toBe(0);
  return session.id;
}

let session;

beforeAll(async () => {
  // A Secret made from a file ends in a newline.
  server = await startServer({ env: { TURNYARD_METRICS_TOKEN: `${METRICS_TOKEN}\n`, TURNYARD_LOG_LEVEL: 'info' } });
  await startPrometheus();
  session = await run(server);
  // A series that is born with its one and only turn.
  const reply = { id: 'r', model: 'gpt-5', usage: { prompt_tokens: 1000, completion_tokens: 10 } };
  await server.turnyard.spend.recordUsage({ reply: JSON.stringify(reply), plan: 'once' });
});

const panels = Object.values(shipped).flatMap((dashboard) => dashboard.panels);

it("has totals that agree with the ledger's", async () => {
  const { total } = await server.turnyard.spend.spend({});
  const shown = (title) => query(panels.find((panel) => panel.title === title).targets[0].expr);
  await eventually(async () => {
    expect(await Promise.all(['Turns', 'Tokens', 'Spend'].map(shown))).toEqual([
      [4],
      [total.tokens.total],
      [expect.closeTo(Number(total.costUsd), 12)],
    ]);
  });
});

it("does not lose a series' first turn to increase()", async () => {
  await eventually(async () =>
    expect((await query('increase(turnyard_turns_total{plan="once"}[5m])'))[0]).toBeGreaterThanOrEqual(1),
  );
});

it.each(panels.map((panel) => [panel.title, panel]))('finds data for %s', async (_, { targets }) => {
  for (const { expr } of targets) await eventually(async () => expect(await query(expr)).not.toEqual([]), 7000);
});

it('puts spend per turn first', () => expect(shipped['token-cost'].panels[0].title).toBe('Spend per turn'));

it("follows Prometheus's naming rules, and has no session in a label", async () => {
  const metrics = await server.metrics();
  const input = `${metrics.match(/^(# \w+ )?turnyard_.*$/gm).join('\n')}\n`;
  expect(await runProcess('promtool', ['check', 'metrics'], { input })).toMatchObject({ code: 0, stderr: '' });
  expect(metrics).not.toContain(session);
});

it("carries a client's traceparent to the log of every service", () => {
  const lines = server.output().split('\n');
  const services = lines.filter((line) => line.includes(traceparent)).map((line) => JSON.parse(line).service);
  expect(new Set(services)).toEqual(
    new Set(['ledger', 'prompt-renderer', 'tool-gateway', 'sandbox-scheduler', 'workspace-host']),
  );
});
