import type { ServerHttp2Stream } from 'node:http2';
import {
  ServerInterceptingCall,
  status,
  type Metadata,
  type ServerInterceptingCallInterface,
  type ServerInterceptor,
} from '@grpc/grpc-js';
import type { TurnyardError } from '@turnyard/errors';
import { messageSizeOptions, statusOf } from '@turnyard/rpc';
import { createServer } from 'nice-grpc';
import { bearerOf } from './authenticate';
import { getReadyForMore } from './large-requests';
import type { Load } from './load';
import type { Rpc } from './rpc';
import type { Call } from './service';

type Served = Pick<Rpc, 'guarded' | 'converse'>;

const asIs = (bytes: Uint8Array) => bytes;

/** On the wire every kind of RPC is a stream of bytes each way. */
const asStreams = {
  requestStream: true,
  responseStream: true,
  requestDeserialize: asIs,
  responseSerialize: asIs,
  requestSerialize: asIs,
  responseDeserialize: asIs,
  options: {},
};

/** Declared in `serve`, it would get a hidden class for each call, which keeps all of that call until a full collection. */
async function* requestsFrom(read: () => Promise<Buffer | undefined>, signal: AbortSignal) {
  for (let request; !signal.aborted && (request = await read());) yield request;
  signal.throwIfAborted();
}

/** Node keeps a closed stream until a full collection, and with it all that its listeners reach. */
function dropListeners(this: ServerHttp2Stream): void {
  this.removeAllListeners();
}

/** A request is read only once its caller is known, and a response counts against that caller until it has been taken. */
function serve({ guarded, converse }: Served, load: Load, wire: ServerInterceptingCallInterface): void {
  const stream = (wire as unknown as { stream: ServerHttp2Stream }).stream.on('close', dropListeners);
  const abort = new AbortController();
  const { signal } = abort;
  let isOver = false;
  let onRead: ((request?: Buffer) => void) | undefined;
  let onSent: (() => void) | undefined;

  const read = () =>
    new Promise<Buffer | undefined>((resolve) => {
      onRead = resolve;
      wire.startRead();
    });

  async function respond(call: Call): Promise<void> {
    let release: (() => void) | undefined;
    try {
      for await (const response of converse(
        requestsFrom(read, signal),
        call,
        (bytes) => (release = load.hold(call, bytes)),
      )) {
        signal.throwIfAborted();
        await new Promise<void>((resolve) => wire.sendMessage(response, (onSent = resolve)));
        release?.();
        release = undefined;
        signal.throwIfAborted();
      }
    } finally {
      release?.();
    }
  }

  async function run(metadata: Metadata): Promise<void> {
    const header = (name: string) => String(metadata.get(name)[0] ?? '');
    const arrival = { token: bearerOf(header('authorization')), traceparent: header('traceparent'), abort };
    const ending = await guarded(arrival, respond).then(
      () => ({ code: status.OK, details: 'OK' }),
      (error: TurnyardError) => statusOf(error),
    );
    isOver = true;
    wire.sendStatus(ending);
  }

  wire.start({
    onReceiveMetadata: (metadata) => void run(metadata),
    onReceiveMessage(request: Buffer) {
      getReadyForMore(stream, request);
      onRead?.(request);
    },
    onReceiveHalfClose: () => onRead?.(),
    // It comes however the call ends.
    onCancel() {
      if (!isOver) abort.abort();
      onRead?.();
      onSent?.();
    },
  });
}

/** Keeps a call from the library's own handler, whose streams would double what a small call costs to carry. */
class Taken extends ServerInterceptingCall {
  override start(): void {}
}

/** A gRPC server, and the way to add a guarded RPC to it. */
export function createGrpcServer(load: Load) {
  const rpcs = new Map<string, Served>();
  const take: ServerInterceptor = ({ path }, wire) => {
    const rpc = rpcs.get(path);
    if (!rpc) return new ServerInterceptingCall(wire);
    serve(rpc, load, wire);
    return new Taken(wire);
  };
  const grpc = createServer({ ...messageSizeOptions, 'grpc.enable_channelz': 0, interceptors: [take] });
  function add(path: string, rpc: Served): void {
    rpcs.set(path, rpc);
    grpc.add({ rpc: { path, ...asStreams } } as never, { rpc: asIs } as never);
  }
  return { grpc, add };
}
