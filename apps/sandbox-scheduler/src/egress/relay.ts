// What a sandbox takes for its HTTP proxy. It makes each request into a tunnel, so Squid never reads a sandbox's bytes.
import { createServer, request, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { TurnyardError } from '@turnyard/errors';
import { limits } from '@turnyard/limits';
import type { Runtime } from '@turnyard/service';
import { isPort, normalHost } from './rules';
import type { Source, Target, Tunnels } from './tunnels';

const STATUS: Record<string, number> = { INVALID_ARGUMENT: 400, EGRESS_REFUSED: 403, LIMIT_EXCEEDED: 429 };
const HOP_BY_HOP = /^(proxy-.*|connection|keep-alive|upgrade|te|expect)$/;

interface Connection {
  source: Source;
  /** The opening of its tunnel, once it has asked for one. */
  work?: Promise<unknown>;
}

const endToEnd = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

function targetOf(name: string, port: number): Target | undefined {
  const host = normalHost(name);
  return host && isPort(port) ? { host, port } : undefined;
}

/** Answers with the envelope. Programs print the status line, and the daemon learns of a refusal from it. */
function refuse(socket: Socket, error: TurnyardError, target?: Target): void {
  const body = `${JSON.stringify(error)}\n`;
  const reason = error.code === 'EGRESS_REFUSED' ? `Turnyard refused ${target?.host}:${target?.port}` : error.message;
  const headers = `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
  socket.end(`HTTP/1.1 ${STATUS[error.code] ?? 502} ${reason}\r\n${headers}\r\n\r\n${body}`);
}

/** Gives the function that serves one connection of a sandbox. */
export function createRelay({ log }: Pick<Runtime, 'log'>, tunnels: Tunnels) {
  const sources = new WeakMap<Socket, Connection>();
  const counts = new Map<string, number>();
  const unaudited = new Map<string, number>();

  /** Gives the tunnel, or has answered the sandbox. */
  function open(socket: Socket, target: Target | undefined): Promise<Socket | undefined> {
    const known = sources.get(socket) as Connection;
    const opening = tunnels.open(known.source, target).then(
      (tunnel) => (socket.destroyed ? void tunnel.destroy() : (socket.on('close', () => tunnel.destroy()), tunnel)),
      (err: unknown) => {
        const isVerdict = err instanceof TurnyardError && /^(EGRESS_|INVALID_ARGUMENT)/.test(err.code);
        if (!isVerdict) log.error({ err }, 'a connection was refused because it could not be audited');
        refuse(socket, isVerdict ? err : new TurnyardError('EGRESS_FAILED', 'The audit cannot be written.'), target);
        return undefined;
      },
    );
    return (known.work = opening);
  }

  async function connect({ url = '' }: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const [, name = '', port] = /^(.+):(\d+)$/.exec(url) ?? [];
    const tunnel = await open(socket, targetOf(name, Number(port)));
    if (!tunnel) return void socket.resume();
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    tunnel.write(head);
    tunnel.on('error', () => socket.destroy());
    socket.pipe(tunnel).pipe(socket);
  }

  async function forward(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: text = '', method, socket } = asked;
    const url = (/^http:\/\//i.test(text) && URL.parse(text)) || undefined;
    const tunnel = await open(socket, url && targetOf(url.hostname, Number(url.port || 80)));
    if (!tunnel || !url) return void asked.resume();
    // With the sandbox's own Host, it could reach any site that shares a server with a listed one.
    const headers = { ...endToEnd(asked.headers), host: url.host };
    const onward = request({ method, path: url.pathname + url.search, headers, createConnection: () => tunnel });
    onward.on('response', (answer) => {
      if ((answer.statusCode ?? 0) < 200) return void socket.destroy();
      response.writeHead(answer.statusCode as number, endToEnd(answer.headers));
      pipeline(answer, response, () => undefined);
    });
    onward.on('close', () => response.headersSent || socket.destroy());
    asked.pipe(onward).on('error', () => socket.destroy());
  }

  const server = createServer({ requireHostHeader: false });
  const guarded =
    <Rest extends unknown[]>(serve: (asked: IncomingMessage, ...rest: Rest) => Promise<void>) =>
    (asked: IncomingMessage, ...rest: Rest) =>
      void serve(asked, ...rest).catch(() => asked.socket.destroy());
  server.on('connect', guarded(connect)).on('request', guarded(forward));
  // Node would close the socket with the rest unread, which loses the answer.
  server.on('clientError', (_, socket: Socket) => {
    if (socket.writableEnded) return;
    if (sources.get(socket)?.work) socket.destroy();
    else refuse(socket, new TurnyardError('INVALID_ARGUMENT', 'The proxy takes only HTTP requests.'));
  });
  // So a connection is one request, one tunnel and one record.
  server.maxRequestsPerSocket = 1;

  /** Counts the socket under `key` until it closes. False if that key is full. */
  function admit(socket: Socket, key: string): boolean {
    const count = () => counts.get(key) ?? 0;
    if (count() >= limits.egressConnections) return false;
    counts.set(key, count() + 1);
    const release = () => (count() > 1 ? counts.set(key, count() - 1) : counts.delete(key));
    // A sandbox that hangs up at once must not get more of the ledger's time than one that waits.
    socket.on('close', () => void Promise.resolve(sources.get(socket)?.work).then(release));
    return true;
  }

  /** A flood gets one record at a time, each of which counts the connections since the last. */
  async function auditTurnedAway(key: string, source: Source, failure: TurnyardError): Promise<void> {
    const isWriting = unaudited.has(key);
    unaudited.set(key, (unaudited.get(key) ?? 0) + 1);
    if (isWriting) return;
    for (let count; (count = unaudited.get(key));) {
      unaudited.set(key, 0);
      await tunnels
        .turnedAway(source, count, failure)
        .catch((err: unknown) => log.error({ err, count }, 'refused connections could not be audited'));
    }
    unaudited.delete(key);
  }

  return (socket: Socket, source: Source): void => {
    socket.on('error', () => undefined).setTimeout(limits.egressIdleSeconds * 1000, () => socket.destroy());
    const key = JSON.stringify(source);
    if (admit(socket, key)) return void (sources.set(socket, { source }), server.emit('connection', socket));
    const message = `A sandbox may have ${limits.egressConnections} connections at once.`;
    const failure = new TurnyardError('LIMIT_EXCEEDED', message, { hint: 'Make fewer requests at a time.' });
    void auditTurnedAway(key, source, failure);
    // Closed with its request unread, a socket is reset and the answer lost. So a bounded number may stay to hear it.
    if (admit(socket, `${key} turned away`)) refuse(socket.resume(), failure);
    else socket.destroy();
  };
}
