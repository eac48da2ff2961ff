// Node's gRPC client takes a quarter of the cores that it shares with the servers, and stops for its own garbage.
import { connect, type IncomingHttpHeaders } from 'node:http2';
import { encode, pathOf, type Client, type Definition, type Method } from '@turnyard/rpc';
import { atEnd, TEST_ADMIN_KEY } from '@turnyard/testing';

/** A byte that says "not compressed", and four for the length. */
const PREFIX_BYTES = 5;

/** Plain unary gRPC, a stream for each call, with no more than the protocol asks of a client. */
export function bareClient<D extends Definition>(definition: D, { address }: { address: string }): Client<D> {
  const session = connect(`http://${address}`, { settings: { initialWindowSize: 2 ** 20 } });
  session.on('connect', () => session.setLocalWindowSize(2 ** 24));
  atEnd(() => session.destroy());
  const common = {
    ':method': 'POST',
    'content-type': 'application/grpc',
    te: 'trailers',
    authorization: `Bearer ${TEST_ADMIN_KEY}`,
  };

  async function call(method: Method, request: unknown): Promise<unknown> {
    const message = encode(method.requestType, request);
    const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
    framed.writeUInt32BE(message.length, 1);
    const stream = session.request({ ':path': pathOf(definition, method), ...common });
    const pieces: Buffer[] = [];
    let last: IncomingHttpHeaders = {};
    const note = (headers: IncomingHttpHeaders) => (last = headers);
    stream
      .on('response', note)
      .on('trailers', note)
      .on('data', (piece: Buffer) => pieces.push(piece));
    await new Promise((resolve, reject) => stream.on('close', resolve).on('error', reject).end(framed));
    if (last['grpc-status'] !== '0') throw new Error(`${method.name} failed: ${String(last['grpc-message'])}`);
    // Node keeps a closed stream, and all that its listeners reach, until a full collection.
    stream.removeAllListeners();
    return method.responseType.decode(Buffer.concat(pieces).subarray(PREFIX_BYTES));
  }

  const methods = Object.entries(definition.methods);
  return Object.fromEntries(
    methods.map(([key, method]) => [key, (request: unknown) => call(method, request)]),
  ) as Client<D>;
}
