import { conversationOf } from '../messages.js';
import { messageParts } from '../parts.js';
import type { Usage } from '../usage.js';
import { entryAt, errorOf, type Fields, fieldsOf, listOf, nameOf, namesOf, textOf, withCounts } from './fields.js';
import { type Asked, type Format, type Reply, replyOf, type StreamReader } from './format.js';
import { readGeminiUsage } from './gemini-usage.js';

/** `generateContent` on the Gemini API and on Vertex AI. */
export const gemini: Format = {
  operation: 'chat',
  readRequest,
  readReply(body, content) {
    if (!Array.isArray(body)) return readReply(body, content);
    // Without `alt=sse`, a stream comes as one JSON array.
    const stream = new GeminiStream(content);
    for (const chunk of body) stream.add(chunk);
    return stream.reply();
  },
  readUsage: readGeminiUsage,
  readStream: (content) => new GeminiStream(content),
  eventsWithFacts: /"(usageMetadata|finishReason|groundingMetadata|promptFeedback|error)"/,
};

function readRequest(body: unknown, content: boolean): Asked {
  const { model, contents, systemInstruction, generationConfig, serviceTier } = fieldsOf(body);
  const asked = { model: nameOf(model), settings: { ...fieldsOf(generationConfig), serviceTier } };
  if (!content) return asked;
  const turns = listOf(contents).map(({ role, parts }) => ({
    role: role === 'model' ? 'assistant' : role,
    content: parts,
  }));
  return { ...asked, input: conversationOf(fieldsOf(systemInstruction).parts, turns) };
}

function readReply(body: unknown, content: boolean): Reply {
  const reply = fieldsOf(body);
  const candidates = listOf(reply.candidates);
  const model = nameOf(reply.modelVersion);
  const reasons = [...candidates.map(({ finishReason }) => finishReason), fieldsOf(reply.promptFeedback).blockReason];
  const messageOf = (candidate: Fields) => ({
    role: 'assistant',
    parts: messageParts(fieldsOf(candidate.content).parts),
  });
  return replyOf(withCounts(readGeminiUsage(reply.usageMetadata), groundingOf(candidates, model)), {
    model,
    id: nameOf(reply.responseId),
    finishReasons: namesOf(reasons),
    output: content ? candidates.map(messageOf) : undefined,
    error: errorOf(reply.error),
  });
}

/** Google Search is billed for each query from Gemini 3 on, and once for the prompt before. */
function groundingOf(candidates: readonly Fields[], model = ''): Usage {
  const groundings = listOf(candidates.map(({ groundingMetadata }) => groundingMetadata));
  if (groundings.length === 0) return {};
  const queries = new Set(namesOf(groundings.flatMap(({ webSearchQueries }) => webSearchQueries))).size;
  const hasOtherFee = groundings.some(
    ({ groundingChunks, retrievalQueries }) => retrievalQueries || listOf(groundingChunks).some(({ maps }) => maps),
  );
  return {
    webSearches: (/gemini-[12]\./.test(model) ? Math.min(queries, 1) : queries) || undefined,
    otherToolCalls: hasOtherFee ? 1 : undefined,
  };
}

interface Candidate {
  finishReason?: unknown;
  groundingMetadata?: Fields;
  content: { parts: Fields[] };
}

class GeminiStream implements StreamReader {
  readonly #content: boolean;
  readonly #reply: Record<string, unknown> = {};
  readonly #candidates = new Map<unknown, Candidate>();

  constructor(content: boolean) {
    this.#content = content;
  }

  add(event: unknown): void {
    const { candidates, usageMetadata, ...others } = fieldsOf(event);
    Object.assign(this.#reply, others);
    // Counts are running totals, and Vertex AI sends blocks without any.
    if (fieldsOf(usageMetadata).promptTokenCount || !this.#reply.usageMetadata)
      this.#reply.usageMetadata = usageMetadata;
    for (const piece of listOf(candidates)) {
      const candidate = entryAt<Candidate>(this.#candidates, piece.index, () => ({ content: { parts: [] } }));
      candidate.finishReason ??= piece.finishReason;
      if (piece.groundingMetadata) {
        candidate.groundingMetadata = { ...candidate.groundingMetadata, ...fieldsOf(piece.groundingMetadata) };
      }
      if (this.#content)
        for (const part of listOf(fieldsOf(piece.content).parts)) addPart(candidate.content.parts, part);
    }
  }

  reply(): Reply {
    const reply = readReply({ ...this.#reply, candidates: [...this.#candidates.values()] }, this.#content);
    if (reply.usage && !reply.finishReasons) reply.usageGap = 'partial';
    return reply;
  }
}

function addPart(parts: Fields[], part: Fields): void {
  const last = parts.at(-1);
  if (typeof part.text === 'string' && typeof last?.text === 'string' && last.thought === part.thought) {
    parts[parts.length - 1] = { text: last.text + textOf(part.text), thought: part.thought };
  } else if (part.text !== '') parts.push(part);
}
