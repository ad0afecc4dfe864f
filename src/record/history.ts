import { type Json, type JsonObject, sameJson } from '../events/json.js';
import { toJson } from '../events/snapshot.js';
import type { ContentCapture } from './content.js';
import { withoutDataUris } from './data-uris.js';
import { type Message, parseArguments } from './messages.js';

interface Encoded {
  /** The message as it was when encoded, to notice if the application has changed it since. */
  seen: Json;
  text: string;
  bytes: number;
}

// A system prompt in front, or a trimmed first turn, shifts a history by a place or two.
const SHIFTS = [0, -1, 1, -2, 2];

/** Serialises a run's message lists. Each call resends the history, so a message is encoded only the first time. */
export class HistoryEncoder {
  #previous: Encoded[] = [];

  encode(messages: readonly Message[], field: string, content: ContentCapture): string | undefined {
    // A redactor sees each list whole, and may answer differently each time.
    if (!content.redacts) {
      const encoded = messages.map((message, index) => this.#recall(message, index) ?? encodeMessage(message));
      if (encoded.length >= this.#previous.length || field === 'input_messages') this.#previous = encoded;
      let bytes = 1;
      let text = '';
      for (const message of encoded) {
        bytes += message.bytes + 1;
        text += text ? `,${message.text}` : message.text;
      }
      if (bytes <= content.maxBytes) return `[${text}]`;
    }
    return content.json(field, (toJson(messages) as Json[]).map(withParsedArguments));
  }

  #recall(message: Message, index: number): Encoded | undefined {
    for (const shift of SHIFTS) {
      const known = index + shift >= 0 ? this.#previous[index + shift] : undefined;
      if (known && sameJson(message, known.seen)) return known;
    }
    return undefined;
  }
}

function encodeMessage(message: Message): Encoded {
  const seen = toJson(message);
  const text = JSON.stringify(withoutDataUris(withParsedArguments(seen)));
  return { seen, text, bytes: Buffer.byteLength(text) };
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
