import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { runSupportDesk, triage } from '../../../examples/support-desk/desk.mjs';
import { openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { ManagedAgentGraph } from '../../../src/evals/index.js';
import { scriptedFetch } from '../../support/openai.js';
import { startTracing } from '../../support/tracing.js';

test('the desk hands off, calls tools and trips a guardrail, for two tenants', async () => {
  const { ofType, problems } = startTracing({ multiTenant: true });
  const tickets = await runSupportDesk();
  const seen = (type, read) => ofType(type).map((event) => `${event.org_id} ${read(event.payload)}`);
  expect(tickets.map(({ blockedBy }) => blockedBy)).toEqual([undefined, undefined, 'no_card_numbers', undefined]);
  expect(tickets[1].answer).toContain('refunded');
  expect(seen('agent.handoff', (handoff) => handoff.to_agent)).toEqual(['acme Orders', 'globex Billing']);
  expect(seen('tool.call', ({ tool }) => tool.name)).toEqual([
    'acme track_order',
    'globex list_charges',
    'globex refund_charge',
  ]);
  expect(seen('policy.violation', ({ violation }) => violation.details.guardrail_name)).toEqual([
    'acme no_card_numbers',
  ]);
  expect(ofType('cost.record').map(({ payload }) => payload.cost.api_cost_usd > 0)).toEqual(Array(8).fill(true));
  expect(problems).toEqual([]);
});

test('judges can be put on its agents', async () => {
  const { ofType, processor } = startTracing({ multiTenant: true });
  const judge = { key: 'polite', evaluate: async () => ({ score: 1 }) };
  const judges = { Orders: [judge], Billing: [judge] };
  await runSupportDesk({
    ask: async (message, runner) =>
      (await new ManagedAgentGraph(openAIAgentsRunner(triage, runner), { judges }).run(message)).output,
  });
  await processor.flush();
  expect(ofType('evaluation.result').map((event) => [event.org_id, event.payload.evaluation.node_key])).toEqual([
    ['acme', 'Orders'],
    ['globex', 'Billing'],
  ]);
});

test('with a baseURL it calls Chat Completions there', async () => {
  const { ofType } = startTracing({ multiTenant: true });
  const reply = scriptedFetch(() => ({ text: 'Hello' }));
  const calls = [];
  const server = createServer(async (request, response) => {
    calls.push(`${request.url} ${request.headers.authorization}`);
    const answer = await reply(request.url, { body: await text(request) });
    response.setHeader('content-type', 'application/json').end(await answer.text());
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close());
  await runSupportDesk({ baseURL: `http://127.0.0.1:${server.address().port}/v1`, apiKey: 'key', model: 'local' });
  expect(calls).toEqual(Array(3).fill('/v1/chat/completions Bearer key'));
  expect(ofType('model.invoke').map(({ payload }) => payload.model.name)).toEqual(Array(3).fill('local'));
});
