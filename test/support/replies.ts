import { frame } from '../../examples/bedrock/scripted-service.mjs';

// Builds a provider's reply around a usage block. A row is `{ api, usage, request_model, response_model?, service_tier? }`,
// as in `usages.ts`. Every reply says "Hello there." and has an id of its own.

const PIECES = ['Hello', ' there.'];
export const REPLY_TEXT = PIECES.join('');
let serial = 0;

/** The reply's JSON body. */
export function wholeReply(row) {
  const { usage } = row;
  const model = row.response_model ?? row.request_model;
  const tier = row.service_tier ? { service_tier: row.service_tier } : {};
  const id = `reply_${++serial}`;
  switch (row.api) {
    case 'chat': {
      const choices = [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: REPLY_TEXT } }];
      return { id, object: 'chat.completion', created: 1, model, ...tier, choices, usage };
    }
    case 'responses': {
      const content = [{ type: 'output_text', text: REPLY_TEXT, annotations: [] }];
      const output = [{ type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content }];
      return { id, object: 'response', created_at: 1, status: 'completed', model, ...tier, output, usage };
    }
    case 'anthropic': {
      const content = [{ type: 'text', text: REPLY_TEXT }];
      return {
        id,
        type: 'message',
        role: 'assistant',
        model,
        content,
        stop_reason: 'end_turn',
        stop_sequence: null,
        usage,
      };
    }
    case 'gemini': {
      const candidates = [
        { index: 0, finishReason: 'STOP', content: { role: 'model', parts: [{ text: REPLY_TEXT }] } },
      ];
      return { responseId: id, modelVersion: model, candidates, usageMetadata: usage };
    }
    default: {
      const output = { message: { role: 'assistant', content: [{ text: REPLY_TEXT }] } };
      return { output, stopReason: 'end_turn', usage, metrics: { latencyMs: 1 } };
    }
  }
}

const STREAMS = {
  chat({ choices, usage, ...head }) {
    const chunk = (choices, usage = null) => ({ ...head, object: 'chat.completion.chunk', choices, usage });
    return [
      ...PIECES.map((content) => chunk([{ index: 0, delta: { role: 'assistant', content }, finish_reason: null }])),
      chunk([{ index: 0, delta: {}, finish_reason: 'stop' }]),
      chunk([], usage),
    ];
  },
  responses(response) {
    const [item] = response.output;
    const at = { item_id: item.id, output_index: 0, content_index: 0 };
    const opened = { ...response, status: 'in_progress', service_tier: 'auto', output: [], usage: null };
    return [
      { type: 'response.created', response: opened },
      { type: 'response.output_item.added', output_index: 0, item: { ...item, status: 'in_progress', content: [] } },
      { type: 'response.content_part.added', ...at, part: { ...item.content[0], text: '' } },
      ...PIECES.map((delta) => ({ type: 'response.output_text.delta', ...at, delta })),
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
  anthropic(message) {
    // The first event has the tier and the cache lifetimes, and the last the running totals.
    const { service_tier, inference_geo, cache_creation, speed, ...last } = message.usage;
    const { iterations, server_tool_use, output_tokens_details, ...first } = message.usage;
    const opened = { ...message, content: [], stop_reason: null, usage: { ...first, output_tokens: 1 } };
    return [
      { type: 'message_start', message: opened },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      ...PIECES.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: 'end_turn', stop_sequence: null }, usage: last },
      { type: 'message_stop' },
    ];
  },
  gemini({ candidates, usageMetadata, ...head }) {
    const [first, last] = PIECES.map((text) => ({ index: 0, content: { role: 'model', parts: [{ text }] } }));
    const { promptTokenCount } = usageMetadata;
    return [
      { ...head, candidates: [first], usageMetadata: { promptTokenCount, totalTokenCount: promptTokenCount } },
      { ...head, candidates: [{ ...last, finishReason: 'STOP' }], usageMetadata },
    ];
  },
  converse: ({ stopReason, usage, metrics }) => [
    { messageStart: { role: 'assistant' } },
    ...PIECES.map((text) => ({ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } })),
    { contentBlockStop: { contentBlockIndex: 0 } },
    { messageStop: { stopReason } },
    { metadata: { usage, metrics } },
  ],
};

/** The same reply as a stream's parsed events. */
export function streamEvents(row) {
  return STREAMS[row.api](wholeReply(row));
}

/** The reply as `fetch` gives it: JSON, server-sent events, or for Converse an AWS event stream. */
export function httpReply(row, { stream = row.stream } = {}) {
  if (!stream) return Response.json(wholeReply(row));
  const events = streamEvents(row);
  if (row.api === 'converse') {
    return new Response(Buffer.concat(events.map(frame)), {
      headers: { 'content-type': 'application/vnd.amazon.eventstream' },
    });
  }
  const text = events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  if (row.api === 'chat') text.push('data: [DONE]\n\n');
  return new Response(text.join(''), { headers: { 'content-type': 'text/event-stream' } });
}
