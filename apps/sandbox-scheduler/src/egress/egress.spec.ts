// Every host that these tests name, allowed or not, is a listener of their own on loopback.
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { limits } from '@turnyard/limits';
import { atEnd, eventually, followHint, scratch, startServer } from '@turnyard/testing';
import { newWorkspace } from '../workspace.fixture';
import { connectionsOf, INSTALL, registryFiles, serveFiles, USE } from './registries.fixture';

/** Not 127.0.0.1, which in a sandbox is the sandbox itself and so is not proxied. */
const OUTSIDE = '127.0.0.2';
const CURL = "curl -sS --noproxy ''";
const LARGE = randomBytes(20_000_000);

async function listen(listener, host) {
  let connections = 0;
  const ip = host === 'localhost' ? '127.0.0.1' : host;
  await once(listener.on('connection', () => connections++).listen(0, ip), 'listening');
  atEnd(() => (listener.closeAllConnections(), listener.close()));
  const { port } = listener.address();
  return { port, address: `${host}:${port}`, connections: () => connections };
}

function certificate() {
  const cwd = scratch();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test`;
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=DNS:localhost'], { cwd, stdio: 'pipe' });
  return { key: readFileSync(join(cwd, 'key'), 'utf8'), cert: readFileSync(join(cwd, 'cert'), 'utf8') };
}

async function echo(request, response) {
  const body = Buffer.concat(await request.toArray());
  response.end(
    request.url === '/large' ? LARGE : JSON.stringify({ url: request.url, ...request.headers, body: String(body) }),
  );
}

let server, registry, site, unlisted, flaky;
beforeAll(async () => {
  const tls = certificate();
  const files = {};
  registry = await listen(createTlsServer(tls, serveFiles(files)), 'localhost');
  site = await listen(createServer(echo), 'localhost');
  unlisted = await listen(createServer(echo), OUTSIDE);
  flaky = createServer(echo);
  const { address: closing } = await listen(flaky, OUTSIDE);
  const [npm, pip] = ['npm', 'pip'].map((name) => `https://${registry.address}/${name}/`);
  Object.assign(files, registryFiles(npm));
  const addresses = ['127.0.0.1', '::1'];
  const profiles = {
    default: {},
    packages: {
      egress: { registries: { npm, pip }, addresses, caCertificates: tls.key + tls.cert },
    },
    site: { egress: { hosts: [`localhost:${site.port}`, closing], addresses } },
    nameOnly: { egress: { hosts: [`localhost:${site.port}`] } },
  };
  server = await startServer({ env: { TURNYARD_PROFILES: JSON.stringify(profiles) } });
});

const audited = ({ name }) => connectionsOf(server.turnyard, name);

test('npm and pip install from registries with a private CA, and the packages outlast a reset', async () => {
  const workspace = await newWorkspace(server.turnyard, 'packages');
  await workspace.sh(INSTALL);
  expect(await workspace.sh('grep -c "PRIVATE KEY" $SSL_CERT_FILE; true')).toBe('0');
  await workspace.reset();
  expect(await workspace.sh(USE)).toBe('from npm\nfrom pip');
  expect(await audited(workspace)).toEqual(Array(registry.connections()).fill(`${registry.address} OK`));
  const { stdout } = await server.cli(['audit', '--workspace', workspace.name, '--tool', 'connect']);
  expect(stdout).toMatch(new RegExp(`sbx-\\w+ +${workspace.name} +connect +succeeded .*localhost`));
}, 180_000);

test('by default a sandbox has no proxy', async () => {
  const { exec, sh } = await newWorkspace(server.turnyard);
  expect(await sh('env | grep -ci proxy; true')).toBe('0');
  expect((await exec(`${CURL} -x 127.0.0.1:3128 ${unlisted.address}`)).output).toMatch(/connect to/i);
});

test('a listed name at a private address is refused until the address is listed too', async () => {
  const workspace = await newWorkspace(server.turnyard, 'nameOnly');
  const { code, output } = await workspace.exec(`${CURL} --fail-with-body localhost:${site.port}`);
  expect([code, site.connections()]).toEqual(['EGRESS_REFUSED', 0]);
  expect(output).toContain('has a private address');
});

describe('in a profile that lists a site', () => {
  let workspace, url;
  beforeAll(async () => {
    workspace = await newWorkspace(server.turnyard, 'site');
    url = `http://localhost:${site.port}`;
  });

  test('a request arrives as it was sent, but cannot name another Host, and shows nothing of the proxy', async () => {
    const sent = `-d 'é=1' -H 'Host: other.test' -H 'X-Own: 1' -H 'Proxy-Authorization: x' '${url}/a%20b?c=d'`;
    const seen = JSON.parse(await workspace.sh(`${CURL} ${sent}`));
    expect(seen).toMatchObject({ url: '/a%20b?c=d', host: `localhost:${site.port}`, 'x-own': '1', body: 'é=1' });
    expect(Object.keys(seen).filter((name) => /proxy|turnyard|via|forwarded/.test(name))).toEqual([]);
  });

  test.each(['', '--proxytunnel'])('a large download is whole: curl %s', async (flag) => {
    expect(await workspace.sh(`${CURL} ${flag} ${url}/large | sha256sum`)).toContain(
      createHash('sha256').update(LARGE).digest('hex'),
    );
  });

  test('a refusal names the host, says not to retry, is audited, and its hint leads to a host that works', async () => {
    const { error } = await workspace.exec(`npm view yard-pad --registry http://${unlisted.address}`);
    expect(error).toMatchObject({
      errorCode: 'EGRESS_REFUSED',
      message: expect.stringContaining(`Exit 1: the proxy refused ${unlisted.address},`),
      remediationHint: expect.stringMatching(/^Do not retry.*\$EGRESS_HOSTS/),
      isRetryable: false,
    });
    expect((await audited(workspace)).at(-1)).toBe(`${unlisted.address} EGRESS_REFUSED`);
    await followHint('EGRESS_REFUSED', error, () => workspace.exec(`${CURL} -f "\${EGRESS_HOSTS%% *}"`));
    expect((await workspace.exec('false')).code).toBe('COMMAND_FAILED');
  });

  test("another profile's list is of no use, nor is another port of a listed host", async () => {
    const before = registry.connections();
    const { error } = await workspace.exec(
      `${CURL} -k --proxy-header 'Turnyard-Key: packages' https://${registry.address}`,
    );
    expect(error.message).toContain(`refused ${registry.address}`);
    expect([registry.connections(), unlisted.connections()]).toEqual([before, 0]);
  });

  test('a command that succeeds in spite of a refusal is told of it, and of at most a few hosts', async () => {
    const count = limits.refusedHostsNamed + 1;
    const others = await Promise.all(Array.from({ length: count }, () => listen(createServer(), OUTSIDE)));
    const addresses = others.map(({ address }) => address);
    const { text } = await workspace.call('exec_in_container', { command: `${CURL} ${addresses.join(' ')}` });
    expect(text).toContain(`Exit 0. Meanwhile the proxy refused ${addresses.slice(0, -1).join(', ')}, which`);
    expect(JSON.parse(text.trim().split('\n').at(-1))).toMatchObject({
      error_code: 'EGRESS_REFUSED',
      is_retryable: false,
    });
  });

  test('a listed host that is down is no refusal, and a later try works', async () => {
    const { port } = flaky.address();
    await once(flaky.close(), 'close');
    const command = `${CURL} --fail-with-body ${OUTSIDE}:${port}`;
    const { code, output } = await workspace.exec(command);
    expect(code).toBe('COMMAND_FAILED');
    const { error_code: errorCode, message, remediation_hint: remediationHint } = JSON.parse(/\{.*\}/.exec(output)[0]);
    await followHint('EGRESS_FAILED', { errorCode, message, remediationHint }, async () => {
      await once(flaky.listen(port, OUTSIDE), 'listening');
      return workspace.exec(command);
    });
    expect((await audited(workspace)).slice(-2)).toEqual([`${OUTSIDE}:${port} EGRESS_FAILED`, `${OUTSIDE}:${port} OK`]);
  });

  test('a program that ignores the proxy gets nowhere, and is told to use it', async () => {
    expect((await workspace.exec(`curl -sS --noproxy '*' ${unlisted.address}`)).output).toMatch(/connect to/i);
    const { error } = await workspace.exec('echo "Could not resolve host: a.test"; exit 6');
    expect(error).toMatchObject({ errorCode: 'NO_NETWORK', remediationHint: expect.stringContaining('$https_proxy') });
    expect(unlisted.connections()).toBe(0);
  });

  test.each(['GET / HTTP/1.1', 'CONNECT localhost HTTP/1.1', 'CONNECT localhost:65536 HTTP/1.1', 'no request'])(
    '"%s" is a bad request',
    async (line) => {
      const command = `exec 3<>/dev/tcp/127.0.0.1/3128; printf '${line}\\r\\n\\r\\n' >&3; head -1 <&3`;
      expect(await workspace.sh(command)).toMatch(/^HTTP\/1.1 400 /);
    },
  );

  test('a program that does not speak HTTP is told so, however much more it sends', async () => {
    const command = 'exec 3<>/dev/tcp/127.0.0.1/3128; yes nonsense | head -c 20000000 >&3 && head -1 <&3';
    expect(await workspace.sh(command)).toBe('HTTP/1.1 400 The proxy takes only HTTP requests.');
  });

  test('a sandbox gets as many connections as its limit, and those past it are counted in the audit', async () => {
    const { name, exec } = await newWorkspace(server.turnyard, 'site');
    const hold = `for i in $(seq ${limits.egressConnections}); do exec {fd}<>/dev/tcp/127.0.0.1/3128; done`;
    const status = `${CURL} -o /dev/null -w '%{http_code} ' ${url}`;
    const useLast = `printf 'GET ${url} HTTP/1.1\\r\\n\\r\\n' >&$fd; head -1 <&$fd`;
    const flood = 'for i in $(seq 40); do { exec 3<>/dev/tcp/127.0.0.1/3128; read -u 3; } & done; wait';
    expect((await exec(`${hold}; ${status}; ${flood}; ${useLast}`)).output).toBe('429 HTTP/1.1 200 OK\r\n');
    await eventually(async () => {
      const { records } = await server.turnyard.audit.listAuditRecords({
        workspace: name,
        errorCode: 'LIMIT_EXCEEDED',
      });
      expect(records.reduce((sum, { argumentsJson }) => sum + JSON.parse(argumentsJson).connections, 0)).toBe(41);
    });
    await eventually(async () => expect((await exec(status)).output).toBe('200 '));
  });

  test('Squid is not root, comes back if it dies, and does not outlive a killed server', async () => {
    const statusOf = (pid) => readFileSync(`/proc/${pid}/status`, 'utf8');
    const isSquid = (pid) => {
      try {
        return new RegExp(`^Name:\\tsquid[^]*\\nPPid:\\t${server.pid}\\n`).test(statusOf(pid));
      } catch {
        return false;
      }
    };
    const first = readdirSync('/proc').find(isSquid);
    expect(statusOf(first)).toMatch(/Uid:(\t[1-9]\d*){4}/);
    process.kill(Number(first), 'SIGKILL');
    await eventually(() => workspace.sh(`${CURL} -f ${url}`));
    const second = readdirSync('/proc').find(isSquid);
    expect(statusOf(second)).toMatch(/State:\t[^Z]/);
    await server.kill('SIGKILL');
    await eventually(() => expect(() => expect(statusOf(second)).toMatch(/State:\t[^Z]/)).toThrow());
  });
});
