import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { createRecorder, withOrg } from '../../../src/index.js';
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

test.each([undefined, null, {}])('withOrg(%s) gives no tenant, and never the default one', async (orgId) => {
  const tracing = startTracing({ orgId: 'default', captureContent: true });
  withOrg(orgId, tool);
  expect(tracing.events).toEqual([]);
  expect(tracing.problems).toMatchObject([{ kind: 'missing_tenant' }]);
  expect(textOf(await tracing.exported())).not.toMatch(/default|zq-private/);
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
