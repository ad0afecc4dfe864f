import { Readable } from 'node:stream';
import {
  BedrockRuntimeClient,
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
  StartAsyncInvokeCommand,
} from '@aws-sdk/client-bedrock-runtime';
import { expect, test } from 'vitest';
import { chunk, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { REPLY_TEXT, streamEvents, wholeReply } from '../../support/replies.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { expectRightCosts, usageRows } from '../../support/usages.js';
import { calls, claudeRow, dollars } from '../providers/helpers.js';
import { drain } from './helpers.js';

const CLAUDE = 'global.anthropic.claude-sonnet-4-5-20250929-v1:0';
const LLAMA = 'meta.llama3-1-8b-instruct-v1:0';
const ROW = { api: 'converse', usage: { inputTokens: 10_000, outputTokens: 1000, totalTokens: 11_000 } };
const ASK = { modelId: CLAUDE, messages: [{ role: 'user', content: [{ text: 'Where is it?' }] }] };
const PRICES = { prices: { [LLAMA]: { input: 3, output: 15 } } };

const clientOf = (respond, config = {}) => instrumentBedrock(scriptedClient(respond, config, BedrockRuntimeClient));
const json = (body, headers = {}, statusCode = 200) => ({
  statusCode,
  headers,
  body: Readable.from([Buffer.from(JSON.stringify(body))]),
});
const converse = async (row, input, stream) => {
  const client = clientOf(() => (stream ? streamOf(streamEvents(row)) : json(wholeReply(row))));
  const output = await client.send(new (stream ? ConverseStreamCommand : ConverseCommand)(input));
  return stream ? drain(output.stream) : output;
};

test.each([false, true])('Converse gives one call with its messages (streamed: %s)', async (stream) => {
  const tracing = startTracing({ captureContent: true });
  await converse(ROW, { ...ASK, inferenceConfig: { maxTokens: 50 } }, stream);
  const spans = await tracing.exported();
  expect(spans.map(({ attributes }) => attributes)).toMatchObject([
    {
      'server.address': 'bedrock-runtime.us-east-1.amazonaws.com',
      'gen_ai.request.max_tokens': 50,
      'gen_ai.response.finish_reasons': ['end_turn'],
    },
  ]);
  expect(textOf(spans)).toMatch(new RegExp(`Where is it.*${REPLY_TEXT}`));
  expect([dollars(tracing), tracing.problems]).toEqual([[0.045], []]);
});

test.skipIf(usageRows.length === 0)('real usage blocks are priced right', async () => {
  const tracing = startTracing();
  const results = [];
  for (const row of usageRows.filter(({ api }) => api === 'converse')) {
    tracing.events.length = 0;
    await converse(row, { ...ASK, modelId: row.request_model }, row.stream);
    results.push([row, tracing.ofType('cost.record')[0].payload.cost.api_cost_usd]);
  }
  expectRightCosts(results, 0.98);
});

test('a stream that is left early is a call without usage', async () => {
  const tracing = startTracing();
  const { stream } = await clientOf(() => streamOf(streamEvents(ROW))).send(new ConverseStreamCommand(ASK));
  for await (const event of stream) if (event.contentBlockDelta) break;
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, []]);
  expect((await tracing.exported())[0].attributes['spanledger.run_status']).toBe('cancelled');
});

test('an exception in the stream reaches the caller, and fails the call', async () => {
  const tracing = startTracing();
  const events = [...streamEvents(ROW).slice(0, 2), { modelStreamErrorException: { message: 'Broken' } }];
  const { stream } = await clientOf(() => streamOf(events)).send(new ConverseStreamCommand(ASK));
  expect((await drain(stream)).error.name).toBe('ModelStreamErrorException');
  expect((await tracing.exported())[0].attributes['error.type']).toBe('ModelStreamErrorException');
});

test('each attempt is a call, also through a proxy', async () => {
  const tracing = startTracing();
  const replies = [json({}, { 'x-amzn-errortype': 'InternalServerException' }, 500), json(wholeReply(ROW))];
  await clientOf(() => replies.shift(), { maxAttempts: 2, endpoint: 'https://proxy.example.com' }).send(
    new ConverseCommand(ASK),
  );
  expect([calls(tracing).length, dollars(tracing)]).toEqual([2, [0.045]]);
});

const COUNTED = { 'x-amzn-bedrock-input-token-count': '10000', 'x-amzn-bedrock-output-token-count': '1000' };
const METRICS = { 'amazon-bedrock-invocationMetrics': { inputTokenCount: 10_000, outputTokenCount: 1000 } };
const LLAMA_EVENTS = [{ generation: 'Hello' }, { generation: ' there.', stop_reason: 'stop', ...METRICS }];

test.each([
  ["Anthropic's format", CLAUDE, wholeReply(claudeRow()), {}, streamEvents(claudeRow())],
  ["Nova's format", LLAMA, wholeReply(ROW), {}, streamEvents(ROW)],
  ["plain text and Bedrock's own count", LLAMA, { generation: REPLY_TEXT, stop_reason: 'stop' }, COUNTED, LLAMA_EVENTS],
])('InvokeModel reads %s, whole and streamed', async (_, modelId, body, headers, events) => {
  const tracing = startTracing({ captureContent: true, ...PRICES });
  const input = { modelId, body: JSON.stringify({ prompt: 'Hi' }) };
  const output = await clientOf(() => json(body, headers)).send(new InvokeModelCommand(input));
  expect(JSON.parse(output.body.transformToString())).toEqual(body);
  const client = clientOf(() => streamOf(events.map((event) => chunk(JSON.stringify(event)))));
  expect((await drain((await client.send(new InvokeModelWithResponseStreamCommand(input))).body)).events).toHaveLength(
    events.length,
  );
  expect([dollars(tracing), tracing.problems]).toEqual([[0.045, 0.045], []]);
  for (const span of await tracing.exported()) expect(span.attributes['gen_ai.output.messages']).toContain(REPLY_TEXT);
});

test("InvokeModel counts Titan's embeddings", async () => {
  const tracing = startTracing();
  const input = { modelId: 'amazon.titan-embed-text-v2:0', body: Buffer.from('{"inputText":"Hi"}') };
  await clientOf(() => json({ embedding: [0.5], inputTextTokenCount: 7 })).send(new InvokeModelCommand(input));
  expect((await tracing.exported())[0].attributes).toMatchObject({
    'gen_ai.operation.name': 'embeddings',
    'gen_ai.usage.input_tokens': 7,
  });
});

// The oldest supported client has no such command.
test.skipIf(!StartAsyncInvokeCommand)('a job whose reply has no usage is still a call', async () => {
  const tracing = startTracing();
  const modelId = 'amazon.nova-reel-v1:0';
  const job = { modelId, modelInput: {}, outputDataConfig: { s3OutputDataConfig: { s3Uri: 's3://videos' } } };
  const output = await clientOf(() => json({ invocationArn: 'job' })).send(new StartAsyncInvokeCommand(job));
  expect(output.invocationArn).toBe('job');
  expect([calls(tracing).map(({ model }) => model.name), dollars(tracing)]).toEqual([[modelId], []]);
});
