import { randomUUID } from 'node:crypto';
import type { RecordedReply, SessionServiceDefinition, SessionState } from '@turnyard/proto/ledger/v1/sessions';
import type { Image, ToolCall } from '@turnyard/proto/ledger/v1/transcript';
import type { RendererServiceDefinition } from '@turnyard/proto/renderer/v1/renderer';
import type { CallOptions, Client } from '@turnyard/rpc';
import type { toolsApi } from '../tools';

type Content = string | { text?: string; images?: Image[] };

/** A tool that the client runs itself. */
export interface OwnTool {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. Default: it has none. */
  inputSchema?: object;
  /**
   * Gets the arguments as the model wrote them, unchecked. The model is shown what it throws or returns: a string,
   * `{ text, images }`, an `Error` as a failure, or any other value as JSON. Without it, use `answer`.
   */
  run?(args: never): unknown;
}

/** A call, and what the model is shown of it. */
export interface CallOutcome extends ToolCall {
  text: string;
  isError: boolean;
}

interface Clients {
  sessions: Client<typeof SessionServiceDefinition>;
  renderer: Client<typeof RendererServiceDefinition>;
  tools: ReturnType<typeof toolsApi>['tools'];
}

const messageOf = (content: Content) => (typeof content === 'string' ? { text: content } : content);

/** JSON would give each of these as `{}`. */
function plainOf(_: string, value: unknown): unknown {
  if (Error.isError(value)) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

function jsonOf(value: unknown): string {
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) return new TextDecoder().decode(value);
  return typeof value === 'string' ? value : JSON.stringify(value, plainOf);
}

/** Data can have fields of these names too, so a message has no others. */
const isMessage = (value: unknown): value is Exclude<Content, string> =>
  typeof value === 'object' &&
  value !== null &&
  ('text' in value || 'images' in value) &&
  Object.entries(value).every(([key, field]: [string, unknown]) => {
    if (key === 'text') return typeof (field ?? '') === 'string';
    const images = field ?? [];
    return (
      key === 'images' &&
      Array.isArray(images) &&
      images.every((image?: Partial<Image>) => image?.data instanceof Uint8Array)
    );
  });

function resultOf(value: unknown): Exclude<Content, string> & { isError?: boolean } {
  if (Error.isError(value)) return { text: String(value), isError: true };
  return isMessage(value) ? value : { text: jsonOf(value) };
}

export function agentSession({ sessions, renderer, tools }: Clients, session: string, ownTools: OwnTool[]) {
  async function answer(callId: string, result: unknown, isError = false): Promise<void> {
    await sessions.appendMessages({ session, results: [{ callId, isError, ...resultOf(result) }] });
  }

  async function runOwn(call: ToolCall, run: NonNullable<OwnTool['run']>): Promise<CallOutcome> {
    let result: ReturnType<typeof resultOf>;
    try {
      result = resultOf(await run(JSON.parse(call.argumentsJson || '{}') as never));
    } catch (error) {
      result = { text: String(error), isError: true };
    }
    const { isError = false, ...message } = result;
    await answer(call.id, message, isError);
    return { ...call, text: message.text ?? '', isError };
  }

  return {
    id: session,
    /** Adds a user message. One that is sent again with its `requestId` is added once. */
    async say(content: Content, requestId: string = randomUUID()): Promise<void> {
      await sessions.appendMessages({ session, messages: [messageOf(content)], requestId });
    },
    /** The next request, or the one that awaits its reply. `parameters` are the provider's, for this turn alone. */
    render: (parameters?: object) =>
      renderer.render({ session, parametersJson: parameters && JSON.stringify(parameters) }),
    /** Takes the provider's reply, the array of its stream's events, or the text or bytes of its response. */
    record: ({ turn }: { turn: number }, reply: unknown) =>
      sessions.recordReply({ session, turn, replyJson: jsonOf(reply) }),
    /** Closes a turn that got no whole reply. `partial` is what did arrive. */
    fail: ({ turn }: { turn: number }, { partial, mayBeBilled }: { partial?: unknown; mayBeBilled?: boolean } = {}) =>
      sessions.failTurn({ session, turn, replyJson: jsonOf(partial), mayBeBilled }),
    /** Runs a reply's calls: the gateway's, and then those of own tools that have `run`. */
    async runCalls({ calls, ownCalls }: RecordedReply, options?: CallOptions): Promise<CallOutcome[]> {
      const results = calls.length > 0 ? await tools.batch({ session, calls }, options) : [];
      const outcomes = results.map(({ text, error }, index) => ({
        ...(calls[index] as ToolCall),
        text,
        isError: Boolean(error),
      }));
      for (const call of ownCalls) {
        const tool = ownTools.find(({ name }) => name === call.name);
        if (tool?.run) outcomes.push(await runOwn(call, tool.run.bind(tool)));
      }
      return outcomes;
    },
    /** Gives the result of a call of an own tool, by Turnyard's id or the provider's. */
    answer,
    /** Default: as finished. */
    end: (state?: SessionState) => sessions.endSession({ session, state }),
  };
}

/** The steps of a session's turns: render, call the model yourself, record, and run the calls. */
export type AgentSession = ReturnType<typeof agentSession>;
