import type { Http2Session, ServerHttp2Stream } from 'node:http2';
import { WINDOW_BYTES } from '@turnyard/rpc';
import { countGarbage } from '@turnyard/rpc/garbage';
import { makeHeapRoom } from './heap';

/** How much HTTP/2 lets a peer send ahead, unless it is told more. */
const FIRST_WINDOW_BYTES = 65_535;

/** grpc-js has this option only for a client. */
function widenWindow(session: Http2Session | undefined): void {
  if (!session || (session.state.effectiveLocalWindowSize ?? Infinity) >= WINDOW_BYTES) return;
  session.setLocalWindowSize(WINDOW_BYTES);
  session.settings({ initialWindowSize: WINDOW_BYTES });
}

/** Acts on a large request, which is read only from a known caller. */
export function getReadyForMore(stream: ServerHttp2Stream, request: Uint8Array): void {
  if (request.length <= FIRST_WINDOW_BYTES) return;
  makeHeapRoom();
  countGarbage(request);
  widenWindow(stream.session);
}
