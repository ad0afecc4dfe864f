import { expect, test } from 'vitest';
import { AgentEventProcessor, OtlpExporter } from '../../../src/index.js';

test('the last shutdown leaves no listener on the process', async () => {
  const listeners = () => ['beforeExit', 'exit'].map((event) => process.listenerCount(event));
  const before = listeners();
  const create = () =>
    new AgentEventProcessor({ orgId: 'a', exporter: new OtlpExporter({ url: 'http://127.0.0.1:1', spoolDir: false }) });
  const [first, second] = [create(), create()];
  await first.shutdown();
  expect(listeners()).toEqual(before.map((count) => count + 2));
  await second.shutdown();
  expect(listeners()).toEqual(before);
});
