import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { fieldsOf } from '../../core/genai/formats/fields.js';
import type { Format, Reply } from '../../core/genai/formats/format.js';
import { parseOrKeep } from '../../core/json/json.js';
import { awsFrames } from './aws-frames.js';

/** Turns a body's bytes into a reply. Its methods throw at what they cannot read. */
export interface BodyReader {
  add(piece: Uint8Array | string): void;
  /** The body has ended. `parsed` is given in place of pieces where the caller has parsed it already. */
  end(parsed?: unknown): void;
  /** The reply so far. */
  reply(): Reply;
}

function textDecoder(): (piece: Uint8Array | string) => string {
  const decoder = new StringDecoder();
  return (piece) => decoder.write(piece as Uint8Array);
}

export function jsonReader(format: Format, content: boolean): BodyReader {
  const decode = textDecoder();
  let text = '';
  let reply: Reply = {};
  return {
    add(piece) {
      text += decode(piece);
    },
    end(parsed) {
      reply = format.readReply(parsed ?? JSON.parse(text.trimStart()), content);
      text = '';
    },
    reply: () => reply,
  };
}

/** Server-sent events. One that is not JSON, such as `[DONE]` or a proxy's ping, says nothing of the reply. */
export function eventReader(format: Format, content: boolean): BodyReader {
  const decode = textDecoder();
  const stream = format.readStream(content);
  let begun = false;
  const parser = createParser({
    onEvent({ data }) {
      if (!data.startsWith('{')) return;
      const onlyContent = begun && !format.eventsWithFacts.test(data);
      if (onlyContent && !content) return;
      const event = (onlyContent && format.skimEvent?.(data)) || parseOrKeep(data);
      stream.add(event);
      // Azure's first event has only the content filter's verdict.
      begun ||= fieldsOf(event).id !== '';
    },
  });
  return {
    add: (piece) => parser.feed(decode(piece)),
    // Not every server ends its last event.
    end: () => parser.feed('\n\n'),
    reply: () => stream.reply(),
  };
}

export function frameReader(format: Format, content: boolean): BodyReader {
  const stream = format.readStream(content);
  const add = awsFrames((event) => stream.add(event));
  return { add: (piece) => add(piece as Uint8Array), end() {}, reply: () => stream.reply() };
}

/** Audio or plain text, of which nothing is kept. */
export function opaqueReader(reply: Reply): BodyReader {
  return {
    add() {},
    end() {},
    reply: () => reply,
  };
}
