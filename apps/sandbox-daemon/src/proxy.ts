// The address in a command's proxy variables. This only passes bytes on: all that decides is outside the sandbox.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { presharedTls } from '@turnyard/rpc/preshared-tls';
import { countGarbage } from '@turnyard/rpc/garbage';

const REFUSAL = /^HTTP\/1\.1 403 Turnyard refused (\S+)\r\n/;
const STATUS_LINE_BYTES = 300;
/** The limit refusedHostsNamed. The table of limits, with the catalogue of errors, would make the daemon larger. */
const MOST_NAMED = 5;

export interface Proxy {
  /** Notes what is refused from now on. Gives the function that stops that, and gives the targets. */
  watch(): () => string[];
}

const OPTIONS = { allowHalfOpen: true, noDelay: true };

/** `relay` is the path of a socket, or else "IP:PORT", which takes TLS with the sandbox's key. */
export function dialRelay(relay: string, sandbox: string, channelKey?: string): Socket {
  if (!channelKey) return connect({ path: relay, ...OPTIONS });
  const colon = relay.lastIndexOf(':');
  return connectSecurely({
    socket: connect({ host: relay.slice(0, colon), port: Number(relay.slice(colon + 1)), ...OPTIONS }),
    ...presharedTls(channelKey, sandbox),
  });
}

export async function startProxy(port: number, dial: () => Socket): Promise<Proxy> {
  const watchers = new Set<Set<string>>();

  function noteRefusal(start: Buffer): void {
    const target = REFUSAL.exec(start.toString('latin1', 0, STATUS_LINE_BYTES))?.[1];
    if (!target) return;
    for (const refused of watchers) if (refused.size < MOST_NAMED) refused.add(target);
  }

  function pass(from: Socket, to: Socket): void {
    // What `from` sent before it broke may be a refusal, which `to` must still get.
    from.on('data', countGarbage).on('error', () => to.destroySoon());
    from.pipe(to);
  }

  const server = createServer(OPTIONS, (command) => {
    const onward = dial().once('data', noteRefusal);
    pass(command, onward);
    pass(onward, command);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  // A command has used up the descriptors. Its connection fails, and the daemon lives on.
  server.on('error', () => undefined);
  return {
    watch() {
      const refused = new Set<string>();
      watchers.add(refused);
      return () => (watchers.delete(refused), [...refused]);
    },
  };
}
