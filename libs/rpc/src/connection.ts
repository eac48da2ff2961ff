import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, TurnyardError } from '@turnyard/errors';
import { checkLimit, limits } from '@turnyard/limits';
import { LinkServiceDefinition } from '@turnyard/proto/rpc/v1/link';
import { ChannelCredentials, createChannel, createClient, Metadata, type ChannelOptions } from 'nice-grpc';
import {
  deadlineMsOf,
  encode,
  isUnary,
  pathOf,
  type Definition,
  type Method,
  type Sparse,
  type Whole,
} from './definition';
import { KeptAlive } from './kept-alive';
import { createLink, type Exchange, type Send } from './link';
import { abortError, fromClientError } from './status';
import { watched } from './watched-dns';

export interface CallOptions {
  signal?: AbortSignal;
  /** Default: the RPC's own deadline. */
  timeoutMs?: number;
  /** A W3C trace context, which reaches the logs of every service that the call touches. */
  traceparent?: string;
}

type Request<M extends Method> = M['requestStream'] extends true
  ? AsyncIterable<Sparse<M['requestType']>>
  : Sparse<M['requestType']>;
type Response<M extends Method> = M['responseStream'] extends true
  ? AsyncIterable<Whole<M['responseType']>>
  : Promise<Whole<M['responseType']>>;

/** A service's RPCs as functions. Each fails with a TurnyardError. */
export type Client<D extends Definition, Options extends unknown[] = [options?: CallOptions]> = {
  [Name in keyof D['methods']]: (
    request: Request<D['methods'][Name]>,
    ...options: Options
  ) => Response<D['methods'][Name]>;
};

export interface Connection<Options extends CallOptions | undefined> {
  client<D extends Definition>(
    definition: D,
  ): Client<D, undefined extends Options ? [options?: Options] : [options: Options]>;
  close(): void;
}

export interface ConnectionOptions<Options> {
  /** `host:port`, or any other gRPC target. */
  address: string;
  /** Default: no TLS. */
  credentials?: ChannelCredentials;
  /** The name that the server's certificate must have. Default: the address's host. */
  serverName?: string;
  /** The server's link, if it is in this process. Unary calls then skip the socket, and nothing else. */
  local?: Exchange;
  /** The bearer token for a call. */
  token: (options: Options) => string | Promise<string>;
}

/** Room for what a link wraps round a message of the largest size. */
const FRAMING_BYTES = 64 * 1024;
export const messageSizeOptions = {
  'grpc.max_receive_message_length': limits.messageBytes + FRAMING_BYTES,
  'grpc.max_send_message_length': limits.messageBytes + FRAMING_BYTES,
  // In MB. The default of 10 refuses new streams while one large message is in flight.
  'grpc-node.max_session_memory': 1024,
};

/** How far a sender may be ahead of its reader. With HTTP/2's 64 KiB, the two would take turns. */
export const WINDOW_BYTES = 1024 * 1024;

const channelOptions: ChannelOptions = {
  ...messageSizeOptions,
  'grpc-node.flow_control_window': WINDOW_BYTES,
  'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  'grpc.service_config_disable_resolution': 1,
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  'grpc.dns_min_time_between_resolutions_ms': 1000,
  'grpc.enable_channelz': 0,
  'grpc.enable_http_proxy': 0,
  // The retry layer would keep a copy of every message of a stream.
  'grpc.enable_retries': 0,
};

/** The waits between the tries of a unary call. */
const RETRY_DELAYS_MS = [20, 100, 400, 1000, 1500];

/** How long to wait before trying again, or undefined if the error stands. */
function delayAfter(error: unknown, attempt: number, method: Method): number | undefined {
  const backoffMs = RETRY_DELAYS_MS[attempt];
  if (backoffMs === undefined || !(error instanceof TurnyardError)) return undefined;
  // A call that was turned away has had no effect. Those turned away together must not return together.
  if (error.retryAfterMs) return error.retryAfterMs + Math.random() * backoffMs;
  // Only the transport's own failure has a cause. A server that answers UNAVAILABLE has done its retrying.
  return hasCode(error, 'UNAVAILABLE') && error.cause && method.options.idempotencyLevel ? backoffMs : undefined;
}

function encodeRequest({ name, requestType }: Method, message: unknown): Buffer {
  try {
    return encode(requestType, message);
  } catch (cause) {
    const problem = `A field of the request to ${name} has a value that its type cannot hold`;
    throw new TurnyardError('INVALID_ARGUMENT', `${problem}: ${(cause as Error).message}`, { cause });
  }
}

/** One channel to one address. Unary calls share a kept stream; streaming calls are plain gRPC. */
export function createConnection<Options extends CallOptions | undefined>({
  address,
  credentials,
  serverName,
  local,
  token,
}: ConnectionOptions<Options>): Connection<Options> {
  const keptAlive = new KeptAlive(credentials ?? ChannelCredentials.createInsecure());
  const channel = createChannel(watched(address), keptAlive, {
    ...channelOptions,
    ...(serverName && { 'grpc.ssl_target_name_override': serverName }),
  });
  const links = new Map<string, Send>();
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);

  async function* stream(
    call: RawMethod,
    name: string,
    request: unknown,
    headers: Record<string, string>,
    signal?: AbortSignal,
  ): AsyncIterable<never> {
    let trailer: Metadata | undefined;
    try {
      const response = call(request, {
        metadata: new Metadata(headers),
        signal,
        onTrailer: (each: Metadata) => (trailer = each),
      });
      if (Symbol.asyncIterator in response) yield* response;
      else yield await response;
    } catch (error) {
      throw signal?.aborted ? abortError(signal) : fromClientError(error, trailer, name);
    }
  }

  function linkTo(packageName: string): Send {
    let link = links.get(packageName);
    if (!link) {
      const exchange = plain(LinkServiceDefinition, LinkServiceDefinition.methods.exchange);
      const remote: Exchange = (requests, bearer) =>
        stream(
          exchange,
          packageName,
          requests,
          { authorization: `Bearer ${bearer}`, 'turnyard-package': packageName },
          closed.signal,
        );
      link = createLink(local ?? remote);
      links.set(packageName, link);
    }
    return link;
  }

  function unary(definition: Definition, method: Method) {
    const send = linkTo(definition.fullName.slice(0, -definition.name.length - 1));
    const path = pathOf(definition, method);
    const deadlineMs = deadlineMsOf(method) as number;
    return async (message: unknown, options: Options) => {
      const request = encodeRequest(method, message);
      checkLimit('messageBytes', request.length);
      const timeoutMs = Math.ceil(Math.min(options?.timeoutMs ?? deadlineMs, deadlineMs));
      const call = { path, request, token: await token(options), timeoutMs, traceparent: options?.traceparent ?? '' };
      for (let attempt = 0; ; attempt++) {
        try {
          return method.responseType.decode(await send(call, options?.signal));
        } catch (error) {
          const delayMs = delayAfter(error, attempt, method);
          if (delayMs === undefined || delayMs >= call.timeoutMs) throw error;
          call.timeoutMs -= Math.floor(delayMs);
          await sleep(delayMs);
        }
      }
    };
  }

  /** An RPC as plain gRPC. The library's own serialiser would grow a new writer for each message. */
  function plain(definition: Definition, method: Method): RawMethod {
    const rpc = {
      ...method,
      path: pathOf(definition, method),
      requestSerialize: (request: unknown) => encode(method.requestType, request),
      responseDeserialize: method.responseType.decode,
    };
    return (createClient({ rpc } as never, channel) as unknown as { rpc: RawMethod }).rpc;
  }

  function streaming(definition: Definition, method: Method) {
    const raw = plain(definition, method);
    async function* responses(request: unknown, options: Options) {
      // The library would report this as a broken connection.
      if (!method.requestStream) encodeRequest(method, request);
      const { signal, timeoutMs, traceparent } = options ?? {};
      const headers = { authorization: `Bearer ${await token(options)}`, ...(traceparent && { traceparent }) };
      const deadline = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
      yield* stream(
        raw,
        definition.fullName,
        request,
        headers,
        signal && deadline ? AbortSignal.any([signal, deadline]) : (signal ?? deadline),
      );
    }
    if (method.responseStream) return responses;
    return async (request: unknown, options: Options) => {
      for await (const only of responses(request, options)) return only;
    };
  }

  return {
    client: (definition) =>
      Object.fromEntries(
        Object.entries(definition.methods).map(([key, method]) => [
          key,
          isUnary(method) ? unary(definition, method) : streaming(definition, method),
        ]),
      ) as never,
    close() {
      keptAlive.cutOffTls();
      closed.abort();
      channel.close();
    },
  };
}

type RawMethod = (request: unknown, options: object) => AsyncIterable<never> | Promise<never>;
