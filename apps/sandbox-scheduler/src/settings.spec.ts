import { rootCertificates } from 'node:tls';
import { limits } from '@turnyard/limits';
import { readSettings } from '@turnyard/service';
import { checkEnforceable } from './drivers/local/enforceable';
import { describeHost } from './egress/rules';
import { schedulerSettings } from './settings';

const profilesOf = (text) => readSettings(schedulerSettings, [`--profiles=${text}`]).profiles;

test('profiles may come from a file as people save it, with numbers for variables', () => {
  expect(profilesOf('\uFEFF{\r\n"default": {"env": {"CI": true, "JOBS": 4}}\r\n}\r\n').default).toMatchObject({
    env: { CI: 'true', JOBS: '4' },
    processes: 256,
  });
});

test.each([
  ['{"default": {"memory": 512}}', /default: Unrecognized key: "memory"/],
  ['{"default": {"memoryMib": "1Gi"}}', /default memoryMib: .*expected number/],
  ['{"default": {"processes": 31}}', /default processes: .*32/],
  ['{"default": {"memoryMib": 127}}', /default memoryMib: .*128/],
  ['{"default": {"env": {"TURNYARD_PROCESSES": "9999"}}}', /env TURNYARD_PROCESSES/],
  ['{"default": {}, "my profile": {}}', /my profile/],
  ['{"python": {}}', /a profile named "default"/],
  ['default: {}', /TURNYARD_PROFILES.*JSON/],
])('%s is refused with the place of its fault', (text, message) => {
  expect(() => profilesOf(text)).toThrow(message);
});

test("a Redis URL's password must be percent-encoded", () => {
  const read = (password) => readSettings(schedulerSettings, [`--redis-url=redis://:${password}@redis.test`]);
  expect(() => read('a%zz')).toThrow(/TURNYARD_REDIS_URL.*percent-encoded/);
  expect(read('a%25zz').redisUrl).toContain('a%25zz');
});

describe('egress', () => {
  const egressOf = (egress) => profilesOf(JSON.stringify({ default: { egress } })).default.egress;
  const hosts = ['a.test'];

  test('hosts are taken in any spelling, and a registry is listed by being named', () => {
    const written = [' PyPI.test. ', '*.Bücher.test', 'git.test:8443', '[FD00:0::1]:80'];
    expect(egressOf({ hosts: written, registries: { npm: 'https://npm.test/a/' } }).hosts.map(describeHost)).toEqual([
      ...['pypi.test', '*.xn--bcher-kva.test', 'git.test:8443', '[fd00::1]:80', 'npm.test:443'],
    ]);
  });

  test.each([
    ...['*', '', 'https://a.test', 'a.test/path', 'a*.test', 'a.test:0', 'a.test:65536', '*.10.0.0.1', 'a\nb'].map(
      (host) => [{ hosts: [host] }, /egress hosts 0: must be a host such as/],
    ),
    ...['a.test', '10.0.0.0/33', '10.0.0', '10.0.0.0/'].map((range) => [{ hosts, addresses: [range] }, /addresses 0/]),
    [{ hosts, caCertificates: '/etc/ca.pem' }, /caCertificates: .* no file name/],
    [{ registries: { npm: 'npm.test' } }, /registries npm: must be an http/],
    [{ hosts: [] }, /must list a host/],
  ])('%j is refused', (egress, message) => {
    expect(() => egressOf(egress)).toThrow(message);
  });

  test('a host name may be as long as its limit, and no longer', () => {
    const longest = 'a.'.repeat(200).slice(0, limits.egressHostCharacters);
    expect(egressOf({ hosts: [longest] }).hosts[0].host).toBe(longest);
    expect(() => egressOf({ hosts: [`a${longest}`] })).toThrow(/must be a host/);
  });

  test('certificates are taken as people save them, up to their limit', () => {
    const certificatesOf = (text) => egressOf({ hosts, caCertificates: text }).caCertificates;
    const one = certificatesOf(rootCertificates[0]);
    expect(certificatesOf(`\uFEFF# Ours\r\n${one.replaceAll('\n', '\r\n  ')}`)).toBe(one);
    const most = one.repeat(limits.caCertificateBytes / one.length);
    expect(certificatesOf(most)).toBe(most);
    expect(() => certificatesOf(most + one)).toThrow(`at most ${limits.caCertificateBytes} bytes`);
  });
});

test.each([
  ['bubblewrap', { memoryMib: 1024, image: 'a' }, 'image,memoryMib'],
  ['podman', { image: 'a', cpu: 2, diskMib: 100 }, 'diskMib'],
])('%s refuses what it cannot enforce of %j, until it is told to go without', (driver, profile, dropped) => {
  const flags = [`--driver=${driver}`, `--profiles=${JSON.stringify({ default: profile })}`];
  const check = (...more) => checkEnforceable(readSettings(schedulerSettings, [...flags, ...more]));
  expect(() => check()).toThrow(expect.objectContaining({ hint: expect.stringContaining(`UNENFORCED=${dropped}`) }));
  expect(() => check(`--unenforced=${dropped}`)).not.toThrow();
});
