import { Readable } from 'node:stream';
import {
  BedrockAgentCoreClient,
  InvokeAgentRuntimeCommand,
  InvokeHarnessCommand,
} from '@aws-sdk/client-bedrock-agentcore';
import { describe, expect, test } from 'vitest';
import { scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { createRecorder } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { calls, dollars } from '../providers/helpers.js';
import { drain, outcomeOf, payloads } from './helpers.js';

const ARN = 'arn:aws:bedrock-agentcore:us-east-1:123456789012';
const clientOf = (respond) => instrumentBedrock(scriptedClient(respond, {}, BedrockAgentCoreClient));

describe('InvokeAgentRuntime', () => {
  const INPUT = {
    agentRuntimeArn: `${ARN}:runtime/desk-a1`,
    runtimeSessionId: 'chat-1',
    payload: Buffer.from('{"prompt":"Hi"}'),
  };
  async function invoke(input = {}) {
    const sent = [];
    const client = clientOf(
      (request) => sent.push(request) && { statusCode: 200, headers: {}, body: Readable.from([Buffer.from('Done')]) },
    );
    const { response } = await client.send(new InvokeAgentRuntimeCommand({ ...INPUT, ...input }));
    return { response, headers: sent[0].headers };
  }

  test('is a run until its reply is read, and names it in an unsigned header', async () => {
    const tracing = startTracing({ captureContent: true });
    const { response, headers } = await invoke();
    expect(await tracing.exported()).toEqual([]);
    expect(await response.transformToString()).toBe('Done');
    const spans = await tracing.exported();
    const { traceId, spanId } = spans[0].spanContext();
    expect(headers.traceparent).toBe(`00-${traceId}-${spanId}-01`);
    expect(headers.authorization).not.toContain('traceparent');
    expect(tracing.ofType('agent.input')).toMatchObject([{ agent_name: 'desk-a1', conversation_id: 'chat-1' }]);
    expect(outcomeOf(tracing).run_status).toBe('succeeded');
    expect(textOf(spans)).toContain('prompt');
    expect(textOf(spans)).not.toContain('123456789012');
  });

  test("keeps the caller's own trace context, and is cancelled with its reply", async () => {
    const tracing = startTracing();
    const { response, headers } = await invoke({ traceParent: 'mine' });
    await new Promise((resolve) => response.destroy().once('close', resolve));
    expect([headers.traceparent, outcomeOf(tracing).run_status]).toEqual(['mine', 'cancelled']);
  });
});

// The oldest supported client has no harness.
describe.skipIf(!InvokeHarnessCommand)('InvokeHarness', () => {
  const model = { bedrockModelConfig: { modelId: 'global.anthropic.claude-sonnet-4-5-20250929-v1:0' } };
  const INPUT = {
    harnessArn: `${ARN}:harness/desk`,
    runtimeSessionId: 's',
    model,
    messages: [{ role: 'user', content: [{ text: 'Hi' }] }],
  };
  const message = (role, start, delta, stopReason) => [
    { messageStart: { role } },
    ...(start ? [{ contentBlockStart: { contentBlockIndex: 0, start } }] : []),
    { contentBlockDelta: { contentBlockIndex: 0, delta } },
    { contentBlockStop: { contentBlockIndex: 0 } },
    { messageStop: { stopReason } },
  ];
  const usage = (inputTokens, outputTokens = 1000) => ({ metadata: { usage: { inputTokens, outputTokens } } });
  const ASKS = message(
    'assistant',
    { toolUse: { toolUseId: 't', name: 'lookup' } },
    { toolUse: { input: '{"id":7}' } },
    'tool_use',
  );
  const RESULT = message(
    'user',
    { toolResult: { toolUseId: 't' } },
    { toolResult: [{ text: 'shipped' }] },
    'tool_result',
  );
  const ANSWER = message('assistant', undefined, { text: 'On its way.' }, 'end_turn');
  const open = async (events, input = {}) =>
    (await clientOf(() => streamOf(events)).send(new InvokeHarnessCommand({ ...INPUT, ...input }))).stream;

  test('gives the run, its model calls and its tools', async () => {
    const tracing = startTracing({ captureContent: true });
    const events = [...ASKS, usage(10_000), ...RESULT, ...ANSWER, usage(20_000)];
    expect((await drain(await open(events))).events).toEqual(events);
    expect(dollars(tracing)).toEqual([0.045, 0.075]);
    expect(payloads(tracing, 'tool.call')).toMatchObject([
      { tool: { name: 'lookup' }, input: { arguments: { id: 7 } } },
    ]);
    expect(JSON.stringify(payloads(tracing, 'tool.call'))).toContain('shipped');
    expect(payloads(tracing, 'agent.output')).toMatchObject([
      { content: { message: 'On its way.', metadata: { run_status: 'succeeded' } } },
    ]);
    expect(tracing.problems).toEqual([]);
  });

  test.each([
    ['one total', [...ASKS, ...RESULT, ...ANSWER, usage(30_000, 2000)], {}, [0.12]],
    ['a total that may hide a long prompt', [...ASKS, ...RESULT, ...ANSWER, usage(300_000)], {}, ['unavailable']],
    ['a total after the parts', [...ANSWER, usage(10_000), usage(10_000)], {}, [0.045]],
    ['no model in the request', [...ANSWER, usage(10_000)], { model: undefined }, ['unavailable']],
  ])('usage with %s', async (_, events, input, usd) => {
    const tracing = startTracing();
    await drain(await open(events, input));
    expect(dollars(tracing)).toEqual(usd);
  });

  test('is paused when it hands a tool to the caller', async () => {
    const tracing = startTracing();
    await drain(await open([...ASKS, usage(10_000)]));
    expect([outcomeOf(tracing).run_status, calls(tracing).length]).toEqual(['paused', 1]);
  });

  test('evicted during a call, it still bills that call and records its real end', async () => {
    const tracing = startTracing({ maxOpenRuns: 1 });
    for await (const event of await open([...ANSWER, usage(10_000)])) {
      if (event.messageStart) await createRecorder({ framework: 'other' }).agent({ name: 'B' }, () => {});
    }
    const lateEnds = (await tracing.exported()).filter(({ attributes }) => attributes['spanledger.late_end_of']);
    expect(lateEnds.map(({ attributes }) => attributes['spanledger.run_status'])).toEqual(['succeeded']);
    expect([calls(tracing).length, dollars(tracing)]).toEqual([1, [0.045]]);
  });

  test('left between two calls, it shows that usage is missing', async () => {
    const tracing = startTracing();
    for await (const event of await open([...ASKS, usage(10_000), ...RESULT])) if (event.metadata) break;
    expect([outcomeOf(tracing).run_status, calls(tracing).length, dollars(tracing)]).toEqual(['cancelled', 2, [0.045]]);
  });
});
