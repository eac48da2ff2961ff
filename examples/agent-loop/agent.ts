// A whole agent: npx tsx examples/agent-loop/agent.ts WORKSPACE "TASK"
import Anthropic from '@anthropic-ai/sdk';
import { connect, formatUsd } from 'turnyard';

const [workspace, text] = process.argv.slice(2);
using turnyard = connect();
// A request is sent once, since its turn has reserved the cost of one.
const anthropic = new Anthropic({ maxRetries: 0 });
const headers = { 'content-type': 'application/json' };

const session = await turnyard.startSession({ model: 'claude-sonnet-4-5', workspace, messages: [{ text }] });
for (let continues = true; continues;) {
  const prompt = await session.render();
  const answer = await anthropic.post('/v1/messages', { body: prompt.body, headers });
  const reply = await session.record(prompt, answer);
  console.log(`${formatUsd(reply.usage?.costUsd)} ${reply.text}`);
  await session.runCalls(reply);
  continues = reply.continues;
}
await session.end();
