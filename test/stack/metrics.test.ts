import { afterAll, beforeAll, expect, test } from 'vitest';
import { withOrg } from '../../src/index.js';
import { type Stack, startApp } from './app.js';
import { metricTotal, startStack } from './servers.mjs';

let stack: Stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.stop());

const total = (orgId, name, labels) =>
  expect.poll(() => metricTotal(stack.metricsUrl, `spanledger_${name}`, { spanledger_org_id: orgId, ...labels }));

test('calls, latency, tokens and dollars add up over concurrent senders', async () => {
  // Small requests overtake large ones inside the collector.
  const runsPerRequest = [1, 1, 1, 1, 1, 1, 1, 1, 46, 196];
  await Promise.all(
    runsPerRequest.map(async (runs) => {
      const app = startApp(stack);
      for (let request = 0; request < 20; request++) {
        for (let run = 0; run < runs; run++) await app.run('acme');
        await app.deliver();
      }
    }),
  );

  // 5,000 calls of 100 tokens in at $2 a million and 10 out at $10 a million, 0.7 s each.
  const model = {
    job: 'support-desk',
    spanledger_kind: 'model',
    gen_ai_request_model: 'desk-model',
    gen_ai_agent_name: 'triage',
  };
  await total('acme', 'calls_total', model).toBe(5_000);
  await total('acme', 'calls_total', { gen_ai_tool_name: 'find_order' }).toBe(5_000);
  await total('acme', 'input_tokens_total').toBe(500_000);
  await total('acme', 'output_tokens_total').toBe(50_000);
  await total('acme', 'cost_usd_total').toBeCloseTo(1.5, 9);
  await total('acme', 'duration_seconds_bucket', { ...model, le: '0.5' }).toBe(0);
  await total('acme', 'duration_seconds_count', model).toBe(5_000);
  await total('acme', 'duration_seconds_sum', model).toBeCloseTo(3_500, -1);
  await total('acme', 'errors_total').toBe(0);
});

test('failures and calls of unknown price are counted', async () => {
  const app = startApp(stack);
  await withOrg('globex', () =>
    app.recorder.agent({ name: 'triage' }, async () => {
      app.recorder.modelCall({ model: 'home-grown', usage: { inputTokens: 5, outputTokens: 1 } });
      app.recorder.toolCall({ name: 'refund', error: new Error('Declined') });
    }),
  );
  await app.deliver();

  await total('globex', 'errors_total', { gen_ai_tool_name: 'refund' }).toBe(1);
  await total('globex', 'errors_total').toBe(1);
  await total('globex', 'unpriced_calls_total').toBe(1);
  await total('globex', 'input_tokens_total').toBe(5);
});

test('a call that two libraries trace is counted once', async () => {
  const app = startApp(stack);
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'desk-model',
    'gen_ai.response.id': 'resp_1',
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 10,
  };
  withOrg('initech', () => {
    for (const library of ['one', 'other']) app.provider.getTracer(library).startSpan('chat', { attributes }).end();
  });
  await app.deliver();

  await total('initech', 'input_tokens_total').toBe(100);
  await total('initech', 'calls_total', { spanledger_kind: 'model' }).toBe(1);
  await total('initech', 'cost_usd_total').toBeCloseTo(0.0003, 9);
  await total('initech', 'unpriced_calls_total').toBe(0);
});
