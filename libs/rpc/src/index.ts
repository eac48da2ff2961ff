export { createBatchQueue } from './batch-queue';
export {
  createConnection,
  messageSizeOptions,
  WINDOW_BYTES,
  type CallOptions,
  type Client,
  type Connection,
  type ConnectionOptions,
} from './connection';
export {
  allowedRoles,
  deadlineMsOf,
  encode,
  isUnary,
  pathOf,
  type Definition,
  type Method,
  type Sparse,
  type Whole,
} from './definition';
export { daemonCredentials } from './preshared-key';
export { abortError, statusOf } from './status';
export type { Exchange } from './link';
