// Approved calls on two gateways, each a process of its own, with PostgreSQL and Redis.
import { limits } from '@turnyard/limits';
import { ApprovalState, connect, Outcome } from '@turnyard/sdk';
import {
  atEnd,
  clientOf,
  connectPostgres,
  eventually,
  freePort,
  startLedger,
  startPostgres,
  startRedis,
  startService,
  TEST_ADMIN_KEY,
} from '@turnyard/testing';
import { Redis } from 'ioredis';
import { auditOf, toolsIn } from '../calls/tools.fixture';
import { startSmtp } from '../outward/servers.fixture';
import { held, mail } from './approvals.fixture';

let postgres, redis, smtp, ledger, turnyard, gateways, database;

async function startGateway(change = {}, env = smtp.env) {
  const gateway = await startService('tool-gateway', {
    ...env,
    TURNYARD_LEDGER_ADDRESS: ledger.address,
    TURNYARD_SCHEDULER_ADDRESS: `127.0.0.1:${await freePort()}`,
    TURNYARD_REDIS_URL: redis.url,
    TURNYARD_CALL_LEASE_SECONDS: '2',
    TURNYARD_MAIL_SERVERS: JSON.stringify([{ ...smtp.setting, tenant: '*', ...change }]),
  });
  return { ...gateway, tools: toolsIn(clientOf(gateway.address), '') };
}

const ask = (...args: Parameters<typeof mail>) => held(turnyard, gateways[0].tools, 'send_mail', mail(...args));
const ended = ({ id }) => turnyard.approvals.waitApproval({ approval: id, timeoutSeconds: 50 });

async function replaceGateways(signal, ...args) {
  await Promise.all(gateways.map(({ kill }) => kill(signal)));
  gateways = [await startGateway(...args)];
}

beforeAll(async () => {
  [postgres, redis, smtp] = await Promise.all([startPostgres(), startRedis(), startSmtp()]);
  ledger = await startLedger(postgres.url);
  turnyard = clientOf(ledger.address);
  gateways = await Promise.all([startGateway(), startGateway()]);
  database = await connectPostgres(postgres.url);
});

test('however many people click, each mail goes once through BullMQ, or is rejected and never goes', async () => {
  const subjects = Array.from({ length: 12 }, (_, index) => `race ${index}`);
  const states = await Promise.all(
    subjects.map(async (subject, index) => {
      const request = await ask(subject);
      const reject = () => turnyard.approvals.reject({ approval: request.id });
      const clicks = [request.approve, request.approve, request.approve, ...(index % 2 ? [reject] : [])];
      await Promise.allSettled((index % 4 === 1 ? clicks.reverse() : clicks).map((click) => click()));
      return (await ended(request)).state;
    }),
  );
  const sent = subjects.map((subject) => smtp.mails(subject).length);
  expect(states).toEqual(sent.map((count) => [ApprovalState.REJECTED, ApprovalState.SUCCEEDED][count]));
  expect(await auditOf(turnyard, { tool: 'send_mail' })).toHaveLength(2 * subjects.length);
  const store = new Redis(redis.url);
  const jobs = await store.get('{turnyard}:approvals:id').finally(() => store.disconnect());
  expect(Number(jobs)).toBeGreaterThanOrEqual(subjects.length / 2);
});

test('a gateway that is killed in mid-mail leaves an unknown outcome, and nothing sends it again', async () => {
  const request = await ask('killed', 'slow@example.org');
  await request.approve();
  await eventually(() => expect(smtp.mails('killed')).toHaveLength(1));
  await replaceGateways('SIGKILL');
  expect(await ended(request)).toMatchObject({ state: ApprovalState.UNKNOWN, errorCode: 'OUTCOME_UNKNOWN' });
  expect((await request.approve()).state).toBe(ApprovalState.UNKNOWN);
  expect((await auditOf(turnyard, { approval: request.id })).map(({ outcome }) => outcome)).toEqual([
    Outcome.HELD,
    Outcome.UNKNOWN,
  ]);
  expect(smtp.mails('killed')).toHaveLength(1);
});

test('with Redis gone a mail still goes, and a gateway that is stopped sees it through', async () => {
  await redis.kill('SIGKILL');
  const request = await ask('stopped', 'slow@example.org');
  await request.approve();
  await eventually(() => expect(smtp.mails('stopped')).toHaveLength(1));
  const replaced = replaceGateways('SIGTERM');
  await eventually(() => expect(fetch(`http://${gateways[0].httpAddress}/`)).rejects.toThrow());
  smtp.answerSlowMail();
  expect((await ended(request)).state).toBe(ApprovalState.SUCCEEDED);
  await replaced;
});

test('the database keeps a request and its decision as they are, and a change past that does not run', async () => {
  const request = await ask('pinned');
  for (const statement of [
    'delete from approvals',
    "update approvals set state = 'APPROVAL_STATE_APPROVED'",
    "update approvals set approver = 'x'",
    "update calls set decision = 'allow'",
    'update approvals set action = null',
  ])
    await expect(database.query(statement)).rejects.toThrow('append-only');
  await database.query(`alter table approvals disable trigger keeps_facts;
    update approvals set action = decode(replace(encode(action, 'escape'), 'ada@', 'eve@'), 'escape') where id = '${request.id}'`);
  await request.fails('APPROVAL_OUTDATED');
  expect(smtp.mails('pinned')).toEqual([]);
});

test("a tenant's requests are its own, are bounded, and do not run while it is suspended", async () => {
  await turnyard.tenants.createTenant({ tenant: { name: 'other' } });
  const [other, calls] = [ledger, gateways[0]].map(({ address }) =>
    connect({ address, token: TEST_ADMIN_KEY, tenant: 'other' }),
  );
  atEnd(() => [other, calls].forEach(({ close }) => close()));
  const tools = toolsIn(calls, '');
  const { id: approval } = await held(other, tools, 'send_mail', mail('suspended'));
  await expect(turnyard.approvals.approve({ approval })).rejects.toMatchObject({ code: 'APPROVAL_NOT_FOUND' });

  await database.query(`insert into approvals select (jsonb_populate_record(a, jsonb_build_object(
    'id', gen_random_uuid(), 'digest', n, 'announce_at', null))).*
    from approvals a, generate_series(2, ${limits.pendingApprovals}) n where id = '${approval}'`);
  await tools.fails('LIMIT_EXCEEDED', 'send_mail', mail('one too many'));
  await ask('of another tenant');

  // Both at once, as no gateway must come between them.
  await database.query(`update tenants set suspended = true where tenant = 'other';
    update approvals set state = 'APPROVAL_STATE_APPROVED' where id = '${approval}'`);
  const outcome = () => database.query(`select error_code from approvals where id = '${approval}'`);
  await eventually(async () => expect((await outcome()).rows).toEqual([{ error_code: 'TENANT_SUSPENDED' }]));
  expect(smtp.mails('suspended')).toEqual([]);
});

test('nothing is sent from another address than was shown, or to a server whose certificate is not trusted', async () => {
  const request = await ask('moved');
  await replaceGateways('SIGKILL', { from: 'other@example.com' }, { SMTP_PASSWORD: smtp.env.SMTP_PASSWORD });
  await request.approve();
  expect((await ended(request)).errorCode).toBe('APPROVAL_OUTDATED');
  expect((await (await ask('moved')).fails('DELIVERY_FAILED')).message).toContain('certificate');
  expect(smtp.mails('moved')).toEqual([]);
});
