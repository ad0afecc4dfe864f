import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createRecorder, withOrg } from '../../../src/index.js';
import { CallNumberer } from '../../../src/tracer/processor/call-numberer.js';
import { startTracing } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const call = (orgId) =>
  withOrg(orgId, () => recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1, outputTokens: 1 } }));
const read = ({ attributes }, ...keys) => keys.map((key) => attributes[`spanledger.${key}`]);
const rangesIn = (spans) => spans.filter(({ attributes }) => attributes['spanledger.kind'] === 'call_range');
const ranges = ({ exporter }) =>
  rangesIn(exporter.getFinishedSpans()).map((span) => read(span, 'org_id', 'call.first', 'call.last'));

test("each tenant's calls are numbered from 1, and nothing else is", async () => {
  const tracing = startTracing();
  for (const orgId of ['a', 'b', 'a', undefined]) call(orgId);
  const forged = { 'spanledger.kind': 'step', 'spanledger.call.writer': 'forged' };
  trace.getTracer('app').startSpan('step', { attributes: forged }).end();
  const spans = await tracing.exported();
  expect(spans.map((span) => read(span, 'call.number')[0])).toEqual([1, 1, 2, undefined, undefined]);
  const [a, b, ...rest] = spans.map((span) => read(span, 'call.writer')[0]);
  expect([a, b]).toEqual(Array(2).fill(expect.stringMatching(/^[0-9a-f]{16}$/)));
  expect(rest).toEqual([a, undefined, undefined]);
});

test('a flush records the numbers given since the last one, from the first end to the last', async () => {
  const tracing = startTracing();
  for (const orgId of ['a', 'b', 'a']) call(orgId);
  const [first, , last] = await tracing.exported();
  call('a');
  await tracing.exported();
  await tracing.exported();
  expect(ranges(tracing)).toEqual([
    ['a', 1, 2],
    ['b', 1, 1],
    ['a', 3, 3],
  ]);
  const [range] = rangesIn(tracing.exporter.getFinishedSpans());
  expect([range.startTime, range.endTime, range.resource]).toEqual([first.endTime, last.endTime, first.resource]);
  expect(read(range, 'call.writer')).toEqual(read(first, 'call.writer'));
  expect(tracing.events).toHaveLength(8);
});

test('shutdown records the last numbers', async () => {
  const spans = [];
  const exporter = { export: (batch, done) => spans.push(...batch) && done({ code: 0 }), shutdown: async () => {} };
  const { processor } = startTracing({ exporter });
  call('a');
  await processor.shutdown();
  expect(rangesIn(spans)).toHaveLength(1);
});

test('a range is recorded unasked, and never crosses midnight UTC', async () => {
  vi.useFakeTimers({ now: Date.UTC(2027, 0, 1, 23, 59, 59), toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const tracing = startTracing();
  call('a');
  vi.advanceTimersByTime(2000);
  call('a');
  call('a');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(ranges(tracing)).toEqual([
    ['a', 1, 1],
    ['a', 2, 3],
  ]);
});

test("a writer's days never go backwards", () => {
  const numberer = new CallNumberer(() => {});
  const numbers = [2, 1, 2].map((day) => {
    const view = { attributes: { 'spanledger.kind': 'model', 'spanledger.org_id': 'a' }, endTime: [day * 86_400, 0] };
    numberer.number(view);
    return read(view, 'call.number')[0];
  });
  numberer.flush();
  expect(numbers).toEqual([1, 1, 2]);
});

test('a tenant that was forgotten to bound memory has its range recorded, and returns under a new writer', () => {
  const recorded = [];
  const numberer = new CallNumberer((range) => recorded.push(read(range, 'org_id', 'call.writer', 'call.last')));
  const number = (orgId) => {
    const view = { attributes: { 'spanledger.kind': 'model', 'spanledger.org_id': orgId }, endTime: [1, 0] };
    numberer.number(view);
    return read(view, 'org_id', 'call.writer', 'call.number');
  };
  const given = Array.from({ length: 20_000 }, (_, index) => number(`t${index}`));
  expect(recorded.length).toBeGreaterThanOrEqual(10_000);
  given.push(number('t0'));
  numberer.flush();
  expect(new Set(given.map(String)).size).toBe(given.length);
  expect(recorded.map(String).sort()).toEqual(given.map(String).sort());
});
