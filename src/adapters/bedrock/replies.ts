import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ResponseStream } from '@aws-sdk/client-bedrock-agent-runtime';
import { bedrockConverse } from '../../core/genai/formats/converse.js';
import { type Fields, fieldsOf, listOf, textOf } from '../../core/genai/formats/fields.js';
import type { StreamReader } from '../../core/genai/formats/format.js';
import { messageText } from '../../core/genai/message-text.js';
import { conversationOf } from '../../core/genai/messages.js';
import type { Json } from '../../core/json/json.js';

/** A hosted agent's reply, read to its end. */
export interface HostedReply {
  question: string;
  answer: string;
  /** The response, with its stream as a list of events, or its body as text. */
  raw: Fields;
}

export function readReply(request: Fields, response: Fields): Promise<HostedReply> {
  if (request.harnessArn) return readHarness(request, response);
  return request.agentRuntimeArn ? readRuntime(request, response) : readAgent(request, response);
}

async function readAgent(request: Fields, response: Fields): Promise<HostedReply> {
  const completion = await allOf<ResponseStream>(response.completion);
  return {
    question: textOf(request.inputText),
    // Joined as bytes, since a chunk may end inside a character.
    answer: Buffer.concat(completion.flatMap(({ chunk }) => chunk?.bytes ?? [])).toString(),
    raw: { ...response, completion },
  };
}

async function readHarness(request: Fields, response: Fields): Promise<HostedReply> {
  const stream = await allOf<Fields>(response.stream);
  let last: StreamReader | undefined;
  for (const event of stream) {
    if (event.messageStart) {
      last = fieldsOf(event.messageStart).role === 'assistant' ? bedrockConverse.readStream(true) : undefined;
    }
    last?.add(event);
  }
  const asked = listOf(request.messages).filter(({ role }) => role === 'user');
  return {
    question: messageText(conversationOf(undefined, asked) as unknown as Json),
    answer: messageText(last?.reply().output as unknown as Json),
    raw: { ...response, stream },
  };
}

async function readRuntime({ payload }: Fields, response: Fields): Promise<HostedReply> {
  const answer = response.response ? await text(response.response as Readable) : '';
  const question = payload instanceof Uint8Array ? new TextDecoder().decode(payload) : textOf(payload);
  return { question, answer, raw: { ...response, response: answer } };
}

async function allOf<Event>(stream: unknown): Promise<Event[]> {
  const events: Event[] = [];
  for await (const event of (stream ?? []) as AsyncIterable<Event>) events.push(event);
  return events;
}
