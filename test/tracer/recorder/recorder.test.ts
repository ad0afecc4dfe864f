import { trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, test, vi } from 'vitest';
import { createRecorder } from '../../../src/index.js';
import { canonicalPayloads } from '../../support/payloads.js';
import { pathsOf, startTracing, textOf } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop', provider: 'in_house' });

test.each(Object.entries(canonicalPayloads('some text')))('%s can be emitted and decoded', (type, payload) => {
  const { events } = startTracing({ captureContent: true });
  recorder.emit(type, payload);
  expect(events).toMatchObject([{ event_type: type, org_id: 'acme' }]);
  expect(events[0].payload).toStrictEqual(payload);
});

test.each([undefined, null])(
  'the outermost agent is the run, and events are in order (context manager: %s)',
  async (contextManager) => {
    const tracing = startTracing({ captureContent: true }, { contextManager });
    const output = await recorder.agent({ name: 'a', input: 'question', conversationId: 'c' }, async () => {
      recorder.modelCall({ model: 'm', usage: { inputTokens: 3, outputTokens: 2 } });
      await recorder.agent({ name: 'b', input: 'task' }, async () => recorder.toolCall({ name: 't' }));
      return 'answer';
    });
    expect(output).toBe('answer');
    expect(pathsOf(await tracing.exported())).toEqual([
      'invoke_agent a',
      'invoke_agent a > chat m',
      'invoke_agent a > invoke_agent b',
      'invoke_agent a > invoke_agent b > execute_tool t',
    ]);
    const inTime = tracing.events.toSorted((a, b) => Number(BigInt(a.timestamp_ns) - BigInt(b.timestamp_ns)));
    expect(
      inTime.map((event) =>
        [event.event_type, event.agent_name, event.payload.content?.role, event.payload.content?.message]
          .join(' ')
          .trim(),
      ),
    ).toEqual([
      'agent.input a human question',
      'model.invoke a',
      'cost.record a',
      'agent.input b agent task',
      'tool.call b',
      'agent.output b agent',
      'agent.output a agent answer',
    ]);
    expect(new Set(tracing.events.map((event) => event.conversation_id))).toEqual(new Set(['c']));
  },
);

test("the application's own spans nest both ways", async () => {
  const tracing = startTracing();
  await recorder.agent({ name: 'a' }, () =>
    trace.getTracer('app').startActiveSpan('batch', (span) => {
      recorder.toolCall({ name: 't' });
      span.end();
    }),
  );
  expect(pathsOf(await tracing.exported())).toContain('invoke_agent a > batch > execute_tool t');
});

test.each([
  [new TypeError('boom'), 'failed', 2],
  [new DOMException('stop', 'AbortError'), 'cancelled', 0],
  [undefined, 'failed', 2],
])('throwing %s reaches the caller unchanged, as %s', async (error, status, code) => {
  const tracing = startTracing();
  await expect(recorder.agent({ name: 'a' }, () => Promise.reject(error))).rejects.toBe(error);
  expect(tracing.ofType('agent.output')[0].payload.content.metadata.run_status).toBe(status);
  expect((await tracing.exported())[0].status.code).toBe(code);
});

test('a handle ends once, and a late call keeps its parent', async () => {
  const tracing = startTracing();
  const agent = recorder.startAgent({ name: 'a' });
  agent.end();
  agent.end({ error: 'again' });
  agent.modelCall({ model: 'm', usage: { inputTokens: 1, outputTokens: 1 } });
  expect(pathsOf(await tracing.exported())).toEqual(['invoke_agent a', 'invoke_agent a > chat m']);
  expect(tracing.processor.stats()).toMatchObject({ events: 4, openRuns: 0 });
});

test('what is unknown is unavailable or absent, never 0', () => {
  const tracing = startTracing();
  recorder.modelCall({ model: 'm' });
  recorder.modelCall({ model: 'claude-x', latencyMillis: 250 });
  const [unknown, timed] = tracing.ofType('model.invoke').map((event) => event.payload);
  expect(unknown).toStrictEqual({
    model: { provider: 'in_house', name: 'm', version: 'unavailable', parameters: { framework: 'loop' } },
  });
  expect(timed).toMatchObject({ model: { provider: 'anthropic' }, latency_ms: 250 });
});

// The digests are from `printf '<text>' | sha256sum`, of the context and of `reason::from::to`.
test.each([
  [false, 'hashed', {}],
  [true, 'cleartext', { reason: 'billing', context: { a: [1, 2.5, null], b: 'x' } }],
])('a handoff has the same hashes with content %s', (captureContent, level, content) => {
  const { events } = startTracing({ captureContent });
  recorder.handoff({ from: 'triage', to: 'refunds', context: { b: 'x', a: [1, 2.5, null] }, reason: 'billing' });
  expect(events[0].payload).toEqual({
    from_agent: 'triage',
    to_agent: 'refunds',
    handoff_context_hash: 'sha256:6739d783db2ab3fd0e308ed566ca042752f3cab5f9516e0e6d9e411041c24c13',
    context_privacy_level: level,
  });
  const route_hash = 'sha256:7ee5a37033758bb56d8e3db807455c6b29da044eb7fed126d2d4b9b77ebc7028';
  expect(events[0].metadata).toEqual({ hash_basis: 'context', route_hash, ...content });
});

test('a handoff without context hashes the empty string', () => {
  const { events } = startTracing({ captureContent: true });
  recorder.handoff({ from: 'triage', to: 'refunds' });
  expect(events[0].payload).toMatchObject({
    handoff_context_hash: 'sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',
    context_privacy_level: 'hashed',
  });
});

test('hooks called wrongly are reported and do not throw', async () => {
  const { problems, processor } = startTracing();
  for (const hook of ['modelCall', 'toolCall', 'handoff', 'startAgent', 'emit']) recorder[hook](undefined);
  expect(await recorder.agent(null, () => 'still runs')).toBe('still runs');
  expect(problems).toHaveLength(6);
  expect(processor.stats().openRuns).toBe(0);
});

test('without a processor there are plain spans, no content and one warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const plain = createRecorder({ framework: 'loop', tracerProvider });
  for (const name of ['a', 'b']) await plain.agent({ name, input: 'private' }, () => 'private');
  expect(exporter.getFinishedSpans().map((span) => span.attributes['gen_ai.agent.name'])).toEqual(['a', 'b']);
  expect(textOf(exporter.getFinishedSpans())).not.toContain('private');
  expect(warn.mock.calls).toEqual([[expect.stringContaining('No AgentEventProcessor'), expect.anything()]]);
  warn.mockRestore();
});

test('of 20,000 runs, the abandoned tenth is bounded, counted and ended incomplete', async () => {
  const { processor, ofType } = startTracing({ exporter: false, maxOpenRuns: 500 });
  for (let index = 0; index < 20_000; index++) {
    const agent = recorder.startAgent({ name: 'a' });
    if (index % 10 !== 9) agent.end();
  }
  expect(processor.stats()).toMatchObject({ openRuns: 500, problems: { run_evicted: 1500 } });
  await processor.shutdown();
  expect(
    ofType('agent.output').filter(({ payload }) => payload.content.metadata.run_status === 'incomplete'),
  ).toHaveLength(2000);
});

test('an idle run ends incomplete at its deadline', async () => {
  const { ofType } = startTracing({ runIdleTimeoutMillis: 20 });
  recorder.startAgent({ name: 'a' });
  await vi.waitFor(
    () => expect(ofType('agent.output')[0]?.payload.content.metadata.run_status).toBe('incomplete'),
    10_000,
  );
});

test('a misspelt option throws at setup', () => {
  expect(() => createRecorder({ framework: 'loop', tracerprovider: {} })).toThrow('no option tracerprovider');
  expect(() => createRecorder({})).toThrow('framework must be a non-empty string');
});

test('a hook reports a misspelt field, and records the rest', () => {
  const { problems, ofType } = startTracing();
  const hooks = createRecorder({ framework: 'loop' });
  hooks.modelCall({ model: 'gpt-4o', latencyMs: 5, usage: { inputTokens: 3, outputTokens: 1 } });
  hooks.toolCall({ name: 'find', args: {} });
  hooks.startAgent({ name: 'a', conversation: 'c' }).end({ result: 1 });
  expect(problems.map(({ kind, message }) => [kind, /no option (\w+)/.exec(message)[1]])).toEqual(
    ['latencyMs', 'args', 'conversation', 'result'].map((field) => ['invalid_option', field]),
  );
  expect(ofType('cost.record')[0].payload.cost.tokens).toBe(4);
  expect(ofType('tool.call')).toHaveLength(1);
});
