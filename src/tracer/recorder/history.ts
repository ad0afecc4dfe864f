import type { Message } from '../../core/genai/messages.js';
import { parseArguments } from '../../core/genai/parts.js';
import { isObject, type Json, type JsonObject, sameJson } from '../../core/json/json.js';
import { Allowance } from '../../core/json/size.js';
import { takeOver, toJson } from '../../core/json/snapshot.js';
import { textWithoutBinary } from '../../core/privacy/binary.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { fits } from '../../core/privacy/shorten.js';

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
  /** The latest reply, which the next history will hold. */
  #reply: Encoded | undefined;

  encode(messages: readonly Message[], field: string, content: ContentCapture): string | undefined {
    // A redactor sees each list whole, and may answer differently each time.
    const encoded = content.redacts ? undefined : this.#encodeEach(messages);
    if (encoded) {
      if (field === 'input_messages') this.#previous = encoded;
      else this.#reply = encoded[0];
      const length = encoded.reduce((sum, { text }) => sum + text.length, 0);
      const text = length <= content.maxBytes && `[${encoded.map((message) => message.text).join(',')}]`;
      if (text && fits(text, content.maxBytes)) return text;
    }
    return content.json(field, (toJson(messages) as Json[]).map(withParsedArguments));
  }

  /** Undefined if the new messages are too large to copy whole. */
  #encodeEach(messages: readonly Message[]): Encoded[] | undefined {
    const allowance = new Allowance();
    const encoded: Encoded[] = [];
    for (const message of messages) {
      const next = this.#recall(message, encoded.length) ?? encodeMessage(message, allowance);
      if (!next) return undefined;
      encoded.push(next);
    }
    return encoded;
  }

  #recall(message: Message, index: number): Encoded | undefined {
    try {
      for (const shift of SHIFTS) {
        const at = index + shift;
        const known = at >= 0 && at < this.#previous.length ? this.#previous[at] : undefined;
        if (known && sameJson(message, known.seen)) return known;
      }
      if (sameJson(message, this.#reply?.seen)) return this.#reply;
    } catch {
      // A getter threw. Encoding puts a placeholder there.
    }
    return undefined;
  }
}

function encodeMessage(message: Message, allowance: Allowance): Encoded | undefined {
  for (const part of message.parts) {
    const fitted = isObject(part) ? takeOver(part, allowance) : allowance.takeText(String(part));
    if (!fitted) return undefined;
  }
  const seen = message as unknown as Json;
  return { seen, text: textWithoutBinary(withParsedArguments(seen)) };
}

function isCall(part: Json): part is JsonObject {
  return isObject(part) && part.type === 'tool_call' && typeof part.arguments === 'string';
}

function withParsedArguments(message: Json): Json {
  const parts = (message as JsonObject | null)?.parts;
  if (!Array.isArray(parts) || !parts.some(isCall)) return message;
  return {
    ...(message as JsonObject),
    parts: parts.map((part) => (isCall(part) ? { ...part, arguments: toJson(parseArguments(part.arguments)) } : part)),
  };
}
