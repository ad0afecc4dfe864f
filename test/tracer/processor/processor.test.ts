import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';
import { canonicalPayloads, recordEverything } from '../../support/payloads.js';
import { startTracing, textOf } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const payloads = canonicalPayloads('text');
const fail = () => {
  throw new Error('thrown on purpose');
};

test.each([
  [{}, /needs a tenant/],
  [{ orgId: ' ' }, /needs a tenant/],
  [{ orgId: 'a', redactor: fail }, /no option redactor/],
  [{ orgId: 'a', captureContent: 'false' }, /captureContent must be/],
  [{ orgId: 'a', layers: { L9: false } }, /layers must be/],
  [{ orgId: 'a', customEvents: { 'tool.call': z.any() } }, /customEvents must be/],
  [{ orgId: 'a', exportSpans: 'some' }, /exportSpans must be/],
])('options %j throw at setup', (options, message) => {
  expect(() => new AgentEventProcessor({ exporter: false, ...options })).toThrow(message);
});

test('SPANLEDGER_ORG_ID is the default tenant', () => {
  vi.stubEnv('SPANLEDGER_ORG_ID', 'from-env');
  onTestFinished(() => vi.unstubAllEnvs());
  const { events } = startTracing({ orgId: undefined });
  recorder.toolCall({ name: 't' });
  expect(events[0].org_id).toBe('from-env');
});

test.each([
  [
    'handoff_context_hash',
    () => recorder.emit('agent.handoff', { ...payloads['agent.handoff'], handoff_context_hash: 'sha256:ABC' }),
  ],
  ['cpu_pct', () => recorder.emit('environment.metrics', { metrics: { cpu_pct: 101, additional_metrics: {} } })],
  [
    'payload.content',
    () => recorder.emit('agent.input', { content: { role: 'human', message: '', mesage: 'zq-private' } }),
  ],
  ['order.placed', () => recorder.emit('order.placed', { note: 'zq-private' })],
  ['constructor', () => recorder.emit('constructor', {})],
  ['prompt_tokens', () => recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: -1, outputTokens: 1 } })],
  ['completion_tokens', () => recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1, outputTokens: 0.5 } })],
  ['integration', () => recorder.toolCall({ name: 't', integration: 'magic' })],
  ['to_agent', () => recorder.handoff({ from: 'a', to: '' })],
])('a bad %s gives no event, one report that names it, and a marked span', async (field, record) => {
  const tracing = startTracing();
  record();
  const spans = await tracing.exported();
  expect(tracing.events).toEqual([]);
  expect(tracing.problems).toMatchObject([{ kind: 'invalid_event', message: expect.stringContaining(field) }]);
  expect(spans.map(({ attributes }) => attributes['spanledger.invalid'])).toEqual([expect.stringContaining(field)]);
  expect(spans[0].attributes['spanledger.cost_usd']).toBeUndefined();
  expect(textOf([...spans, ...tracing.originals()])).not.toContain('zq-private');
  expect(tracing.processor.stats()).toMatchObject({ spans: 1, events: 0, invalid: 1 });
});

test('a custom event is validated by its own schema', () => {
  const { events, problems } = startTracing({
    customEvents: { 'order.placed': z.strictObject({ total: z.number() }) },
  });
  recorder.emit('order.placed', { total: 12 });
  recorder.emit('order.placed', { total: 'twelve' });
  expect(events).toMatchObject([{ event_type: 'order.placed', payload: { total: 12 } }]);
  expect(problems[0].message).toContain('payload.total');
});

test('layers switch off their events and content, and never costs, handoffs, state or violations', async () => {
  const layers = Object.fromEntries(
    ['L1', 'L2', 'L3', 'L4a', 'L4b', 'L5a', 'L5b', 'L5c'].map((layer) => [layer, false]),
  );
  const tracing = startTracing({ layers, captureContent: true });
  await recordEverything(recorder, 'zq-private');
  expect(new Set(tracing.events.map((event) => event.event_type))).toEqual(
    new Set(['cost.record', 'agent.handoff', 'agent.state.change', 'policy.violation']),
  );
  const others = (await tracing.exported()).filter(
    ({ attributes }) => !['handoff', 'violation'].includes(attributes['spanledger.kind']),
  );
  expect(textOf(others)).not.toContain('zq-private');
  expect(tracing.problems).toEqual([]);
});

test('a subscriber gets its type until it unsubscribes', () => {
  const { processor } = startTracing();
  const names = [];
  const off = processor.on('tool.call', ({ payload }) => names.push(payload.tool.name));
  recorder.modelCall({ model: 'm' });
  recorder.toolCall({ name: 'first' });
  off();
  recorder.toolCall({ name: 'second' });
  expect(names).toEqual(['first']);
  expect(() => processor.on('tool.cal', fail)).toThrow(/not an event type/);
});

test('a subscriber that throws or rejects stops nothing', async () => {
  const { processor, problems } = startTracing();
  const last = vi.fn();
  for (const handler of [fail, async () => fail(), last]) processor.on('*', handler);
  recorder.toolCall({ name: 't' });
  await processor.flush();
  expect(last).toHaveBeenCalledOnce();
  expect(problems.map(({ kind }) => kind)).toEqual(['subscriber_failed', 'subscriber_failed']);
});

test('an exporter and an onError that throw never reach the application', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { processor, events } = startTracing({ exporter: { export: fail, shutdown: async () => {} }, onError: fail });
  recorder.toolCall({ name: 't' });
  expect(await processor.flush({ timeoutMillis: 100 })).toEqual({
    delivered: 0,
    pending: 1,
    dropped: 0,
    pendingEvaluations: 0,
  });
  expect(events).toHaveLength(1);
  expect(warn).toHaveBeenCalled();
  await expect(processor.shutdown({ timeoutMillis: 50 })).rejects.toThrow();
});

test.each([
  ['all', ['query', 'execute_tool t']],
  ['agent', ['execute_tool t']],
])('exportSpans %s exports %j', async (exportSpans, names) => {
  const tracing = startTracing({ exportSpans });
  trace.getTracer('app').startSpan('query').end();
  recorder.toolCall({ name: 't' });
  expect((await tracing.exported()).map(({ name }) => name)).toEqual(names);
});

test('the exported view has the routing attributes, and the original is left alone', async () => {
  const tracing = startTracing();
  recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1000, outputTokens: 100 } });
  expect((await tracing.exported())[0].attributes).toMatchObject({
    'spanledger.org_id': 'acme',
    'spanledger.kind': 'model',
    'spanledger.event_types': ['model.invoke', 'cost.record'],
    'spanledger.cost_usd': 0.0035,
  });
  expect(tracing.originals()[0].attributes).not.toHaveProperty(['spanledger.cost_usd']);
});

test.each([
  [false, 'hashed'],
  [true, 'cleartext'],
])('a hand-made handoff is hashed before the content policy applies (content: %s)', async (captureContent, level) => {
  const tracing = startTracing({ captureContent });
  const attributes = {
    'spanledger.kind': 'handoff',
    'spanledger.handoff.from': 'a',
    'spanledger.handoff.to': 'b',
    'spanledger.handoff.context': 'hello',
  };
  trace.getTracer('app').startSpan('handoff', { attributes }).end();
  expect(tracing.events[0].payload).toMatchObject({
    handoff_context_hash: 'sha256:2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824',
    context_privacy_level: level,
  });
  expect(textOf(await tracing.exported()).includes('hello')).toBe(captureContent);
});
