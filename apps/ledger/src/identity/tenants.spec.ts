import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { connect } from '@turnyard/sdk';
import {
  atEnd,
  cli,
  clientOf,
  eventually,
  followHint,
  scratch,
  seedPglite,
  startLedger,
  startPostgres,
  TEST_ADMIN_KEY,
  startIssuer,
} from '@turnyard/testing';
import { generateKeyPair, UnsecuredJWT } from 'jose';
import { readTenantsFile } from './tenants-file';

const [CI, BOSS, OLD, LEAD] = ['ci', 'boss', 'old', 'lead'].map(
  (name) => `ty_${name}-key-0123456789-0123456789-0123456789`,
);
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const directory = scratch({ boss: `\uFEFF${BOSS}\r\n` });
const path = join(directory, 'tenants.yaml');
let issuer, postgres, ledger, operator;

async function startWith(tenants) {
  const issuers = `issuers:\n  - { url: "${issuer.url}", audience: turnyard }\n  - { url: "${issuer.url}/gone", audience: turnyard }`;
  writeFileSync(path, `\uFEFF${issuers}\ntenants:${tenants}`.replaceAll('\n', '\r\n'));
  ledger = await startLedger(postgres.url, { TURNYARD_TENANTS_FILE: path, KUBECONFIG: issuer.kubeconfig });
  operator = clientOf(ledger.address);
}

const as = (token) => clientOf(ledger.address, token);
const whoIs = async (token) =>
  as(await token)
    .identity.getCaller({})
    .then(
      ({ tenant, role }) => `${tenant} ${role}`,
      ({ code }) => code,
    );
const run = (line, env = {}) =>
  cli(line.split(' '), { env: { TURNYARD_ADDRESS: ledger.address, TURNYARD_TOKEN: TEST_ADMIN_KEY, ...env } });
const account = (name, claims) =>
  issuer.sign({ iss: 'https://cluster.test', sub: `system:serviceaccount:${name}`, ...claims });
const budgetsOfRed = async () => (await as(`@red:${TEST_ADMIN_KEY}`).budgets.listBudgets({})).budgets;

beforeAll(async () => {
  [issuer, postgres] = await Promise.all([startIssuer(), startPostgres()]);
  await startWith(`
  red:
    limits: { sandboxes: 2 }
    keys:
      - { name: ci, role: agent, sha256: ${sha256(CI)} }
      - { name: boss, role: Admin, file: boss }
      - { name: old, role: viewer, sha256: ${sha256(OLD)} }
    serviceAccounts: [{ namespace: red, name: runner, role: agent }]
    oidc:
      - { issuer: "${issuer.url}", claim: groups, value: red, role: viewer }
      - { issuer: "${issuer.url}", claim: email, value: lead@example.com, role: admin }
    budgets: [{ usd: 500 }, { period: day, tokens: 1000 }]
    policy: { rules: [{ tool: send_mail, decision: deny }] }
  blue:
    oidc: [{ issuer: "${issuer.url}", claim: groups, value: blue, role: agent }]
  empty:`);
});

describe('an OIDC token', () => {
  it('gets the highest role that its claims give', async () => {
    expect(await whoIs(issuer.sign({ groups: ['x', 'red'] }))).toBe('red ROLE_VIEWER');
    const lead = { groups: 'red', email: 'lead@example.com' };
    expect(await whoIs(issuer.sign(lead))).toBe('red ROLE_ADMIN');
    expect(await whoIs(issuer.sign({ ...lead, email_verified: false }))).toBe('red ROLE_VIEWER');
    expect(await whoIs(issuer.sign({ name: 'red' }))).toBe('PERMISSION_DENIED');
  });

  it('must choose among its tenants', async () => {
    const token = await issuer.sign({ groups: ['red', 'blue'] });
    const caller = await followHint('TENANT_AMBIGUOUS', as(token).identity.getCaller({}), () =>
      as(`@blue:${token}`).identity.getCaller({}),
    );
    expect(caller).toMatchObject({ tenant: 'blue', role: 'ROLE_AGENT' });
    for (const other of ['empty', 'nobody']) expect(await whoIs(`@${other}:${token}`)).toBe('PERMISSION_DENIED');
  });

  it('is refused unless its issuer signed it, for Turnyard, for now', async () => {
    const groups = ['red'];
    for (const token of [
      issuer.sign({ groups }, (await generateKeyPair('ES256')).privateKey),
      issuer.sign({ groups }, new Uint8Array(32)),
      new UnsecuredJWT({ groups, iss: issuer.url, aud: 'turnyard', sub: 'u', exp: 2 ** 32 }).encode(),
      issuer.sign({ groups, aud: 'other' }),
      issuer.sign({ groups, iss: 'https://other.test' }),
      issuer.sign({ groups, exp: undefined }),
    ])
      expect(await whoIs(token)).toBe('UNAUTHENTICATED');
    expect(await whoIs(issuer.sign({ groups, seconds: -60 }))).toBe('TOKEN_EXPIRED');
    expect(await whoIs(issuer.sign({ groups, iss: `${issuer.url}/gone` }))).toBe('UNAVAILABLE');
  });
});

describe("a service account's token", () => {
  it('is taken if Kubernetes vouches for it and a tenant lists it', async () => {
    expect(await whoIs(account('red:runner'))).toBe('red ROLE_AGENT');
    expect(await whoIs(account('blue:runner'))).toBe('PERMISSION_DENIED');
    expect(await whoIs(account('red:runner', { aud: 'https://cluster.test' }))).toBe('UNAUTHENTICATED');
    expect(await whoIs(account('red:runner', { seconds: -1 }))).toBe('TOKEN_EXPIRED');
    expect(await whoIs(account('red:runner', { iss: issuer.url }))).toBe('PERMISSION_DENIED');
  });

  it('is read again from its file, and keeps an agent narrow and alive', async () => {
    const tokenFile = join(scratch({ token: await account('red:runner', { seconds: 50 }) }), 'token');
    const turnyard = connect({ address: ledger.address, tokenFile });
    const agent = await turnyard.asAgent({ workspace: 'w' });
    atEnd(() => [turnyard, agent].forEach(({ close }) => close()));
    const secondsLeft = async () => ((await agent.identity.exchangeToken({})).expireTime - Date.now()) / 1000;
    expect(await secondsLeft()).toBeLessThan(50);
    writeFileSync(tokenFile, await account('red:runner', { seconds: 600 }));
    await eventually(async () => expect(await secondsLeft()).toBeGreaterThan(500));
    await expect(agent.identity.exchangeToken({ workspace: 'x' })).rejects.toMatchObject({ code: 'PERMISSION_DENIED' });
    expect((await agent.identity.getCaller({})).subject).toMatch(/^agent#\d+ of system:serviceaccount:red:runner$/);
  });
});

describe('the commands', () => {
  it('make, change and list a tenant', async () => {
    await run(
      `tenant create green --sandboxes 3 --disk-mib 9 --profile a --profile b --service-account agent=g/runner`,
    );
    const oidc = `--oidc approver=${issuer.url},groups=a=b`;
    const { stdout } = await run(
      `tenant set green --sandboxes none --calls-per-second 500 --remote main ${oidc} --json`,
    );
    const { tenant } = JSON.parse(stdout);
    expect(tenant).toMatchObject({ profiles: ['a', 'b'], remotes: ['main'], serviceAccounts: [{ namespace: 'g' }] });
    expect(tenant.limits).toEqual({ diskMib: 9, callsPerSecond: 500 });
    expect(await whoIs(issuer.sign({ groups: 'a=b' }))).toBe('green ROLE_APPROVER');
    expect((await run('tenant list')).stdout).toMatch(/^green +active +- +9 +500$/m);
    expect(await run('tenant set green --service-account root=a/b')).toMatchObject({ code: 2 });
  });

  it.each(['TURNYARD_TOKEN', 'TURNYARD_TOKEN_FILE', 'TURNYARD_TENANT'])(
    'take no default for an empty %s',
    async (name) => {
      const ran = await cli(['key', 'whoami'], { env: { TURNYARD_DATA_DIR: scratch(), [name]: '' } });
      expect(ran).toMatchObject({ code: 2, stderr: expect.stringMatching(/^INVALID_SETTING/) });
    },
  );

  it('run once a wrong setting is corrected', () =>
    followHint('INVALID_SETTING', run('key whoami', { TURNYARD_TENANT: '' }), ({ remediationHint }) =>
      run('key whoami', { [/TURNYARD_\w+/.exec(remediationHint)[0]]: 'red' }),
    ));

  it('name the address that gives no answer', async () => {
    const { code, stderr } = await run('key whoami', { TURNYARD_ADDRESS: `https://${ledger.address}` });
    expect(stderr).toMatch(new RegExp(`^UNAVAILABLE: .*\\n.*TURNYARD_ADDRESS is https://${ledger.address}`));
    expect(code).toBe(1);
  });

  it('exit when the server cannot start, and say why', async () => {
    const serve = (env) => cli(['serve', '--port', '0'], { env });
    const dataDir = scratch({ file: '' });
    await seedPglite(join(dataDir, 'ledger', 'pglite'));
    expect(await serve({ TURNYARD_DATA_DIR: dataDir, TURNYARD_PRICES_FILE: 'gone.yaml' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('gone.yaml'),
    });
    expect((await serve({ TURNYARD_DATA_DIR: join(dataDir, 'file') })).stderr).toMatch(/^INVALID_ARGUMENT: .*file/);
  });

  it('make a key, and revoke it with the tokens that came from it', async () => {
    const key = (await run('key create bot --tenant green --days 1')).stdout.trim();
    expect((await run('key whoami', { TURNYARD_TOKEN: key })).stdout).toMatch(/^bot#\d+: agent in the tenant green/);
    const child = (await as(key).identity.exchangeToken({})).token;
    const grandchild = (await as(child).identity.exchangeToken({})).token;
    expect(await whoIs(grandchild)).toBe('green ROLE_AGENT');
    await run('key revoke bot', { TURNYARD_TENANT: 'green' });
    for (const token of [key, child, grandchild]) expect(await whoIs(token)).toBe('UNAUTHENTICATED');
    expect((await run('key list --tenant green')).stdout).toMatch(/^bot +agent +revoked/m);
  });
});

it('ends the tokens of a member who is removed, even those exchanged meanwhile', async () => {
  const serviceAccounts = [{ namespace: 'gray', name: 'runner', role: 'ROLE_AGENT' }];
  await operator.tenants.createTenant({ tenant: { name: 'gray', serviceAccounts } });
  const { identity } = as(await account('gray:runner'));
  let last = await identity.exchangeToken({});
  const removed = operator.tenants.updateTenant({ tenant: { name: 'gray' } });
  for (let next; (next = await identity.exchangeToken({}).catch(() => undefined));) last = next;
  await removed;
  expect(await whoIs(last.token)).toBe('UNAUTHENTICATED');
});

it('names each fault of a request', async () => {
  const { tenants } = operator;
  const { keys } = as(BOSS);
  const profiles = Array.from({ length: limits.tenantListItems }, (_, index) => `p${index}`);
  await tenants.createTenant({ tenant: { name: 'full', profiles } });
  for (const [call, code, text] of [
    [
      () => tenants.createTenant({ tenant: { name: 'over', profiles: [...profiles, 'x'] } }),
      'INVALID_ARGUMENT',
      '1000',
    ],
    [() => tenants.createTenant({ tenant: { name: 'Team A' } }), 'INVALID_ARGUMENT', 'lower-case'],
    [() => tenants.createTenant({ tenant: { name: 'red' } }), 'TENANT_EXISTS', 'red'],
    [() => tenants.updateTenant({ tenant: { name: 'red' } }), 'TENANT_DECLARED', 'red'],
    [() => tenants.suspendTenant({ name: 'nobody' }), 'TENANT_NOT_FOUND', 'nobody'],
    [() => keys.createKey({ name: 'ci', role: 'ROLE_AGENT' }), 'KEY_EXISTS', 'ci'],
    [() => keys.createKey({ name: 'up', role: 'ROLE_OPERATOR' }), 'INVALID_ARGUMENT', 'role'],
    [() => keys.createKey({ name: 'up', role: 'ROLE_SERVICE' }), 'INVALID_ARGUMENT', 'role'],
    [() => operator.keys.revokeKey({ name: 'operator' }), 'KEY_NOT_FOUND', 'operator'],
    [() => as(`@blue:${BOSS}`).keys.listKeys({}), 'PERMISSION_DENIED', 'blue'],
  ])
    await expect(call()).rejects.toMatchObject({ code, message: expect.stringContaining(text) });
});

it('takes a name that is free, or one that a list shows', async () => {
  const { tenants } = operator;
  const create = (name) => tenants.createTenant({ tenant: { name } });
  await followHint('TENANT_EXISTS', create('red'), () => create('pink'));
  await followHint('TENANT_NOT_FOUND', tenants.suspendTenant({ name: 'pnik' }), async () =>
    tenants.suspendTenant({ name: /^p\w+/m.exec((await run('tenant list')).stdout)[0] }),
  );

  const { keys } = as(BOSS);
  const createKey = (name) => keys.createKey({ name, role: 'ROLE_AGENT' });
  await followHint('KEY_EXISTS', createKey('ci'), () => createKey('nightly'));
  await followHint('KEY_NOT_FOUND', keys.revokeKey({ name: 'nighty' }), async () =>
    keys.revokeKey({ name: /^n\w+/m.exec((await run('key list --tenant red')).stdout)[0] }),
  );
});

it('gives a page of the largest size, and no more', async () => {
  const { keys } = as(`@full:${TEST_ADMIN_KEY}`);
  const names = Array.from({ length: limits.pageSize + 1 }, (_, index) => `k${index}`);
  await Promise.all(names.map((name) => keys.createKey({ name, role: 'ROLE_AGENT' })));
  for (const pageSize of [limits.pageSize, limits.pageSize + 1]) {
    const { keys: first, nextPageToken } = await keys.listKeys({ pageSize });
    expect(first).toHaveLength(limits.pageSize);
    expect((await keys.listKeys({ pageToken: nextPageToken })).keys).toHaveLength(1);
  }
});

describe('the tenants file', () => {
  it.each([
    ['tenants: { a: { limit: {} } }', 'tenants.a: Unrecognized key: "limit"'],
    ['tenants: { Team: {} }', 'tenants.Team: needs 1 to 63 lower-case'],
    ['tenants: { a: { keys: [{ name: k, role: operator, file: boss }] } }', 'keys.0.role: must be agent'],
    ['tenants: { a: { keys: [{ name: k, role: agent }] } }', 'needs either sha256 or file'],
    ['tenants: { a: { oidc: [{ issuer: x, claim: c, value: v, role: agent }] } }', 'not among the issuers'],
    ['issuers: [{ url: "http://localhost.test", audience: a }]', 'must be an https URL'],
    ['tenants: { a: { budgets: [{ usd: 5 }, { period: month, tokens: 9 }] } }', 'a.budgets.1: has the period and plan'],
    ['tenants: [', 'line 1'],
  ])('refuses %s', (text, fault) => {
    expect(() => readTenantsFile(join(scratch({ file: text }), 'file'))).toThrow(fault);
  });

  it('keeps its budgets from an admin, who may set others', async () => {
    const { budgets } = as(BOSS);
    const refusal = { code: 'PERMISSION_DENIED', hint: expect.stringContaining('Change it in that file') };
    for (const period of ['BUDGET_PERIOD_DAY', 'BUDGET_PERIOD_MONTH']) {
      await expect(budgets.setBudget({ period, limitUsd: '9000' })).rejects.toMatchObject(refusal);
      await expect(budgets.deleteBudget({ period })).rejects.toMatchObject(refusal);
      await budgets.setBudget({ period, plan: 'own', limitUsd: '1' });
      await budgets.deleteBudget({ period, plan: 'own' });
    }
  });

  it('takes back what it no longer gives, and keeps a revoked key revoked', async () => {
    expect(await whoIs(OLD)).toBe('red ROLE_VIEWER');
    expect(await budgetsOfRed()).toMatchObject([{ limitUsd: '500' }, { limitTokens: 1000 }]);
    expect(await as(BOSS).policy.getPolicy({})).toMatchObject({ isDeclared: true, rules: [{ decision: 'deny' }] });
    const blue = await issuer.sign({ groups: 'blue' });
    const ofBlue = (await as(blue).identity.exchangeToken({})).token;
    const ofBoss = (await as(BOSS).identity.exchangeToken({})).token;
    await as(BOSS).keys.revokeKey({ name: 'ci' });
    const create = (name) => as(BOSS).keys.createKey({ name, role: 'ROLE_ADMIN' });
    const { token: made } = await followHint('KEY_EXISTS', create('ci'), () => create('lead'));
    const ofMade = (await as(made).identity.exchangeToken({})).token;
    const changed = { name: 'red', limits: { sandboxes: 5 } };
    const tenant = await followHint('TENANT_DECLARED', operator.tenants.updateTenant({ tenant: changed }), async () => {
      await ledger.kill();
      await startWith(`
  red:
    limits: { sandboxes: 5 }
    keys:
      - { name: ci, role: agent, sha256: ${sha256(CI)} }
      - { name: boss, role: admin, file: boss }
      - { name: lead, role: viewer, sha256: ${sha256(LEAD)} }
    budgets: [{ usd: "12.50" }]`);
      return (await operator.tenants.listTenants({})).tenants.find(({ name }) => name === 'red');
    });
    expect(tenant).toMatchObject(changed);
    for (const token of [CI, OLD, ofBlue, made, ofMade]) expect(await whoIs(token)).toBe('UNAUTHENTICATED');
    expect(await whoIs(LEAD)).toBe('red ROLE_VIEWER');
    expect(await whoIs(blue)).toBe('PERMISSION_DENIED');
    expect(await whoIs(ofBoss)).toBe('red ROLE_AGENT');
    expect(await budgetsOfRed()).toMatchObject([{ limitUsd: '12.5' }]);
    expect(await as(BOSS).policy.getPolicy({})).toMatchObject({ isDeclared: false, rules: [] });
  });

  it('is applied whole or not at all', async () => {
    const twice = `{ name: k, role: agent, sha256: ${sha256(TEST_ADMIN_KEY)} }`;
    await expect(startWith(`\n  late: { keys: [${twice}] }`)).rejects.toThrow('the text of another key');
    expect(await whoIs(BOSS)).toBe('red ROLE_ADMIN');
    expect(await whoIs(`@late:${TEST_ADMIN_KEY}`)).toBe('TENANT_NOT_FOUND');
  });
});
