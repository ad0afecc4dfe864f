import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { StateBus } from '../../../src/adapters/ag-ui/index.js';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';

const cause = new Error('holds private data');
const fail = () => {
  throw cause;
};

function start(options = {}) {
  const problems = [];
  const onError = (error) => problems.push(error);
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter: false, onError, ...options });
  onTestFinished(() => processor.shutdown());
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  return { processor, problems, recorder: createRecorder({ framework: 'loop', tracerProvider }) };
}

function failingObserver() {
  const bus = new StateBus();
  bus.addObserver(fail);
  bus.update(() => ({ step: 1 }));
}

const unreadable = Object.defineProperty({}, 'name', { get: fail, enumerable: true });

test.each([
  ['redact', { captureContent: true, redact: fail }, ({ recorder }) => recorder.toolCall({ name: 't', input: 'x' })],
  ['captureContent', { captureContent: fail }, ({ recorder }) => recorder.toolCall({ name: 't' })],
  ['subscriber', {}, ({ processor, recorder }) => processor.on('*', fail) && recorder.toolCall({ name: 't' })],
  ['state observer', {}, ({ recorder }) => recorder.agent({ name: 'a' }, failingObserver)],
  ['getter, within a run', {}, ({ recorder }) => recorder.agent({ name: 'a' }, () => recorder.toolCall(unreadable))],
  ['getter, on a handle', {}, ({ recorder }) => recorder.startAgent({ name: 'a' }).toolCall(unreadable)],
])('of two processors, only the one concerned hears of a throwing %s', async (_what, options, work) => {
  const [other, concerned] = [start(), start(options)];
  await work(concerned);
  expect(concerned.problems).toMatchObject([{ cause }]);
  expect(other.problems).toEqual([]);
});

test('a problem that no span places reaches every processor, without its cause', () => {
  const processors = [start(), start()];
  failingObserver();
  expect(processors.map(({ problems }) => problems.map((error) => [error.kind, error.cause]))).toEqual([
    [['observer_failed', undefined]],
    [['observer_failed', undefined]],
  ]);
});
