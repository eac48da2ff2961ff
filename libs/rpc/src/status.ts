import { Metadata as Trailer, status, type StatusObject } from '@grpc/grpc-js';
import { catalogue, TurnyardError, type ErrorCode } from '@turnyard/errors';
import { ErrorEnvelope } from '@turnyard/proto/rpc/v1/error';
import { Status as StatusDetails } from '@turnyard/proto/rpc/v1/status';
import { ClientError, Status, type Metadata } from 'nice-grpc';
import { encode } from './definition';

const DETAILS = 'grpc-status-details-bin';
/** Stock clients refuse trailers over 8 KiB, and the text is in them twice, encoded. */
const DETAIL_BYTES = 2400;
const SUMMARY_BYTES = 400;
const HINT_BYTES = 800;

function clip(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}

/** The status to end an RPC with. Its trailer has the error's envelope. */
export function statusOf(error: TurnyardError): StatusObject {
  const code = status[catalogue[error.code].status];
  const message = clip(`${error.code}: ${error.message}`, SUMMARY_BYTES).toWellFormed();
  const envelope = {
    ...error.toEnvelope(),
    message: clip(error.message, DETAIL_BYTES),
    remediationHint: clip(error.hint, HINT_BYTES),
  };
  const details = [
    { typeUrl: 'type.googleapis.com/turnyard.rpc.v1.ErrorEnvelope', value: encode(ErrorEnvelope, envelope) },
  ];
  const trailer = new Trailer();
  trailer.set(DETAILS, encode(StatusDetails, { code, message, details }));
  // What gRPC's own retry policies wait for.
  if (error.retryAfterMs) trailer.set('grpc-retry-pushback-ms', String(error.retryAfterMs));
  return { code, details: message, metadata: trailer };
}

const transportCodes: Partial<Record<Status, ErrorCode>> = {
  [Status.DEADLINE_EXCEEDED]: 'DEADLINE_EXCEEDED',
  [Status.RESOURCE_EXHAUSTED]: 'LIMIT_EXCEEDED',
  [Status.UNAUTHENTICATED]: 'UNAUTHENTICATED',
  [Status.UNIMPLEMENTED]: 'UNIMPLEMENTED',
};

/** The server's envelope if it sent one. Otherwise the transport failed. */
export function fromClientError(error: unknown, trailer: Metadata | undefined, service: string): unknown {
  if (!(error instanceof ClientError)) return error;
  const details = trailer?.get(DETAILS);
  const detail = details && StatusDetails.decode(details).details[0];
  if (detail) return TurnyardError.fromEnvelope(ErrorEnvelope.decode(detail.value));
  const code = transportCodes[error.code];
  if (code) return new TurnyardError(code, error.details);
  if (/certificate/i.test(error.details)) {
    const hint = 'Give the authority that signed it as TURNYARD_CA_FILE, and a name that it has as TURNYARD_TLS_NAME.';
    const message = `The certificate of ${service} is not trusted, has expired or is for another name.`;
    return new TurnyardError('UNAVAILABLE', message, { hint, cause: error });
  }
  // The details name addresses and socket paths, so they stay in the cause.
  return new TurnyardError('UNAVAILABLE', `${service} cannot be reached, or its connection broke.`, { cause: error });
}

/** The error of a call whose signal has fired. */
export function abortError(signal: AbortSignal): TurnyardError {
  const reason: unknown = signal.reason;
  if (reason instanceof TurnyardError) return reason;
  if ((reason as Error | undefined)?.name === 'TimeoutError')
    return new TurnyardError('DEADLINE_EXCEEDED', 'The call ran past its deadline.');
  return new TurnyardError('CANCELLED', 'The call was cancelled.');
}
