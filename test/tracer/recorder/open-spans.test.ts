import { AsyncLocalStorage } from 'node:async_hooks';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';
import { OpenRuns } from '../../../src/tracer/context/open-runs.js';
import { startTracing } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const statusOf = ({ payload }) => payload.content.metadata.run_status;

/** Without the stock helper's lists, which would keep every span. */
function startCounting() {
  const problems = [];
  const processor = new AgentEventProcessor({
    orgId: 'acme',
    exporter: false,
    onError: (error) => problems.push(error),
  });
  onTestFinished(() => processor.shutdown());
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  return { processor, problems, hooks: createRecorder({ framework: 'loop', tracerProvider }) };
}

test('of 100,000 abandoned handles in one busy run, at most 10,000 stay open, and the run goes on', () => {
  const { processor, problems, hooks } = startCounting();
  const run = hooks.startAgent({ name: 'run' });
  const worker = run.startAgent({ name: 'worker' });
  for (let index = 0; index < 100_000; index++) worker.startAgent({ name: 'abandoned' });
  expect(processor.stats().spans).toBeGreaterThanOrEqual(90_000);
  expect(new Set(problems.map(({ kind }) => kind))).toEqual(new Set(['run_evicted']));
  const ended = [];
  const stop = processor.on('agent.output', (event) => ended.push([event.agent_name, statusOf(event)]));
  worker.end();
  run.end();
  stop();
  expect(ended).toEqual([
    ['worker', 'succeeded'],
    ['run', 'succeeded'],
  ]);
}, 120_000);

test('past 100,000 open spans in all, the run idle longest is ended', () => {
  const report = vi.fn();
  const runs = new OpenRuns(report);
  const [idle, busy] = [0, 1].map(() => ({ activeAt: 0, interrupt: vi.fn() }));
  runs.touch(idle);
  runs.spans = 100_001;
  runs.touch(busy);
  expect([idle.interrupt.mock.calls.length, busy.interrupt.mock.calls.length]).toEqual([1, 0]);
  expect(report.mock.calls).toEqual([['run_evicted', expect.stringContaining('100000 spans')]]);
  runs.endAll();
});

test.each([
  [{ output: 'done' }, { 'spanledger.run_status': 'succeeded', 'spanledger.output': '"done"' }],
  [{ error: new TypeError('x') }, { 'spanledger.run_status': 'failed', 'error.type': 'TypeError' }],
])('a run that was evicted as idle and then ends with %o says so, once', async (result, attributes) => {
  const tracing = startTracing({ runIdleTimeoutMillis: 20, captureContent: true });
  const agent = recorder.startAgent({ name: 'a' });
  await vi.waitFor(() => expect(tracing.ofType('agent.output').map(statusOf)).toEqual(['incomplete']), 10_000);
  agent.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1, outputTokens: 1 } });
  agent.end(result);
  agent.end(result);
  const [run, call, late, ...rest] = await tracing.exported();
  expect(call.attributes['spanledger.cost_usd']).toBeGreaterThan(0);
  expect(late.attributes).toMatchObject({ 'spanledger.late_end_of': run.spanContext().spanId, ...attributes });
  expect(rest).toEqual([]);
});

test("a subscriber to an evicted run reads that run's own AsyncLocalStorage", () => {
  const { processor } = startTracing({ maxOpenRuns: 1 });
  const user = new AsyncLocalStorage();
  const seen = [];
  processor.on('agent.output', (event) => seen.push([event.agent_name, user.getStore()]));
  for (const name of ['ann', 'bo']) user.run(name, () => recorder.startAgent({ name }));
  expect(seen).toEqual([['ann', 'ann']]);
});
