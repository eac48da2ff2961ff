import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { atEnd, scratch, startServer } from '@turnyard/testing';

let server;
beforeAll(async () => void (server = await startServer()));

/** A server that gives every request the same reply, with a status of success. */
async function gatewayOf(reply) {
  const paths = [];
  const gateway = createServer((request, response) => {
    paths.push(request.url);
    request.resume().on('end', () => response.end(JSON.stringify(reply)));
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => gateway.close().closeAllConnections());
  return { paths, url: `http://127.0.0.1:${gateway.address().port}` };
}

function run(plan, ...args) {
  const stages = [{ name: 'one', instructions: 'Go.' }];
  const directory = scratch({ 'plan.json': JSON.stringify({ ...plan, stages }) });
  return server.cli(['run', join(directory, 'plan.json'), ...args]);
}

test("a reply that reports a failure is tried again, and then ends the run with the provider's message", async () => {
  const { url, paths } = await gatewayOf({ status: 'failed', error: { message: 'Out of order' }, output: [] });
  expect(await run({ name: 'failed', model: 'gpt-5', base_url: url, parameters: { stream: false } })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/MODEL_FAILED.*Out of order/),
  });
  expect(paths).toHaveLength(6);
});

test("another model goes to the plan's endpoint, and another format must name its own", async () => {
  const { url, paths } = await gatewayOf({ choices: [{ message: { content: 'Done.' }, finish_reason: 'stop' }] });
  const plan = { name: 'gateway', model: 'gpt-5', provider: 'openai-chat', base_url: url };
  expect(await run(plan, '--model', 'claude-sonnet-4-5')).toMatchObject({ code: 0 });
  expect((await run(plan, '--provider', 'anthropic')).stderr).toMatch(/base_url is for openai-chat.*--base-url/s);
  expect(paths).toEqual(['/chat/completions']);
});
