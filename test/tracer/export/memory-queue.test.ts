import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { afterEach, expect, test, vi } from 'vitest';
import { deliveryFor } from '../../../src/tracer/export/delivery.js';
import { names, received, receiverForTest, watch } from './helpers.js';
import { callAttributes, makeSpan } from './spans.js';

vi.setConfig({ testTimeout: 60_000 });
afterEach(() => vi.useRealTimers());

const openQueue = (exporter) => watch((report) => deliveryFor(exporter, report));
const exporterThat = (send) => ({ export: send, shutdown: async () => {} });

test('a burst of 20,000 reaches the stock exporter through a 500 and a size limit', async () => {
  const respond = ({ index, spans }) => (index === 0 ? 500 : spans.length > 300 ? 413 : 200);
  const receiver = await receiverForTest({ respond });
  const { add, delivery } = openQueue(new OTLPTraceExporter({ url: receiver.url }));
  add(names(20_000));
  await delivery.flush(50_000);
  expect(received(receiver)).toEqual(names(20_000).sort());
  expect(delivery.counts()).toEqual({ delivered: 20_000, pending: 0, dropped: 0 });
});

const fail = () => {
  throw new Error('broken');
};

test.each([
  ['throws', fail],
  ['rejects', async () => fail()],
  ['reports failure', (_, done) => done({ code: 1 })],
  ['calls back with nothing', (_, done) => done()],
  ['never calls back', () => {}],
])('an exporter that %s once is given the spans again', async (_, misbehave) => {
  vi.useFakeTimers();
  const send = vi.fn((_, done) => done({ code: 0 })).mockImplementationOnce(misbehave);
  const { add, delivery, kinds } = openQueue(exporterThat(send));
  add(names(3));
  await vi.advanceTimersByTimeAsync(40_000);
  expect(send.mock.lastCall[0].map((span) => span.name)).toEqual(names(3));
  expect(delivery.counts()).toEqual({ delivered: 3, pending: 0, dropped: 0 });
  expect(kinds()).toEqual(['export_failed']);
});

test('an exporter that hangs everywhere cannot hold up flush or shutdown', async () => {
  const never = () => new Promise(() => {});
  const { add, delivery } = openQueue({ export: never, forceFlush: never, shutdown: never });
  add(names(3));
  await delivery.flush(50);
  expect(delivery.counts()).toEqual({ delivered: 0, pending: 3, dropped: 0 });
  await expect(delivery.shutdown(50)).rejects.toMatchObject({ kind: 'spans_dropped' });
  expect(delivery.counts()).toEqual({ delivered: 0, pending: 0, dropped: 3 });
});

test('past its bound the queue drops the oldest, counted', async () => {
  const sent = [];
  const { add, delivery, kinds } = openQueue(
    exporterThat((spans, done) => {
      sent.push(...spans.map((span) => span.name));
      done({ code: 0 });
    }),
  );
  add(names(200), { text: 'x'.repeat(1024 * 1024) });
  await delivery.flush(30_000);
  expect(sent).toEqual(names(200).slice(-127));
  expect(delivery.counts()).toEqual({ delivered: 127, pending: 0, dropped: 73 });
  expect(kinds()).toEqual(['spans_dropped']);
});

test('a full queue sheds ordinary spans, then content, and keeps every call', async () => {
  const sent = [];
  const { add, delivery } = openQueue(
    exporterThat((spans, done) => {
      sent.push(...spans);
      done({ code: 0 });
    }),
  );
  const megabyte = 'x'.repeat(2 ** 20);
  const prompted = callAttributes({ 'gen_ai.input.messages': megabyte });
  add(names(100, 'early'), callAttributes());
  add(names(100, 'prompted'), prompted);
  add(names(100, 'query'), { text: megabyte });
  expect(delivery.counts().contentDropped).toBeUndefined();
  add(names(100, 'later'), prompted);
  await delivery.flush(30_000);
  expect(sent.filter((span) => span.attributes['spanledger.cost_usd'] === 0.25)).toHaveLength(300);
  const contentDropped = 200 - sent.filter((span) => span.attributes['gen_ai.input.messages']).length;
  expect(contentDropped).toBeGreaterThan(70);
  expect(delivery.counts()).toEqual({ delivered: 300, pending: 0, dropped: 100, contentDropped });
  expect(prompted['gen_ai.input.messages']).toBe(megabyte);
});

test('the exporter gets a resource only when its detectors are done, and is shut down once', async () => {
  const resource = { attributes: {}, asyncAttributesPending: true };
  resource.waitForAsyncAttributes = () =>
    new Promise((resolve) => setTimeout(() => resolve(Object.assign(resource.attributes, { late: 1 })), 20));
  const seen = [];
  const shutdown = vi.fn();
  const send = ([span], done) => {
    seen.push({ ...span.resource.attributes });
    done({ code: 0 });
  };
  const { delivery } = openQueue({ export: send, shutdown });
  delivery.add(makeSpan({ resource }));
  await Promise.all([delivery.shutdown(20_000), delivery.shutdown(20_000)]);
  expect(seen).toEqual([{ late: 1 }]);
  expect(shutdown).toHaveBeenCalledOnce();
});

/** A queue before an exporter that fails while `state.failing`, and keeps the size of each batch that it accepts. */
function openCounting(state) {
  const sizes = [];
  const exporter = exporterThat((spans, done) => {
    if (!state.failing) sizes.push(spans.length);
    done({ code: state.failing ? 1 : 0 });
  });
  return { sizes, ...openQueue(exporter) };
}

test('hours of server errors do not grind the backlog into single spans', async () => {
  vi.useFakeTimers();
  const state = { failing: true };
  const { add, delivery, sizes } = openCounting(state);
  add(names(5000));
  await vi.advanceTimersByTimeAsync(3 * 3_600_000);
  state.failing = false;
  await vi.advanceTimersByTimeAsync(60_000);
  expect(delivery.counts()).toEqual({ delivered: 5000, pending: 0, dropped: 0 });
  expect(sizes.length).toBeLessThan(500);
});

test('a span larger than the queue costs no other span', async () => {
  const { add, delivery } = openCounting({ failing: false });
  add(names(10));
  add(['huge'], { texts: Array(129).fill('x'.repeat(2 ** 20)) });
  await delivery.flush(30_000);
  expect(delivery.counts()).toEqual({ delivered: 10, pending: 0, dropped: 1 });
});
