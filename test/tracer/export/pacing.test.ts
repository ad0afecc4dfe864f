import { expect, onTestFinished, test, vi } from 'vitest';
import { filesUnder, openExporter, received, receiverForTest } from './helpers.js';

/** An exporter that has just had a request accepted, on a clock that the test moves. */
async function afterOneRequest(options = {}) {
  const receiver = await receiverForTest();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const exporter = openExporter({ url: receiver.url, ...options });
  onTestFinished(() => vi.useRealTimers());
  const untilDelivered = async (count) => {
    while (exporter.delivery.counts().delivered < count) await new Promise(setImmediate);
  };
  exporter.add(['first']);
  vi.advanceTimersByTime(100);
  await untilDelivered(1);
  return { receiver, untilDelivered, ...exporter };
}

test('spooled spans share one request a second', async () => {
  const { receiver, add, spoolDir, untilDelivered } = await afterOneRequest();
  for (const name of ['a', 'b', 'c']) {
    add([name]);
    vi.advanceTimersByTime(300);
    expect(filesUnder(spoolDir)).toHaveLength(1);
  }
  vi.advanceTimersByTime(100);
  await untilDelivered(4);
  expect(receiver.attempts.map(({ spans }) => spans.length)).toEqual([1, 3]);
});

test('a flush does not wait for that', async () => {
  const { receiver, add, delivery } = await afterOneRequest();
  add(['second']);
  await delivery.flush(500);
  expect(received(receiver)).toEqual(['first', 'second']);
});

test('nor do spans that only memory holds', async () => {
  const { receiver, add, untilDelivered } = await afterOneRequest({ spoolDir: false });
  add(['second']);
  vi.advanceTimersByTime(100);
  await untilDelivered(2);
  expect(received(receiver)).toEqual(['first', 'second']);
});
