import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { OpenTelemetry } from '@ai-sdk/otel';
import { GoogleGenAI } from '@google/genai';
import { generateText, streamText } from 'ai';
import OpenAI from 'openai';
import { describe, expect, test, vi } from 'vitest';
import {
  calls,
  chatRow,
  claudeRow,
  dollars,
  drain,
  eventText,
  MESSAGES,
  piecemeal,
  traced,
} from '../adapters/providers/helpers.js';
import { httpReply, REPLY_TEXT, streamEvents } from '../support/replies.js';
import { startTracing } from '../support/tracing.js';
import { expectRightCosts, usageRows } from '../support/usages.js';

const RESPONSES = { api: 'responses', request_model: 'gpt-5', usage: { input_tokens: 10_000, output_tokens: 1000 } };
const GEMINI = {
  api: 'gemini',
  request_model: 'gemini-2.5-pro',
  usage: { promptTokenCount: 1000, candidatesTokenCount: 100, thoughtsTokenCount: 2000, totalTokenCount: 3100 },
};
const CONVERSE = {
  api: 'converse',
  request_model: 'global.anthropic.claude-sonnet-4-5-20250929-v1:0',
  usage: { inputTokens: 10_000, outputTokens: 1000, totalTokens: 11_000 },
};

async function expectOneCall(tracing, usd) {
  await tracing.processor.flush();
  expect([calls(tracing).length, dollars(tracing), tracing.problems]).toEqual([1, [usd], []]);
}

const google = (respond, baseUrl = 'https://generativelanguage.googleapis.com') =>
  new GoogleGenAI({ apiKey: 'dummy', vertexai: false, httpOptions: { baseUrl, fetch: traced(respond) } }).models;

async function askGemini(row, stream, baseUrl = undefined) {
  const models = google(() => httpReply(row, { stream }), baseUrl);
  const request = { model: row.request_model, contents: 'Hi' };
  const replies = stream
    ? await drain(await models.generateContentStream(request))
    : [await models.generateContent(request)];
  return replies.map(({ text }) => text).join('');
}

describe.each([false, true])('streamed: %s', (stream) => {
  test.each([chatRow(), RESPONSES])('openai 7, $api', async (row) => {
    const tracing = startTracing();
    const fetch = traced(() => httpReply(row, { stream }));
    const client = new OpenAI({ apiKey: 'dummy', baseURL: 'https://api.openai.com/v1', fetch });
    const resource = row.api === 'chat' ? client.chat.completions : client.responses;
    const reply = await resource.create({ model: 'gpt-5', messages: MESSAGES, stream });
    if (stream) await drain(reply);
    await expectOneCall(tracing, 0.0225);
  });

  test('@google/genai bills thinking', async () => {
    const tracing = startTracing();
    expect(await askGemini(GEMINI, stream)).toBe(REPLY_TEXT);
    await expectOneCall(tracing, 0.02225);
  });

  test.skipIf(usageRows.length === 0)("@google/genai on Google's real usage blocks", async () => {
    const tracing = startTracing();
    const results = [];
    for (const row of usageRows.filter(({ api }) => api === 'gemini')) {
      tracing.events.length = 0;
      await askGemini(row, stream, `https://${row.host}`);
      results.push([row, tracing.ofType('cost.record')[0]?.payload.cost.api_cost_usd]);
    }
    expectRightCosts(results, 0.95);
  });

  describe.each([false, true])("with the AI SDK's own spans: %s", (withSpans) => {
    test.each([
      ['OpenAI', createOpenAI, 'https://api.openai.com/v1', { ...RESPONSES, service_tier: 'flex' }, 0.01125],
      ['Anthropic', createAnthropic, 'https://api.anthropic.com/v1', claudeRow(), 0.045],
      ['Google', createGoogleGenerativeAI, 'https://generativelanguage.googleapis.com/v1beta', GEMINI, 0.02225],
      ['Bedrock', createAmazonBedrock, 'https://bedrock-runtime.us-east-1.amazonaws.com', CONVERSE, 0.045],
    ])('%s', async (_, create, baseURL, row, usd) => {
      const tracing = startTracing();
      const provider = create({
        apiKey: 'dummy',
        region: 'us-east-1',
        baseURL,
        fetch: traced(() => httpReply(row, { stream })),
      });
      const telemetry = withSpans ? { integrations: [new OpenTelemetry()] } : undefined;
      const result = await (stream ? streamText : generateText)({
        model: provider(row.request_model),
        prompt: 'Hi',
        telemetry,
      });
      expect(await result.text).toBe(REPLY_TEXT);
      await vi.waitFor(() => expect(dollars(tracing)).not.toEqual([]));
      await expectOneCall(tracing, usd);
    });
  });
});

test('a Gemini stream that is left early is a call with the tokens seen', async () => {
  const tracing = startTracing();
  const models = google(() => piecemeal(streamEvents(GEMINI).map(eventText)));
  for await (const _ of await models.generateContentStream({ model: GEMINI.request_model, contents: 'Hi' })) break;
  await vi.waitFor(() => expect(dollars(tracing)).toEqual(['unavailable']));
  expect(calls(tracing)).toMatchObject([{ prompt_tokens: 1000 }]);
});
