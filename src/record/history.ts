import { type Json, type JsonObject, sameJson } from '../events/json.js';
import { toJson } from '../events/snapshot.js';
import type { JoinedText } from '../events/span-record.js';
import type { ContentCapture } from './content.js';
import { mayHoldData, withoutDataUris } from './data-uris.js';
import { type Message, parseArguments } from './messages.js';
import { fits } from './shorten.js';

interface Encoded {
  /** The message as it was when encoded, to notice if the application has changed it since. */
  seen: Json;
  text: string;
}

// A system prompt in front, or a trimmed first turn, shifts a history by a place or two.
const SHIFTS = [0, -1, 1, -2, 2];

/** Serialises a run's message lists. Each call resends the history, so a message is encoded only the first time. */
export class HistoryEncoder {
  #previous: Encoded[] = [];

  encode(messages: readonly Message[], field: string, content: ContentCapture): JoinedText | undefined {
    // A redactor sees each list whole, and may answer differently each time.
    if (!content.redacts) {
      const encoded = messages.map((message, index) => this.#recall(message, index) ?? encodeMessage(message));
      if (encoded.length >= this.#previous.length || field === 'input_messages') this.#previous = encoded;
      const pieces = ['['];
      for (const { text } of encoded) pieces.length > 1 ? pieces.push(',', text) : pieces.push(text);
      pieces.push(']');
      // Adding strings only links them, where join would copy them.
      const text = pieces.reduce((list, piece) => list + piece);
      if (fits(text, content.maxBytes)) return { text, pieces };
    }
    const text = content.json(field, (toJson(messages) as Json[]).map(withParsedArguments));
    return text === undefined ? undefined : { text, pieces: [text] };
  }

  #recall(message: Message, index: number): Encoded | undefined {
    try {
      for (const shift of SHIFTS) {
        const at = index + shift;
        const known = at >= 0 && at < this.#previous.length ? this.#previous[at] : undefined;
        if (known && sameJson(message, known.seen)) return known;
      }
    } catch {
      // A getter threw. Encoding puts a placeholder there.
    }
    return undefined;
  }
}

function encodeMessage(message: Message): Encoded {
  const seen = toJson(message);
  const json = withParsedArguments(seen);
  const text = JSON.stringify(json);
  return { seen, text: mayHoldData(text) ? JSON.stringify(withoutDataUris(json)) : text };
}

function withParsedArguments(message: Json): Json {
  const parts = (message as JsonObject | null)?.parts as (JsonObject | null)[] | undefined;
  const isCall = (part: JsonObject | null): boolean => part?.type === 'tool_call' && typeof part.arguments === 'string';
  if (!Array.isArray(parts) || !parts.some(isCall)) return message;
  return {
    ...(message as JsonObject),
    parts: parts.map((part) => (isCall(part) ? { ...part, arguments: toJson(parseArguments(part?.arguments)) } : part)),
  };
}
