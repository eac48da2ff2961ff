// Runs the scenarios of the official MCP conformance suite that apply to a server of text tools.
// The suite sends no token and calls tools of fixed names, so it talks through a relay that adds the one and renames the other.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { cleanUp, runProcess, startServer } from '@turnyard/testing';

const SUITE = '@modelcontextprotocol/conformance@0.1.16';
const SCENARIOS = [
  'server-initialize',
  'ping',
  'tools-list',
  'tools-call-simple-text',
  'tools-call-error',
  'tools-call-with-progress',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];
const COMMANDS: Record<string, string> = {
  test_simple_text: 'echo text',
  test_error_handling: 'exit 1',
  test_tool_with_progress: 'sleep 7',
};

function renamed(body: string): string {
  const message = JSON.parse(body || '{}') as { params?: { name?: string } };
  const command = COMMANDS[message.params?.name ?? ''];
  const params = { ...message.params, name: 'exec_in_container', arguments: { command } };
  return command ? JSON.stringify({ ...message, params }) : body;
}

const { turnyard, httpAddress } = await startServer();
const relay = createServer((request, response) => {
  const { 'content-length': length, ...headers } = request.headers;
  const options = { method: request.method, headers: { ...headers, authorization: `Bearer ${token}` } };
  const onward = forward(`http://${httpAddress}/mcp`, options, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  ).on('error', () => response.destroy());
  void text(request).then((body) => onward.end(renamed(body)));
});
await turnyard.workspaces.create('conformance');
const { token } = await turnyard.identity.exchangeToken({ workspace: 'conformance' });

try {
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}/mcp`;
  for (const scenario of SCENARIOS) {
    const args = ['--yes', SUITE, 'server', '--url', url, '--scenario', scenario];
    const { code, stdout, stderr } = await runProcess('npx', args);
    console.log(`${scenario}: ${code === 0 ? /Passed: .*/.exec(stdout)?.[0] : `FAILED\n${stdout}${stderr}`}`);
    if (code !== 0) process.exitCode = 1;
  }
  // The suite takes any text for a success, an envelope too.
  const codes = (await turnyard.audit.listAuditRecords({})).records.map(({ errorCode }) => errorCode || 'OK').join();
  if (codes !== 'OK,COMMAND_FAILED,OK') throw new Error(`The suite's three calls ended as ${codes}.`);
} finally {
  relay.close();
  await cleanUp();
}
