import type { Billing } from '../billing.js';
import type { Message } from '../messages.js';

/** What a request's body says. Gemini and Bedrock name the model in the URL instead. */
export interface Asked {
  model?: string;
  /** Holds the sampling settings and the service tier, among other things that are never recorded. */
  settings?: object;
  input?: readonly Message[];
}

/** What a reply says. */
export interface Reply extends Billing {
  /** The model that served the call. */
  model?: string;
  id?: string;
  /** One for each choice, as the provider spells them. */
  finishReasons?: readonly string[];
  output?: readonly Message[];
  /** A failure that the body tells of, whatever the HTTP status. */
  error?: unknown;
}

/** Adds the rest of a reply to its billing. A spread costs 5 µs more on Node 20. */
export function replyOf(billing: Billing, rest: Reply): Reply {
  return Object.assign(billing, rest);
}

/** Keeps what the reply needs of each event, and no event. */
export interface StreamReader {
  /** Takes an event's parsed JSON, which it leaves unchanged. */
  add(event: unknown): void;
  /** The reply so far. Usage that the stream had not finished telling is marked `partial`. */
  reply(): Reply;
}

/** A provider's wire format. Readers take any JSON without throwing, and build messages only if `content` is true. */
export interface Format {
  readonly operation: 'chat' | 'embeddings' | 'generate_content';
  readRequest(body: unknown, content: boolean): Asked;
  readReply(body: unknown, content: boolean): Reply;
  /** For an API that may answer with something other than JSON or events: what the request's body tells of the bill. */
  readOpaque?(request: unknown): Reply;
  /** A usage block alone. Hosted tool calls and the tier often stand elsewhere, so prefer `readReply`. */
  readUsage(block: unknown): Billing;
  readStream(content: boolean): StreamReader;
  /** With content off, an event after the first whose JSON text does not match this need not be parsed or added. */
  readonly eventsWithFacts: RegExp;
  /** For such an event with content on: what `add` needs of it, if that is quicker to find than by parsing. */
  skimEvent?(json: string): unknown;
}
