import { randomUUID } from 'node:crypto';
import {
  atEnd,
  clientOf,
  connectPostgres,
  eventually,
  followHint,
  scratch,
  startPostgres,
  startServer,
} from '@turnyard/testing';
import { everyService, stockClient } from './rpcs.fixture';
import { MODEL, populate, SECRET, valuesFor } from './tenant.fixture';

let server, database, stock, rpcs, routes, owner, owned;
const tokens = [];
const isFor =
  (...roles) =>
  ({ allow }) =>
    allow.some((role) => roles.includes(role.replace('ROLE_', '')));
const isOfTenants = isFor('AGENT', 'VIEWER', 'APPROVER', 'ADMIN');

async function newKey(tenant, role, name = `an-${role}`) {
  const { token } = await clientOf(server.address, `@${tenant}:${server.token}`).keys.createKey({
    name,
    role: `ROLE_${role}`,
  });
  tokens.push(token);
  return token;
}

async function newTenant(name = `t-${randomUUID()}`) {
  await server.turnyard.tenants.createTenant({ tenant: { name } });
  return newKey(name, 'ADMIN');
}

async function rowsOf(tenant) {
  const { rows } = await database.query(`select table_name as name from information_schema.columns
    join information_schema.tables using (table_schema, table_name)
    where table_schema = 'public' and table_type = 'BASE TABLE' and column_name = 'tenant' order by 1`);
  const tables = {};
  for (const { name } of rows) {
    const query = `select to_jsonb(t)::text as row from ${name} t where tenant like $1 order by 1`;
    tables[name] = (await database.query(query, [tenant])).rows.map(({ row }) => row);
  }
  return tables;
}

const mcp = (token, { workspace, session }) =>
  fetch(`http://${server.httpAddress}/mcp?${new URLSearchParams({ workspace, session })}`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'read_file_segments', arguments: { file_path: 'a.txt' } },
    }),
  }).then((response) => response.text());

beforeAll(async () => {
  const postgres = await startPostgres();
  server = await startServer({ env: { TURNYARD_DATABASE_URL: postgres.url, TURNYARD_LOG_LEVEL: 'debug' } });
  database = await connectPostgres(postgres.url);
  stock = stockClient(server.address);
  rpcs = await stock.rpcs(server.token);
  routes = [...(await server.metrics()).matchAll(/requests_total\{rpc_service="http",rpc_method="(.*?)"/g)].map(
    ([, path]) => path,
  );
  owner = await newTenant('owner');
  owned = await populate(clientOf(server.address, owner));
});

it('finds every service by reflection, and a declared role on each RPC', () => {
  const served = new Set(rpcs.map(({ method }) => method.parent.typeName));
  // The daemon runs only in a sandbox, with tokens of its own.
  expect(everyService.filter((name) => !served.has(name))).toEqual(['turnyard.daemon.v1.DaemonService']);
  expect(rpcs.filter(({ allow }) => allow.length === 0)).toEqual([]);
  // A new route needs its own case among those of another tenant, below.
  expect(routes.sort()).toEqual(['/mcp', '/metrics']);
});

it.each([undefined, 'ty_unknown', 'tys_forged', '@owner:'])('gives nothing for the token %s', async (token) => {
  const reflection = ['v1', 'v1alpha'].map(
    (version) => `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
  );
  for (const path of [...rpcs.map((rpc) => rpc.path), ...reflection])
    expect({ path, ...(await stock.send(path, token)) }).toMatchObject({ path, code: 'UNAUTHENTICATED', replies: [] });
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  for (const path of [...routes, '/console/api/listSessions'])
    expect((await fetch(`http://${server.httpAddress}${path}`, { method: 'POST', headers, body: '{}' })).status).toBe(
      401,
    );
});

it.each([
  ['AGENT', []],
  ['VIEWER', []],
  ['APPROVER', ['VIEWER']],
  ['ADMIN', ['AGENT', 'VIEWER', 'APPROVER']],
  ['OPERATOR', ['AGENT', 'VIEWER', 'APPROVER', 'ADMIN']],
])('refuses the role %s every RPC that is not for it, and every internal one', async (role, included) => {
  const token = role === 'OPERATOR' ? server.token : await newKey('default', role);
  const closed = rpcs.filter((rpc) => !isFor(role, ...included)(rpc));
  expect(closed.length).toBeGreaterThan(20);
  expect(closed.some(({ path }) => path.endsWith('/Approve'))).toBe(role === 'AGENT' || role === 'VIEWER');
  for (const { path } of closed)
    expect([path, (await stock.send(path, token)).code]).toEqual([path, 'PERMISSION_DENIED']);
});

// A field that is checked first could hide another that is not, so each RPC gets all names, each alone, and none.
const choices = [
  ['workspace', 'plan', 'name', 'session', 'approval', 'sandbox'],
  ['workspace'],
  ['session'],
  ['plan'],
  [],
];
const only = (keys, names) =>
  Object.fromEntries(Object.keys(names).map((key) => [key, keys.includes(key) ? names[key] : '']));

it.each([
  ['another workspace', () => [{ workspace: 'elsewhere' }]],
  ['another session', () => [{ session: 'elsewhere' }]],
  ['another workspace, exchanged for a session here,', () => [{ workspace: 'elsewhere' }, { session: owned.session }]],
])("shows a token for %s nothing of its own tenant's", async (_, exchanges) => {
  let token = owner;
  for (const reach of exchanges()) ({ token } = await clientOf(server.address, token).identity.exchangeToken(reach));
  const known = exchanges().flatMap(Object.values);
  // The policy holds for every agent of the tenant.
  for (const rpc of rpcs.filter(isFor('AGENT')).filter(({ method }) => method.name !== 'GetPolicy'))
    for (const keys of choices) {
      const { raw, details } = await stock.call(rpc, token, valuesFor(rpc, only(keys, owned)));
      const unsent = Object.keys(owned)
        .filter((key) => !keys.includes(key) && !known.includes(owned[key]))
        .map((key) => owned[key]);
      expect([rpc.path, keys, [SECRET, ...unsent].filter((text) => (raw + details).includes(text))]).toEqual([
        rpc.path,
        keys,
        [],
      ]);
    }
});

it("does not take the same request from another workspace's token for a repeat", async () => {
  async function startIn(workspace) {
    await server.turnyard.workspaces.create(workspace);
    const agent = await server.turnyard.asAgent({ workspace });
    atEnd(agent.close);
    return agent.renderer.createSession({ session: 'twice', model: MODEL, messages: [{ text: 'Go.' }] });
  }
  expect(await startIn('first')).toMatchObject({ workspace: 'first' });
  await expect(startIn('second')).rejects.toMatchObject({ code: 'SESSION_EXISTS' });
});

describe("another tenant's admin, with the owner's names", () => {
  const unused = { workspace: 'other-ws', plan: 'other-plan', name: 'other-key' };
  const ghostOf = (names) =>
    Object.fromEntries(
      Object.entries(names).map(([key, name]) => [
        key,
        unused[key] ?? name.replace(/.$/, (last) => (last === '0' ? '1' : '0')),
      ]),
    );
  /** Leaves out what differs between any two calls: the names that were sent, new ids, tokens and times. */
  const shapeOf = (text, names) =>
    Object.values(names)
      .reduce((rest, name) => rest.replaceAll(name, 'NAME'), text)
      .replace(/ty_[\w-]+|[\da-f-]{12,}|#\d+|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '…');

  it('is answered by every RPC and route as if they were not in use, and changes nothing', async () => {
    const before = await eventually(async () => {
      const first = await rowsOf('owner');
      expect(await rowsOf('owner')).toEqual(first);
      return first;
    });
    const ghost = ghostOf(owned);
    for (const rpc of rpcs.filter(isOfTenants)) {
      // What one RPC makes under these names must not be found by the next.
      const strangers = await Promise.all([newTenant(), newTenant()]);
      for (const keys of choices) {
        const [real, unreal] = await Promise.all(
          [owned, ghost].map(async (all, index) => {
            const names = only(keys, all);
            const { raw, ...outcome } = await stock.call(rpc, strangers[index], valuesFor(rpc, names));
            expect(raw + outcome.details).not.toContain(SECRET);
            return shapeOf(JSON.stringify([rpc.path, keys, outcome]), all);
          }),
        );
        expect(real).toBe(unreal);
        expect(real).not.toMatch(/INTERNAL|owner/);
      }
    }
    const stranger = await newTenant();
    expect(shapeOf(await mcp(stranger, owned), owned)).toBe(shapeOf(await mcp(stranger, ghost), ghost));
    const asStranger = { headers: { authorization: `Bearer ${stranger}` } };
    expect((await fetch(`http://${server.httpAddress}/metrics`, asStranger)).status).toBe(403);

    // The ledger's own upkeep moves usage into its sums.
    const lasting = ({ unfolded_usage, ...tables }) =>
      Object.entries(tables).filter(([name]) => !name.startsWith('spend_'));
    expect(lasting(await rowsOf('owner'))).toEqual(lasting(before));
    const { text } = await clientOf(server.address, owner).tools.call({
      ...owned,
      name: 'exec_in_container',
      args: { command: 'ls' },
    });
    expect(text).toMatch(/^a\.txt\nb\.txt\n/m);
    expect(text).not.toContain('new.txt');
  }, 180_000);

  it('sent requests that do find those things for their owner', async () => {
    const endsSomething = ({ path }) =>
      ['Kill', 'Reset', 'Rollback', 'EndSession', 'DeleteWorkspace'].findIndex((word) => path.includes(`/${word}`));
    expect(await mcp(owner, owned)).toContain(SECRET);
    const missed = [];
    for (const rpc of rpcs.filter(isOfTenants).sort((a, b) => endsSomething(a) - endsSomething(b))) {
      const { code, details } = await stock.call(rpc, owner, valuesFor(rpc, owned));
      if (!/^(OK|ALREADY_EXISTS|FAILED_PRECONDITION)$/.test(code) && !details.startsWith('RESERVATION_'))
        missed.push(`${rpc.path} ${details}`);
    }
    expect(missed).toEqual([]);
  });
});

describe('at once', () => {
  it('a stopped session loses its running command, and can call nothing more', async () => {
    const { turnyard } = server;
    await turnyard.workspaces.create('stopped', { from: scratch({ 'a.txt': 'a' }) });
    const session = await turnyard.startSession({
      model: MODEL,
      workspace: 'stopped',
      tools: ['read_file_segments', 'exec_in_container'],
      messages: [{ text: 'Go.' }],
    });
    const agent = await turnyard.asAgent({ session: session.id, workspace: 'stopped' });
    atEnd(agent.close);
    const read = () =>
      agent.tools.call({ name: 'read_file_segments', args: { file_path: 'a.txt' } }).then(
        ({ error }) => error?.errorCode,
        ({ code }) => code,
      );
    expect(await read()).toBeUndefined();
    const command = { name: 'exec_in_container', args: { command: 'echo started; sleep 500' } };
    const events = agent.tools.stream(command)[Symbol.asyncIterator]();
    await events.next();
    await session.end('SESSION_STATE_STOPPED');
    expect(await read()).toBe('SESSION_ENDED');
    expect(JSON.stringify(await events.next())).toContain('"errorCode":"CANCELLED"');
    await expect(agent.session(session.id).render()).rejects.toMatchObject({ code: 'SESSION_ENDED' });
  });

  it("a deleted workspace's session ends, and so does not work in a new one of that name", async () => {
    const { turnyard } = server;
    await turnyard.workspaces.create('reused');
    const { id } = await turnyard.startSession({ model: MODEL, workspace: 'reused', messages: [{ text: 'Go.' }] });
    await turnyard.workspaces.delete('reused');
    await turnyard.workspaces.create('reused');
    const write = { session: id, name: 'write_file', args: { file_path: 'a.txt', content: 'a' } };
    expect((await turnyard.tools.call(write)).error?.errorCode).toBe('SESSION_ENDED');
  });

  it('a suspended tenant loses its tokens, its running command and its sandbox, until it is resumed', async () => {
    const token = await newTenant('paused');
    const turnyard = clientOf(server.address, token);
    await turnyard.workspaces.create('w');
    const command = { workspace: 'w', name: 'exec_in_container', args: { command: 'echo started; sleep 500' } };
    const events = turnyard.tools.stream(command)[Symbol.asyncIterator]();
    await events.next();
    const cutOff = events.next().catch(({ code }) => code);
    const everywhere = () =>
      Promise.all(
        [server.address, ...Object.values(server.services)].map(
          async (address) => (await stockClient(address).send('/turnyard.rpc.v1.LinkService/Exchange', token)).details,
        ),
      );
    expect(new Set(await everywhere())).toEqual(new Set(['OK']));
    const itsSandboxes = async () =>
      (await server.turnyard.sandboxes.list()).filter(({ tenant }) => tenant === 'paused');
    expect(await itsSandboxes()).toHaveLength(1);

    await server.turnyard.tenants.suspendTenant({ name: 'paused' });
    for (const details of await everywhere()) expect(details).toMatch(/^TENANT_SUSPENDED/);
    expect(await cutOff).toBe('TENANT_SUSPENDED');
    await eventually(async () => expect(await itsSandboxes()).toEqual([]));

    const again = () => turnyard.tools.call({ ...command, args: { command: 'echo again' } });
    const { text } = await followHint('TENANT_SUSPENDED', again(), async () => {
      expect((await server.cli(['tenant', 'resume', 'paused'])).stdout).toContain('is active');
      return again();
    });
    expect(text).toContain('again');
  });
});

it('has no token in a log, a metric or the database, which has the prompts and the audit', async () => {
  const rows = JSON.stringify(await rowsOf('%'));
  const places = [server.output(), await server.metrics(), rows].join('\n');
  expect(places).toContain('"msg":"call"');
  expect(places).not.toMatch(/tys?_[\w-]{40}/);
  for (const token of [server.token, ...tokens]) expect(rows).not.toContain(Buffer.from(token).toString('hex'));
});

it("has a tenant on every row that is not the install's own", async () => {
  const { rows } = await database.query(`select table_name from information_schema.columns
    join information_schema.tables using (table_schema, table_name)
    where table_schema = 'public' and table_type = 'BASE TABLE' and table_name not like 'kysely%'
    group by 1 having not bool_or(column_name = 'tenant' and is_nullable = 'NO') order by 1`);
  // Nodes, their failures, and a queue of other rows' ids.
  expect(rows.map((row) => row.table_name)).toEqual(['hosts', 'pool_failures', 'unfolded_usage']);
});
