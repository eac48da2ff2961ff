import * as fc from 'fast-check';
import { decide, DECISIONS, parsePolicy, rulesOf, withWaitTool } from '../index';

const policy = (rules, planRules = []) => ({
  rules: rulesOf(parsePolicy({ rules }).rules),
  planRules: rulesOf(parsePolicy({ rules: planRules }).rules),
});

test('with no rule, what leaves the system asks and the rest is allowed', () => {
  const decided = (name) => decide(policy([]), name).decision;
  expect(['send_mail', 'git_push', 'create_calendar_event', 'write_file'].map(decided)).toEqual([
    'ask',
    'ask',
    'ask',
    'allow',
  ]);
});

test.each([
  [['a@EXAMPLE.com', 'b@mail.example.com'], 'allow'],
  [['a@example.com', 'b@notexample.com'], 'ask'],
  [['a@example.com.evil.test'], 'ask'],
  [['example.com@evil.test'], 'ask'],
  [['a@example.com', 'b@other.test', 'c@press.example.com'], 'deny'],
])('each recipient is decided alone, by the first rule that matches: %j gets %s', (to, decision) => {
  const rules = [
    { tool: 'send_mail', recipient_domains: ['Press.example.com'], decision: 'deny' },
    { tool: 'send_mail', recipient_domains: ['example.com', '*.example.com'], decision: 'allow' },
  ];
  expect(
    decide(
      policy(rules),
      'send_mail',
      to.map((recipient) => ({ recipient })),
    ).decision,
  ).toBe(decision);
});

test.each([
  ['origin', 'agent/a/b', 'allow'],
  ['origin', 'agent', 'ask'],
  ['mirror', 'agent/a', 'ask'],
  ['mirror', 'release-1.0-final', 'deny'],
  ['mirror', 'release-final', 'ask'],
])('a rule needs all its conditions: %s %s gets %s', (remote, branch, decision) => {
  const rules = [
    { tool: 'git_push', remotes: ['origin'], branches: ['agent/*'], decision: 'allow' },
    { tool: 'git_push', branches: ['release-*-final'], decision: 'deny' },
  ];
  expect(decide(policy(rules), 'git_push', [{ remote, branch }]).decision).toBe(decision);
});

test("no plan loosens the tenant's decision", async () => {
  const tools = ['send_mail', 'write_file'];
  const rules = fc.array(fc.record({ tool: fc.constantFrom('*', ...tools), decision: fc.constantFrom(...DECISIONS) }));
  const rank = (each, name) => DECISIONS.indexOf(decide(each, name).decision);
  await fc.assert(
    fc.property(
      rules,
      rules,
      fc.constantFrom(...tools),
      (own, plan, name) => rank(policy(own, plan), name) >= rank(policy(own), name),
    ),
  );
});

test('a model is told how to wait only if it may have to', () => {
  expect(withWaitTool(['write_file'], policy([]))).toEqual(['write_file']);
  expect(withWaitTool(['write_file'], policy([], [{ tool: '*', decision: 'ask' }]))).toEqual([
    'write_file',
    'wait_for_approval',
  ]);
});

test.each([
  [{ tool: 'sendmail' }, 'rules[0].tool'],
  [{ domains: ['example.com'] }, '"domains"'],
  [{ branches: ['main'] }, 'only for git_push'],
  [{ recipient_domains: [] }, 'recipient_domains'],
  [{ recipient_domains: ['@example.com'] }, 'such as example.com'],
  ...['refs/heads/main', 'origin/main', 'release/', '{main,master}'].map((branch) => [
    { tool: 'git_push', branches: [branch] },
    'such as main',
  ]),
])('a rule with %j, which would not do what it seems to, is refused', (change, fault) =>
  expect(() => policy([{ tool: 'send_mail', decision: 'deny', ...change }])).toThrow(fault),
);
