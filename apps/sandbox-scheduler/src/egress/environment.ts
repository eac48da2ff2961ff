import type { Profile } from '../profiles';
import { addressIn, describeHost } from './rules';

/** The daemon listens here, inside the sandbox, and forwards to the relay. */
const PROXY_PORT = 3128;
/** The port of the relay's Service in a cluster. */
export const RELAY_PORT = 3128;
const OWN_NAMES = ['localhost', '127.0.0.1', '::1'];
const CA_FILE = '/tmp/.ca-certificates.crt';

/** The variables by which programs learn of each setting. */
const READERS = {
  proxy: ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'],
  direct: ['no_proxy', 'NO_PROXY'],
  ca: [
    ...['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'NPM_CONFIG_CAFILE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT'],
    ...['CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO'],
  ],
  npm: ['NPM_CONFIG_REGISTRY', 'YARN_NPM_REGISTRY_SERVER', 'COREPACK_NPM_REGISTRY'],
  pip: ['PIP_INDEX_URL', 'UV_DEFAULT_INDEX'],
};

const each = (names: string[], value: string | undefined) => (value ? names.map((name) => [name, value] as const) : []);

/** What a sandbox's daemon is started with, to use the relay at `address`: "IP:PORT", or the path of a socket. */
export function egressEnvironment({ egress, env }: Profile, address: string): Record<string, string> {
  if (!egress) return {};
  const { npm, pip } = egress.registries;
  // Programs would look inside the sandbox for a listed host of such a name.
  const direct = OWN_NAMES.filter((name) => !egress.hosts.some(({ host }) => (addressIn(host) ?? host) === name));
  const forCommands = [
    ...each(READERS.proxy, `http://127.0.0.1:${PROXY_PORT}`),
    ...each(READERS.direct, direct.join()),
    ...each(READERS.ca, egress.caCertificates && CA_FILE),
    ...each(READERS.npm, npm),
    ...each(READERS.pip, pip),
    // Without this, pip passes over an index that has no TLS.
    ...each(['PIP_TRUSTED_HOST'], pip?.startsWith('http:') ? new URL(pip).host : undefined),
    ...each(['NODE_USE_ENV_PROXY'], '1'),
    ...each(['EGRESS_HOSTS'], egress.hosts.map(describeHost).join(' ')),
  ];
  return {
    // The daemon is a Node too, and must not act on them. The profile's own variables win.
    ...Object.fromEntries(forCommands.map(([name, value]) => [`TURNYARD_HID_${name}`, name in env ? '' : value])),
    TURNYARD_RELAY: address,
    TURNYARD_PROXY_PORT: String(PROXY_PORT),
    ...(egress.caCertificates && { TURNYARD_CA_BUNDLE: CA_FILE, TURNYARD_CA_CERTIFICATES: egress.caCertificates }),
  };
}
