import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { withOrg } from '../../src/index.js';
import { CHAT, type Stack, startApp } from './app.js';
import { createPrometheus } from './prometheus.mjs';
import { metricTotal, projectFile, startStack } from './servers.mjs';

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
  const attributes = { ...CHAT, 'gen_ai.response.id': 'resp_1' };
  withOrg('initech', () => {
    for (const library of ['one', 'other']) app.provider.getTracer(library).startSpan('chat', { attributes }).end();
  });
  await app.deliver();

  await total('initech', 'input_tokens_total').toBe(100);
  await total('initech', 'calls_total', { spanledger_kind: 'model' }).toBe(1);
  await total('initech', 'cost_usd_total').toBeCloseTo(0.0003, 9);
  await total('initech', 'unpriced_calls_total').toBe(0);
});

test("late usage, an agent's own usage, judges and emitted costs count once, and range records never", async () => {
  const app = startApp(stack);
  const usage = { inputTokens: 100, outputTokens: 10 };
  withOrg('hooli', () => {
    const late = app.startCall();
    late.end({ status: 'cancelled' });
    late.end({ usage });
    const attributes = { ...CHAT, 'gen_ai.operation.name': 'invoke_agent' };
    app.provider.getTracer('agents').startSpan('invoke_agent', { attributes }).end();
    app.startCall({ purpose: 'evaluation' }).end({ usage });
    app.recorder.emit('cost.record', { cost: { prompt_tokens: 7, completion_tokens: 3, api_cost_usd: 2 } });
    app.recorder.emit('cost.record', { cost: { tokens: 5, api_cost_usd: 'unavailable' } });
  });
  await app.deliver();

  await total('hooli', 'cost_usd_total').toBeCloseTo(2.0009, 9);
  await total('hooli', 'cost_usd_total', { spanledger_purpose: 'evaluation' }).toBeCloseTo(0.0003, 9);
  await total('hooli', 'input_tokens_total').toBe(307);
  await total('hooli', 'output_tokens_total').toBe(33);
  await total('hooli', 'unpriced_calls_total').toBe(1);
  await total('hooli', 'calls_total', { spanledger_kind: 'model' }).toBe(2);
  expect(await (await fetch(stack.metricsUrl)).text()).not.toContain('call_range');
});

test("the documented query counts a tenant's first calls, and those after a restart", async () => {
  const [, query] = readFileSync(projectFile('docs/collector.md'), 'utf8').match(/```promql\n(.+?)```/s);
  const app = startApp(stack);
  const { server, byTenant } = await createPrometheus(stack);
  onTestFinished(() => server.kill());
  await server.start();

  const moments = [Date.now()];
  async function spend(dollars, expectedInLastHour) {
    withOrg('umbrella', () => app.recorder.emit('cost.record', { cost: { api_cost_usd: dollars } }));
    await app.deliver();
    await expect.poll(() => byTenant(query, Date.now())).toMatchObject({ umbrella: expectedInLastHour });
    moments.push(Date.now());
  }
  await spend(1, 1);
  await spend(2, 3);
  await stack.collector.kill();
  await stack.collector.start();
  // More than before the restart, so that nothing looks like a reset.
  await spend(4, 7);
  await spend(8, 15);

  const hoursFrom = await Promise.all(moments.slice(0, -1).map((moment) => byTenant(query, moment + 3_600_000)));
  expect(hoursFrom.map(({ umbrella }) => umbrella)).toEqual([15, 14, 12, 8]);
});
