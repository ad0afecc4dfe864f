import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRecorder, eventsFromOtlp, OtlpExporter } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';
import { receiverForTest } from './helpers.js';

test('a long history arrives as it was given, in any script and at any length', async () => {
  const receiver = await receiverForTest();
  const exporter = new OtlpExporter({ url: receiver.url, spoolDir: false });
  const { processor } = startTracing({ captureContent: true, exporter });
  const text = fc.tuple(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.constantFrom('x', 'é', '☃', '\ud800'),
    fc.nat(9000),
  );
  const random = fc.sample(
    fc.array(
      text.map(([start, letter, count]) => start + letter.repeat(count)),
      { minLength: 1 },
    ),
    { seed: 5, numRuns: 40 },
  );
  // Each of the three nested lengths needs another byte from 16,384 on.
  const aroundLonger = Array.from({ length: 60 }, (_, index) => ['x'.repeat(16_280 + index)]);
  const histories = [...random, ...aroundLonger].map((texts) =>
    texts.map((content) => ({ role: 'user', parts: [{ type: 'text', content }] })),
  );
  const recorder = createRecorder({ framework: 'test' });
  for (const input of histories) {
    recorder.modelCall({ model: 'gpt-4o', input });
    await processor.flush();
  }
  const events = receiver.requests.flatMap((request) => eventsFromOtlp(request));
  expect(events.map(({ payload }) => payload.input_messages)).toEqual(histories);
});
