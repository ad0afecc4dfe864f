import { AbstractAgent } from '@ag-ui/client';
import { context, propagation, ROOT_CONTEXT } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { from, Observable } from 'rxjs';
import { expect, onTestFinished, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { countCalls } from '../../../src/core/genai/calls/count-calls.js';
import { factsOf } from '../../../src/core/genai/calls/facts.js';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';
import { finished, forever, setUp, started, usage } from './support.js';

const costsOf = (tracing) => tracing.ofType('cost.record').map(({ payload }) => payload.cost.api_cost_usd);
const using = (total) => (input) => [started(input), finished(input, { usage: [total] })];

/** Two calls that add up to `usage`. */
function serve(tracerProvider = undefined) {
  const recorder = createRecorder({ framework: 'server', tracerProvider });
  return recorder.agent({ name: 'served' }, () => {
    for (const inputTokens of [40, 60])
      recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens, outputTokens: 5 } });
  });
}

async function runAgainstTracedServer(tracerProvider = undefined) {
  const continued = ({ req }) =>
    context.with(propagation.extract(ROOT_CONTEXT, req.headers), () => serve(tracerProvider));
  const { agent, tracing } = await setUp((input) => [started(input), continued, finished(input, { usage: [usage] })]);
  await agent.runAgent();
  return tracing;
}

test('a sum past the start of a long-prompt tier is only an estimate', async () => {
  const total = { provider: 'google', model: 'gemini-2.5-pro', inputTokens: 300_000, outputTokens: 10_000 };
  const { agent, tracing } = await setUp(using(total));
  await agent.runAgent();
  expect(costsOf(tracing)).toEqual(['unavailable']);
  expect(tracing.ofType('cost.record')[0].metadata.estimate_usd).toBe(0.475);
});

test('a total above input plus output is billed', async () => {
  const total = {
    provider: 'google',
    model: 'gemini-2.5-pro',
    inputTokens: 1000,
    outputTokens: 100,
    totalTokens: 3100,
  };
  const { agent, tracing } = await setUp(using(total));
  await agent.runAgent();
  expect(costsOf(tracing)).toEqual([0.02225]);
});

test('calls that a server in the same process records count once', async () => {
  expect(costsOf(await runAgainstTracedServer())).toEqual([0.00015, 0.0002]);
});

test('so do those of a server with a processor of its own, where both records meet', async () => {
  const exporter = new InMemorySpanExporter();
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter });
  onTestFinished(() => processor.shutdown());
  const client = await runAgainstTracedServer(new NodeTracerProvider({ spanProcessors: [processor] }));
  await processor.flush();
  const spans = [...(await client.exported()), ...exporter.getFinishedSpans()];
  const records = spans.map((span) => ({
    ...span,
    attributes: span.attributes,
    ...span.spanContext(),
    parentSpanId: span.parentSpanContext?.spanId,
  }));
  const { calls, dropped } = countCalls(records.map((record) => factsOf(record, 'finished')));
  expect([calls.length, dropped.length]).toEqual([2, 1]);
  // The client's subscribers hear of the total, and can tell it from a call.
  const [run] = client.ofType('agent.output');
  expect(client.ofType('cost.record').map(({ metadata }) => metadata.total_of)).toEqual([run.span_id]);
});

test('so do those of an in-process agent, and of its clone', async () => {
  const tracing = startTracing();
  class Local extends AbstractAgent {
    run(input) {
      return new Observable((observer) => {
        observer.next(started(input));
        serve().then(() => {
          observer.next(finished(input, { usage: [usage] }));
          observer.complete();
        });
      });
    }
  }
  const agent = new Local();
  new AgentRuntime().attach(agent);
  await agent.runAgent();
  await agent.clone().runAgent();
  expect(costsOf(tracing)).toEqual([0.00015, 0.0002, 0.00015, 0.0002]);
});

test.each([
  ['stops', [], () => {}],
  ['is aborted', [forever], (agent) => agent.abortRun()],
])('a run that %s before its terminal event has a call without usage', async (_name, rest, act) => {
  const { agent, tracing, until } = await setUp((input) => [started(input), ...rest]);
  const running = agent.runAgent().catch(() => {});
  await until('RUN_STARTED');
  act(agent);
  await running;
  await tracing.exported();
  expect([tracing.ofType('model.invoke').length, costsOf(tracing)]).toEqual([1, []]);
});

test('a run that a clone connects to is not billed again', async () => {
  const tracing = startTracing();
  const events = using(usage)({ threadId: 't1', runId: 'r1' });
  class Replaying extends AbstractAgent {
    run() {
      return from(events);
    }
    connect() {
      return from(events);
    }
  }
  const agent = new Replaying({ threadId: 't1' });
  new AgentRuntime().attach(agent);
  await agent.runAgent({ runId: 'r1' });
  await agent.clone().connectAgent();
  expect(costsOf(tracing)).toEqual([0.00035]);
});
