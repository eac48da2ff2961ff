// As much of gRPC as two RPCs need: length-prefixed messages on an HTTP/2 stream, and a status in the trailers.
import { createSecureServer, createServer, type Http2Server, type ServerHttp2Stream } from 'node:http2';

const PREFIX_BYTES = 5;
const STATUS = { OK: 0, UNIMPLEMENTED: 12, INTERNAL: 13, UNAUTHENTICATED: 16 };
const HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

/** One call, after its first request. */
export interface Exchange<Request, Response> {
  /** Gets each later request, and undefined when the caller has gone. */
  listen(listener: (request?: Request) => void): void;
  /** False when the caller reads too slowly: wait for `onDrain`. */
  send(response: Partial<Response>): boolean;
  onDrain(listener: () => void): void;
}

/** What it returns is the last response. */
export type Handler<Request, Response> = (
  request: Request,
  exchange: Exchange<Request, Response>,
) => Promise<Partial<Response>>;

interface Method<Request, Response> {
  requestType: { decode(bytes: Uint8Array): Request };
  responseType: { encode(message: Response): { finish(): Uint8Array }; fromPartial(partial: never): Response };
}

function onMessage(stream: ServerHttp2Stream, listener: (message: Buffer) => void): void {
  let pending: Buffer = Buffer.alloc(0);
  stream.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= PREFIX_BYTES) {
      const end = PREFIX_BYTES + pending.readUInt32BE(1);
      if (pending.length < end) return;
      listener(pending.subarray(PREFIX_BYTES, end));
      pending = pending.subarray(end);
    }
  });
}

/** Makes a handler into what answers a stream. */
export function serve<Request, Response>(
  { requestType, responseType }: Method<Request, Response>,
  handler: NoInfer<Handler<Request, Response>>,
): (stream: ServerHttp2Stream) => void {
  return (stream) => {
    function send(response: Partial<Response>): boolean {
      const message = responseType.encode(responseType.fromPartial(response as never)).finish();
      const frame = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
      frame.writeUInt32BE(message.length, 1);
      return !stream.writable || stream.write(frame);
    }
    function end(status: number, message = ''): void {
      stream.once('wantTrailers', () =>
        stream.sendTrailers({ 'grpc-status': status, 'grpc-message': encodeURI(message) }),
      );
      stream.end();
    }

    let listener: ((request?: Request) => void) | undefined;
    const exchange: Exchange<Request, Response> = {
      listen: (given) => (listener = given),
      send,
      onDrain: (drained) => stream.on('drain', drained).on('close', drained),
    };
    let started = false;
    async function receive(message: Buffer): Promise<void> {
      const request = requestType.decode(message);
      if (started) return listener?.(request);
      started = true;
      send(await handler(request, exchange));
      end(STATUS.OK);
    }
    stream.respond(HEADERS, { waitForTrailers: true });
    stream.on('close', () => listener?.());
    onMessage(stream, (message) => void receive(message).catch((error: Error) => end(STATUS.INTERNAL, error.message)));
  };
}

export function createGrpcServer(
  opens: (authorization: string) => boolean,
  routes: Record<string, (stream: ServerHttp2Stream) => void>,
  /** With this key, in hexadecimal, it speaks only TLS, and only to those who have the key too. */
  channelKey?: string,
): Http2Server {
  const server = channelKey
    ? createSecureServer({ minVersion: 'TLSv1.3', pskCallback: () => Buffer.from(channelKey, 'hex') })
    : createServer();
  return (server as Http2Server).on('stream', (stream: ServerHttp2Stream, headers) => {
    // A broken stream also closes, which its handler hears.
    stream.on('error', () => undefined);
    const refuse = (status: number) => stream.respond({ ...HEADERS, 'grpc-status': status }, { endStream: true });
    const route = routes[headers[':path'] ?? ''];
    if (!opens(headers.authorization ?? '')) refuse(STATUS.UNAUTHENTICATED);
    else if (!route) refuse(STATUS.UNIMPLEMENTED);
    else route(stream);
  });
}
