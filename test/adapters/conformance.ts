import { AsyncResource } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { context, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, TraceIdRatioBasedSampler } from '@opentelemetry/sdk-trace-node';
import { describe, expect, test, vi } from 'vitest';
import { AgentEventProcessor, createRecorder, eventsFromOtlp, OtlpExporter, withOrg } from '../../src/index.js';
import { startReceiver } from '../support/receiver.js';
import { startTracing, textOf } from '../support/tracing.js';

const MARKER = 'zq-private-7731';
const ordinary = { input: 'Where is order 7?', query: 'order 7', result: 'in transit', answer: 'It is on its way.' };

/**
 * What every adapter must do. `drive(scenario)` runs the real framework, traced, through one script: given `input`,
 * the agent calls a priced model (100 tokens in, 10 out), then the tool `lookup` with `{ query }`, which awaits
 * `duringTool()` and returns `result`, then the model again (100 and 10), which says `answer`.
 *
 * With `ending: 'fail'` the second model call fails with `errorMessage`; with `'cancel'` the caller aborts or leaves
 * during it; with `'abandon'` it never answers, and `drive` resolves once the tool call has been recorded. `drive`
 * resolves in every case, when the framework has reported all it will. `tracerProvider` goes to the adapter.
 */
export function describeConformance(framework, drive, { usageArrivesAtEnd = false } = {}) {
  const run = (scenario = {}) =>
    drive({ ...ordinary, errorMessage: 'It broke', duringTool: async () => {}, ...scenario });
  const ofKind = (spans, kind) => spans.filter((span) => span.attributes['spanledger.kind'] === kind);
  const statusOf = (spans) => ofKind(spans, 'run').map((span) => span.attributes['spanledger.run_status']);
  const total = (spans, key) => spans.reduce((sum, span) => sum + (span.attributes[key] ?? 0), 0);

  describe(`${framework} conforms`, () => {
    test('a run is one tree under the span of its caller', async () => {
      const tracing = startTracing();
      await trace.getTracer('app').startActiveSpan('outer', (outer) => run().finally(() => outer.end()));
      const spans = await tracing.exported();
      const ids = spans.map((span) => span.spanContext().spanId);
      const outer = spans.find((span) => span.name === 'outer');
      expect(new Set(spans.map((span) => span.spanContext().traceId)).size).toBe(1);
      expect(spans.filter((span) => !ids.includes(span.parentSpanContext?.spanId))).toEqual([outer]);
      expect(ofKind(spans, 'run').map((span) => span.parentSpanContext.spanId)).toEqual([outer.spanContext().spanId]);
      expect(statusOf(spans)).toEqual(['succeeded']);
      expect(tracing.problems).toEqual([]);
      expect(tracing.processor.stats().openRuns).toBe(0);
    });

    test('each call and token is counted once', async () => {
      const tracing = startTracing();
      await run();
      const spans = await tracing.exported();
      expect(total(spans, 'gen_ai.usage.input_tokens')).toBe(200);
      expect(total(spans, 'gen_ai.usage.output_tokens')).toBe(20);
      expect(tracing.ofType('model.invoke').map(({ payload }) => payload.model.parameters.framework)).toEqual([
        framework,
        framework,
      ]);
      expect(tracing.ofType('tool.call').map(({ payload }) => payload.tool.name)).toEqual(['lookup']);
      const cost = { tokens: 110, prompt_tokens: 100, completion_tokens: 10, api_cost_usd: expect.any(Number) };
      expect(tracing.ofType('cost.record').map(({ payload }) => payload.cost)).toEqual([cost, cost]);
    });

    test('with content on, events hold what was said and arrive over OTLP as subscribers saw them', async () => {
      const receiver = await startReceiver();
      const exporter = new OtlpExporter({ url: receiver.url, spoolDir: false });
      const tracing = startTracing({ captureContent: true, exporter });
      await run();
      await tracing.processor.flush();
      await receiver.close();
      const inTime = tracing.events.toSorted((a, b) => Number(BigInt(a.timestamp_ns) - BigInt(b.timestamp_ns)));
      expect(inTime.find((event) => event.event_type === 'agent.input').payload.content.message).toBe(ordinary.input);
      expect(inTime.findLast((event) => event.event_type === 'agent.output').payload.content.message).toBe(
        ordinary.answer,
      );
      const [{ payload }] = tracing.ofType('tool.call');
      expect(JSON.stringify(payload.input.arguments)).toContain(ordinary.query);
      expect(JSON.stringify(payload.output.result)).toContain(ordinary.result);
      expect(receiver.requests.flatMap((request) => eventsFromOtlp(request))).toEqual(tracing.events);
    });

    test.each([undefined, 'fail'])('no content is recorded by default (ending: %s)', async (ending) => {
      const tracing = startTracing();
      await run({ input: MARKER, query: MARKER, result: MARKER, answer: MARKER, errorMessage: MARKER, ending });
      expect(tracing.ofType('tool.call')).toHaveLength(1);
      expect(textOf([...(await tracing.exported()), ...tracing.originals()])).not.toContain(MARKER);
      expect(JSON.stringify(tracing.events)).not.toContain(MARKER);
    });

    test('fifty concurrent runs keep their own trace and tenant', async () => {
      const tracing = startTracing({ multiTenant: true, captureContent: true });
      const tenantOf = (index) => (index % 2 ? 'odd' : 'even');
      await Promise.all(
        Array.from({ length: 50 }, (_, index) =>
          withOrg(tenantOf(index), () =>
            run({ input: `${index}`, query: `q-${index}-`, duringTool: () => sleep((index * 7) % 23) }),
          ),
        ),
      );
      const calls = tracing.ofType('tool.call');
      expect(new Set(calls.map((event) => event.trace_id)).size).toBe(50);
      for (const call of calls) {
        const index = Number(JSON.stringify(call.payload.input).match(/q-(\d+)-/)[1]);
        const events = tracing.events.filter((event) => event.trace_id === call.trace_id);
        expect(new Set(events.map((event) => event.org_id))).toEqual(new Set([tenantOf(index)]));
        expect(events.findLast((event) => event.event_type === 'agent.input').payload.content.message).toBe(`${index}`);
        expect(events.filter((event) => event.event_type === 'cost.record')).toHaveLength(2);
      }
      expect(tracing.processor.stats()).toMatchObject({ openRuns: 0, invalid: 0 });
    });

    test.each([
      ['fail', 'failed', 2],
      ['cancel', 'cancelled', 0],
    ])('a run that ends by %s is %s, and keeps what finished', async (ending, status, code) => {
      const tracing = startTracing();
      await run({ ending });
      await vi.waitFor(() => expect(tracing.processor.stats().openRuns).toBe(0), 10_000);
      const spans = await tracing.exported();
      expect(statusOf(spans)).toEqual([status]);
      expect(ofKind(spans, 'run')[0].status.code).toBe(code);
      expect(tracing.ofType('tool.call').map(({ payload }) => payload.error)).toEqual([undefined]);
      if (!usageArrivesAtEnd || ending === 'fail') expect(total(spans, 'gen_ai.usage.input_tokens')).toBe(100);
    });

    test('abandoned runs are bounded and counted, and end incomplete', async () => {
      const tracing = startTracing({ maxOpenRuns: 2 });
      for (let index = 0; index < 5; index++) await run({ ending: 'abandon' });
      expect(tracing.processor.stats()).toMatchObject({ openRuns: 2, problems: { run_evicted: 3 } });
      await tracing.processor.shutdown();
      const lastOfTrace = new Map(tracing.ofType('agent.output').map((event) => [event.trace_id, event]));
      expect([...lastOfTrace.values()].map(({ payload }) => payload.content.metadata.run_status)).toEqual(
        Array(5).fill('incomplete'),
      );
      expect(tracing.ofType('tool.call')).toHaveLength(5);
    });

    test('a run that is evicted as the idlest and then succeeds says so, and is billed whole', async () => {
      const tracing = startTracing({ maxOpenRuns: 1 });
      const startAnother = AsyncResource.bind(() =>
        createRecorder({ framework: 'other' }).agent({ name: 'B' }, () => {}),
      );
      await run({ duringTool: async () => startAnother() });
      const spans = (await tracing.exported()).filter((span) => span.attributes['spanledger.framework'] === framework);
      const [evicted] = ofKind(spans, 'run');
      const lateEnds = spans.filter(
        (span) => span.attributes['spanledger.late_end_of'] === evicted.spanContext().spanId,
      );
      expect(statusOf(spans)).toEqual(['incomplete']);
      expect(lateEnds.map((span) => span.attributes['spanledger.run_status'])).toEqual(['succeeded']);
      expect(tracing.ofType('model.invoke')).toHaveLength(2);
      expect(tracing.ofType('cost.record').map((event) => [event.trace_id, event.payload.cost.tokens])).toEqual(
        Array(2).fill([evicted.spanContext().traceId, 110]),
      );
      expect(tracing.processor.stats().openRuns).toBe(0);
    });

    test("with its own provider, a run under the host's unsampled span is recorded and linked", async () => {
      const host = startTracing({}, { sampler: new TraceIdRatioBasedSampler(0) });
      const exporter = new InMemorySpanExporter();
      const processor = new AgentEventProcessor({ orgId: 'own', exporter });
      const outer = trace.getTracer('app').startSpan('outer');
      const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
      await context.with(trace.setSpan(context.active(), outer), () => run({ tracerProvider }));
      await processor.flush();
      const spans = exporter.getFinishedSpans();
      expect(total(spans, 'gen_ai.usage.input_tokens')).toBe(200);
      expect(ofKind(spans, 'run').map((span) => span.links[0].context.spanId)).toEqual([outer.spanContext().spanId]);
      expect(host.events).toEqual([]);
      await processor.shutdown();
    });
  });
}
