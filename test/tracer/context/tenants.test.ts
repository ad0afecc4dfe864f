import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { TraceIdRatioBasedSampler } from '@opentelemetry/sdk-trace-node';
import { expect, test } from 'vitest';
import { createRecorder, keepAgentRuns, withOrg } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const tool = (name = 't') => recorder.toolCall({ name, input: 'zq-private' });
const span = (name, attributes = {}) => trace.getTracer('app').startSpan(name, { attributes }).end();
const tenants = (spans) =>
  Object.fromEntries(spans.map(({ name, attributes }) => [name, attributes['spanledger.org_id']]));

test('withOrg needs no context manager, and an empty id clears it', async () => {
  const { events } = startTracing({}, { contextManager: null });
  await withOrg('inner', async () => {
    await Promise.resolve();
    tool();
    withOrg('', tool);
  });
  expect(events.map((event) => event.org_id)).toEqual(['inner', 'acme']);
});

test.each([
  ['outside withOrg', tool],
  ['under a cleared tenant', () => withOrg('a', () => withOrg('', tool))],
  ['under a blank id', () => withOrg('  ', tool)],
  ['under an overlong id', () => withOrg('x'.repeat(257), tool)],
])('multiTenant gives no event and no content %s', async (_where, record) => {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  record();
  const spans = await tracing.exported();
  expect(tracing.events).toEqual([]);
  expect(tracing.problems).toMatchObject([{ kind: 'missing_tenant', message: expect.stringContaining('org_id') }]);
  expect(spans[0].attributes['spanledger.invalid']).toContain('org_id');
  expect(textOf([...spans, ...tracing.originals()])).not.toContain('zq-private');
});

test('a run keeps its tenant wherever it is continued', () => {
  const { events } = startTracing({ multiTenant: true });
  const agent = withOrg('a', () => recorder.startAgent({ name: 'run' }));
  withOrg('b', () => agent.toolCall({ name: 't' }));
  agent.end();
  expect(events.map((event) => event.org_id)).toEqual(['a', 'a', 'a']);
});

test("an agent started for another tenant within a run is that tenant's own run", async () => {
  const tracing = startTracing({ multiTenant: true });
  await withOrg('a', () =>
    recorder.agent({ name: 'outer' }, () => withOrg('b', () => recorder.agent({ name: 'inner' }, () => tool()))),
  );
  const spans = await tracing.exported();
  expect(tenants(spans)).toEqual({ 'invoke_agent outer': 'a', 'invoke_agent inner': 'b', 'execute_tool t': 'b' });
  expect(spans.map(({ attributes }) => attributes['spanledger.kind'])).toEqual(['tool', 'run', 'run']);
});

test('a worker that outlives the run that started it bills the tenant that it names', async () => {
  const tracing = startTracing({ multiTenant: true });
  let worker = Promise.resolve();
  await withOrg('a', () =>
    recorder.agent({ name: 'run' }, () => {
      worker = new Promise(setImmediate).then(() => withOrg('b', tool));
    }),
  );
  await worker;
  expect(tracing.ofType('tool.call')[0].org_id).toBe('b');
});

test('other spans get a tenant only inside withOrg', async () => {
  const tracing = startTracing();
  span('outside');
  withOrg('a', () => span('inside'));
  expect(tenants(await tracing.exported())).toEqual({ outside: undefined, inside: 'a' });
});

test('baggage never sets the tenant, even when it is copied onto spans', async () => {
  const tracing = startTracing({ multiTenant: true });
  const copied = { 'spanledger.org_id': 'victim' };
  context.with(propagation.extract(ROOT_CONTEXT, { baggage: 'spanledger.org_id=victim' }), () => {
    tool();
    span('http', copied);
    span('chat', { ...copied, 'gen_ai.operation.name': 'chat' });
  });
  expect(tracing.events).toEqual([]);
  expect(textOf(await tracing.exported())).not.toContain('victim');
});

test("a caller's unsampled header cannot switch off a run", async () => {
  const tracing = startTracing();
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-00`;
  await context.with(propagation.extract(ROOT_CONTEXT, { traceparent }), () =>
    recorder.agent({ name: 'a' }, () => tool()),
  );
  const [call, run] = await tracing.exported();
  expect(run.links.map((link) => link.context.traceId)).toEqual(['a'.repeat(32)]);
  expect(run.parentSpanContext).toBeUndefined();
  expect(call.parentSpanContext.spanId).toBe(run.spanContext().spanId);
});

test("runs that the host's sampler drops are counted once each", async () => {
  const { processor } = startTracing({}, { sampler: new TraceIdRatioBasedSampler(0) });
  for (let index = 0; index < 3; index++) await recorder.agent({ name: 'a' }, () => tool());
  expect(processor.stats()).toMatchObject({ events: 0, problems: { run_not_sampled: 3 } });
});

test('keepAgentRuns keeps agent spans and their descendants, and nothing else', async () => {
  const tracing = startTracing({}, { sampler: keepAgentRuns(new TraceIdRatioBasedSampler(0)) });
  span('health check');
  span('theirs', { 'gen_ai.operation.name': 'chat' });
  await recorder.agent({ name: 'a' }, () => span('database'));
  expect((await tracing.exported()).map(({ name }) => name)).toEqual(['theirs', 'database', 'invoke_agent a']);
});

test.each([
  ['ours', (work) => recorder.agent({ name: 'run' }, work)],
  [
    "another library's",
    (work) =>
      trace.getTracer('lib').startActiveSpan('run', { attributes: { 'gen_ai.operation.name': 'invoke_agent' } }, work),
  ],
])('withOrg called within a run (%s) names the tenant of just that work', async (_whose, run) => {
  const tracing = startTracing({ multiTenant: true });
  await withOrg('a', () =>
    run(() => {
      withOrg('b', tool);
      tool();
    }),
  );
  expect(tracing.ofType('tool.call').map((event) => event.org_id)).toEqual(['b', 'a']);
});
