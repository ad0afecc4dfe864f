import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anthropicMessages } from '../../../../src/core/genai/formats/anthropic.js';
import { chatCompletions } from '../../../../src/core/genai/formats/chat.js';
import { bedrockConverse } from '../../../../src/core/genai/formats/converse.js';
import { embeddings } from '../../../../src/core/genai/formats/embeddings.js';
import { gemini } from '../../../../src/core/genai/formats/gemini.js';
import { responses } from '../../../../src/core/genai/formats/responses.js';
import { completeFromTotal } from '../../../../src/core/genai/token-total.js';
import { REPLY_TEXT, streamEvents, wholeReply } from '../../../support/replies.js';

function readEvents(format, events, content = true) {
  const stream = format.readStream(content);
  for (const event of events) stream.add(event);
  return stream.reply();
}

const text = (content) => ({ type: 'text', content });
const ARGUMENTS = ['{"id"', ':7}'];
const tool = { name: 'find', arguments: ARGUMENTS.join('') };

/** For each format: one conversation as a request, and a stream that thinks and then calls a tool. */
const CASES = [
  {
    api: 'chat',
    format: chatCompletions,
    usage: { prompt_tokens: 30, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 20 } },
    finish: 'stop',
    request: {
      messages: [
        { role: 'system', content: 'Be brief' },
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content: null, tool_calls: [{ id: 'c1', function: tool }] },
        { role: 'tool', tool_call_id: 'c1', content: 'sent' },
      ],
    },
    toolStream: [
      { reasoning_content: 'H' },
      { reasoning_content: 'm' },
      { tool_calls: [{ index: 0, id: 'c1', function: { name: 'find' } }] },
      ...ARGUMENTS.map((piece) => ({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
    ].map((delta) => ({ choices: [{ index: 0, delta }] })),
  },
  {
    api: 'responses',
    format: responses,
    usage: { input_tokens: 30, output_tokens: 5, input_tokens_details: { cached_tokens: 20 } },
    finish: 'completed',
    request: {
      instructions: 'Be brief',
      input: [
        { role: 'user', content: [{ type: 'input_text', text: 'Hi' }] },
        { type: 'function_call', call_id: 'c1', ...tool },
        { type: 'function_call_output', call_id: 'c1', output: 'sent' },
      ],
    },
    toolStream: [
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm' }] },
      { type: 'function_call', call_id: 'c1', ...tool },
    ].map((item) => ({ type: 'response.output_item.done', item })),
  },
  {
    api: 'anthropic',
    format: anthropicMessages,
    usage: { input_tokens: 10, output_tokens: 5, cache_read_input_tokens: 20 },
    finish: 'end_turn',
    request: {
      system: 'Be brief',
      messages: [
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'find', input: { id: 7 } }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'sent' }] },
      ],
    },
    toolStream: [
      { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: 'H' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'thinking_delta', thinking: 'm' } },
      { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'c1', name: 'find', input: {} } },
      ...ARGUMENTS.map((partial_json) => ({ type: 'content_block_delta', index: 1, delta: { partial_json } })),
    ],
  },
  {
    api: 'gemini',
    format: gemini,
    usage: { promptTokenCount: 30, candidatesTokenCount: 5, cachedContentTokenCount: 20 },
    finish: 'STOP',
    request: {
      systemInstruction: { parts: [{ text: 'Be brief' }] },
      contents: [
        { parts: [{ text: 'Hi' }] },
        { role: 'model', parts: [{ functionCall: { id: 'c1', name: 'find', args: { id: 7 } } }] },
        { role: 'user', parts: [{ functionResponse: { id: 'c1', name: 'find', response: 'sent' } }] },
      ],
    },
    toolStream: [
      { text: 'H', thought: true },
      { text: 'm', thought: true },
      { functionCall: { id: 'c1', name: 'find', args: { id: 7 } } },
    ].map((part) => ({ candidates: [{ content: { parts: [part] } }] })),
  },
  {
    api: 'converse',
    format: bedrockConverse,
    usage: { inputTokens: 10, outputTokens: 5, cacheReadInputTokens: 20, totalTokens: 35 },
    finish: 'end_turn',
    request: {
      system: [{ text: 'Be brief' }],
      messages: [
        { role: 'user', content: [{ text: 'Hi' }] },
        { role: 'assistant', content: [{ toolUse: { toolUseId: 'c1', name: 'find', input: { id: 7 } } }] },
        { role: 'user', content: [{ toolResult: { toolUseId: 'c1', content: 'sent' } }] },
      ],
    },
    toolStream: [
      ...['H', 'm'].map((text) => ({
        contentBlockDelta: { contentBlockIndex: 0, delta: { reasoningContent: { text } } },
      })),
      { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: 'c1', name: 'find' } } } },
      ...ARGUMENTS.map((input) => ({ contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input } } } })),
    ],
  },
];

// Arguments may still be JSON text: the recorder parses them.
const TOOL_CALL = {
  type: 'tool_call',
  id: 'c1',
  name: 'find',
  arguments: expect.toBeOneOf([tool.arguments, { id: 7 }]),
};

describe.each(CASES)('$api', ({ api, format, usage, finish, request, toolStream }) => {
  const row = { api, usage, request_model: 'm' };
  const facts = { usage: { inputTokens: 30, outputTokens: 5, cachedTokens: 20 }, finishReasons: [finish] };
  const output = [{ role: 'assistant', parts: [text(REPLY_TEXT)] }];

  test('a whole reply and its stream read the same', () => {
    const named = api === 'converse' ? {} : { model: 'm', id: expect.stringMatching(/^reply_/) };
    expect(format.readReply(wholeReply(row), true)).toEqual({ ...facts, ...named, output });
    expect(readEvents(format, streamEvents(row))).toEqual({ ...facts, ...named, output });
  });

  test('with content off, nothing that was said is kept', () => {
    const read = [format.readReply(wholeReply(row), false), readEvents(format, streamEvents(row), false)];
    expect(read).toMatchObject([facts, facts]);
    expect(JSON.stringify(read)).not.toContain('Hello');
    expect(format.readRequest(request, false).input).toBeUndefined();
  });

  test('a stream that stops anywhere never passes for a whole bill', () => {
    const events = streamEvents(row);
    for (let length = 0; length <= events.length; length++) {
      const reply = readEvents(format, events.slice(0, length));
      if (reply.usage && reply.usageGap !== 'partial') expect(reply.usage).toEqual(facts.usage);
    }
  });

  test('a request gives its instructions, turns and tool calls', () => {
    const { input } = format.readRequest(request, true);
    expect(input.map(({ role }) => role).slice(0, 3)).toEqual(['system', 'user', 'assistant']);
    expect(input.map(({ parts }) => parts)).toEqual([
      [text('Be brief')],
      [text('Hi')],
      [TOOL_CALL],
      [{ type: 'tool_call_response', id: 'c1', response: 'sent' }],
    ]);
  });

  test('thinking and a tool call are put together from their pieces, which stay as they were', () => {
    const before = structuredClone(toolStream);
    const parts = [{ type: 'reasoning', content: 'Hm' }, TOOL_CALL];
    expect(readEvents(format, toolStream).output).toEqual([{ role: 'assistant', parts }]);
    expect(toolStream).toEqual(before);
  });

  test('a value of the wrong type anywhere is no error', () => {
    const samples = [request, wholeReply(row), ...streamEvents(row), ...toolStream];
    const property = fc.property(
      fc.constantFrom(...samples),
      fc.nat(25),
      fc.jsonValue({ maxDepth: 2 }),
      (sample, at, junk) => {
        let position = 0;
        const body = JSON.parse(JSON.stringify(sample, (_, value) => (position++ === at ? junk : value)));
        for (const reader of [format, embeddings]) {
          reader.readRequest(body, true);
          for (const { usage } of [reader.readReply(body, true), readEvents(reader, [body, body])]) {
            expect(Object.values(usage ?? {}).filter((count) => count !== undefined && !(count >= 0))).toEqual([]);
          }
        }
      },
    );
    fc.assert(property, { seed: 5, numRuns: 1000 });
  });
});

test.each([
  [chatCompletions, { error: { type: 'overloaded', message: 'Busy' } }],
  [responses, { type: 'error', code: 'overloaded', message: 'Busy' }],
  [responses, { type: 'response.failed', response: { error: { code: 'overloaded', message: 'Busy' } } }],
  [anthropicMessages, { type: 'error', error: { type: 'overloaded', message: 'Busy' } }],
  [gemini, { error: { code: 503, status: 'overloaded', message: 'Busy' } }],
])('a failure within a stream is told: %#', (format, event) => {
  expect(JSON.stringify(event)).toMatch(format.eventsWithFacts);
  expect(readEvents(format, [event], false).error).toMatchObject({ name: 'overloaded', message: 'Busy' });
});

test("Groq's usage is found in its own field, and zeros are no usage", () => {
  const last = (usage) => ({ choices: [{ finish_reason: 'stop' }], x_groq: { usage } });
  const read = (prompt_tokens) => readEvents(chatCompletions, [last({ prompt_tokens, completion_tokens: 0 })]).usage;
  expect([read(9), read(0)]).toEqual([{ inputTokens: 9, outputTokens: 0 }, undefined]);
});

test.each([
  ['nothing', {}, 1100, {}],
  ['nothing, if it is too low', {}, 5, {}],
  ['named thinking', { reasoningTokens: 2000 }, 3100, { outputTokens: 2100 }],
  ['unnamed thinking', {}, 3100, { outputTokens: 2100, reasoningTokens: 2000 }],
  ['cached tokens', { cachedTokens: 400, cacheWriteTokens: 100 }, 1600, { inputTokens: 1500 }],
  ['both', { cachedTokens: 400, reasoningTokens: 50 }, 1550, { inputTokens: 1400, outputTokens: 150 }],
])('a total adds %s', (_, parts, total, changed) => {
  const usage = { inputTokens: 1000, outputTokens: 100, ...parts };
  expect(completeFromTotal(usage, total)).toEqual({ usage: { ...usage, ...changed } });
});
