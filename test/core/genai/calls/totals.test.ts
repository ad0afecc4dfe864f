import { context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { createRecorder } from '../../../../src/index.js';
import { AgentSpan } from '../../../../src/tracer/recorder/agent-span.js';
import { ModelSpan } from '../../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../../src/tracer/recorder/source.js';
import { startTracing } from '../../../support/tracing.js';
import { CHAT, CHAT_USD, eventsIn, foreign, inputTokensOn } from '../libraries/helpers.js';

const AGENT = { ...CHAT, 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'desk' };
const NO_USAGE = { 'gen_ai.usage.input_tokens': undefined, 'gen_ai.usage.output_tokens': undefined };
const usage = (calls) => ({ inputTokens: 100 * calls, outputTokens: 10 * calls });
const countOf = (events, type) => events.filter(({ event_type }) => event_type === type).length;
const spendIn = (events) => [countOf(events, 'model.invoke'), countOf(events, 'cost.record')];

test.each([
  ['no model span', () => {}],
  ['a model span without usage', () => foreign({ ...CHAT, ...NO_USAGE })],
  ['a model span under an ordinary one', () => foreign({ 'db.system': 'x' }, () => foreign(CHAT))],
  ['an agent with the same usage', () => foreign(AGENT)],
])("an agent's span with usage, and %s below it, is one priced call", async (_, work) => {
  const tracing = startTracing();
  foreign(AGENT, work);
  expect(tracing.ofType('cost.record')).toMatchObject([
    { agent_name: 'desk', payload: { cost: { api_cost_usd: CHAT_USD } } },
  ]);
  expect(tracing.ofType('agent.input').at(-1).payload.content.role).toBe('human');
  const exported = await tracing.exported();
  expect(inputTokensOn(exported)).toBe(100);
  for (const events of [tracing.events, eventsIn(exported), eventsIn(tracing.originals())])
    expect(spendIn(events)).toEqual([1, 1]);
});

test("an agent's sum is only an estimate where a long prompt costs more", () => {
  const tracing = startTracing();
  foreign({
    ...AGENT,
    'gen_ai.provider.name': 'gcp.gemini',
    'gen_ai.request.model': 'gemini-2.5-pro',
    'gen_ai.usage.input_tokens': 300_000,
  });
  expect(tracing.ofType('cost.record')).toMatchObject([
    { payload: { cost: { api_cost_usd: 'unavailable' } }, metadata: { estimate_usd: 0.3751 } },
  ]);
});

/** A client's run, which ends with a total for each model. `serve` gets the context that a traceparent gives. */
function clientRun(serve, totals, tracerProvider = undefined) {
  const run = new AgentSpan(new Source({ framework: 'client', tracerProvider }), { name: 'remote' });
  const spanContext = run.span.spanContext();
  context.with(trace.setSpanContext(ROOT_CONTEXT, { ...spanContext, isRemote: true }), serve);
  for (const [model, calls] of Object.entries(totals)) {
    const total = new ModelSpan(run, { model });
    total.set('spanledger.total_of', spanContext.spanId);
    total.end({ usage: usage(calls) });
  }
  run.end();
}

function serverRun(tracerProvider = undefined) {
  const run = createRecorder({ framework: 'server', tracerProvider }).startAgent({ name: 'desk' });
  for (const _ of [1, 2]) run.modelCall({ model: 'gpt-4o', usage: usage(1) });
  run.end();
}

test.each([
  ['the same model', { 'gpt-4o': 2 }, 2],
  ['another name for it', { 'my-deployment': 2 }, 2],
  ['a model that the server did not record', { 'gpt-4o': 2, 'gpt-4o-mini': 1 }, 3],
])("a client's total for %s, with the server on the same processor", async (_, totals, calls) => {
  const tracing = startTracing();
  clientRun(() => serverRun(), totals);
  expect(spendIn(tracing.events)).toEqual([calls, calls]);
  expect(inputTokensOn(await tracing.exported())).toBe(100 * calls);
});

test("a reader drops a client's total for the calls of a server in another process", async () => {
  const [client, server] = [startTracing(), startTracing()];
  clientRun(() => serverRun(server.provider), { 'gpt-4o': 2 }, client.provider);
  const [told, made] = [await client.exported(), await server.exported()];
  expect(spendIn(eventsIn(told))).toEqual([1, 1]);
  for (const spans of [
    [...told, ...made],
    [...made, ...told],
  ])
    expect(spendIn(eventsIn(spans))).toEqual([2, 2]);
});
