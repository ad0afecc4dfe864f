import { setTimeout as sleep } from 'node:timers/promises';
import {
  addTraceProcessor,
  BatchTraceProcessor,
  OpenAITracingExporter,
  run,
  setTraceProcessors,
  setTracingDisabled,
} from '@openai/agents';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { instrumentOpenAIAgents, openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { sharedTranslator } from '../../../src/adapters/openai-agents/shared-translator.js';
import { agentWith, call, startTraced, toolWith } from './helpers.js';

function otherProcessor({ onSpanStart = async () => {}, onSpanEnd = async () => {} } = {}) {
  const idle = async () => {};
  return { onTraceStart: vi.fn(idle), onTraceEnd: idle, onSpanStart, onSpanEnd, shutdown: idle, forceFlush: idle };
}

function desk() {
  const b = agentWith('B', [call('find'), { text: 'ok' }], { tools: [toolWith('find')] });
  return agentWith('A', [call('transfer_to_B')], { handoffs: [b] });
}

const STATUSES = ['A succeeded', 'B succeeded', 'Agent workflow succeeded'];
const TOKENS = ['A 100', 'B 100', 'B 100'];

beforeEach(() => {
  setTraceProcessors([]);
  setTracingDisabled(false);
  sharedTranslator().source = undefined;
});

test('earlier processors are dropped, later ones kept, and installing twice changes nothing', async () => {
  const [earlier, later] = [otherProcessor(), otherProcessor()];
  addTraceProcessor(earlier);
  const traced = startTraced();
  addTraceProcessor(later);
  instrumentOpenAIAgents();
  instrumentOpenAIAgents({ keepOtherProcessors: true });
  await run(desk(), 'Hi');
  expect(earlier.onTraceStart).not.toHaveBeenCalled();
  expect(later.onTraceStart).toHaveBeenCalledOnce();
  expect(traced.tokens()).toEqual(TOKENS);
});

test.each([
  ['quick', {}],
  ['slow to end spans', { onSpanEnd: () => sleep(20) }],
  ['slow at both ends of a span', { onSpanStart: () => sleep(20), onSpanEnd: () => sleep(20) }],
])('keepOtherProcessors gives the same events behind a processor that is %s', async (_name, hooks) => {
  const other = otherProcessor(hooks);
  addTraceProcessor(other);
  const traced = startTraced({}, { instrument: false });
  instrumentOpenAIAgents({ keepOtherProcessors: true });
  await run(desk(), 'Hi');
  await vi.waitFor(() => expect(traced.statuses()).toEqual(STATUSES), 5000);
  await sleep(60);
  expect(other.onTraceStart).toHaveBeenCalledOnce();
  expect(traced.statuses()).toEqual(STATUSES);
  expect(traced.tokens()).toEqual(TOKENS);
  expect(traced.ofType('agent.handoff').map(({ metadata }) => metadata.hash_basis)).toEqual(['context']);
});

test.each([
  ['on', false, 2],
  ['off', true, 0],
])("with the SDK's tracing %s, a runner traces its own runs and no others", async (_name, disabled, heardByOther) => {
  const other = otherProcessor();
  addTraceProcessor(other);
  setTracingDisabled(disabled);
  const traced = startTraced({}, { instrument: false });
  const { evalRequests } = await openAIAgentsRunner(desk()).run('Hi');
  await run(desk(), 'Hi');
  expect(traced.statuses()).toEqual(STATUSES);
  expect(evalRequests.map(({ spanId }) => spanId)).toEqual(
    traced
      .ofType('agent.output')
      .slice(0, 2)
      .map((event) => event.span_id),
  );
  expect(other.onTraceStart).toHaveBeenCalledTimes(heardByOther);

  instrumentOpenAIAgents();
  await openAIAgentsRunner(desk()).run('Hi');
  expect(traced.statuses()).toEqual([...STATUSES, ...STATUSES]);
});

test("a runner's runs are not uploaded, though the SDK's exporter stays for others", async () => {
  const sent = [];
  vi.stubGlobal('fetch', async (_url, { body }) => sent.push(body) && Response.json({}));
  onTestFinished(() => vi.unstubAllGlobals());
  const upload = new BatchTraceProcessor(
    new OpenAITracingExporter({ apiKey: 'test', endpoint: 'http://127.0.0.1:1/' }),
  );
  addTraceProcessor(upload);
  startTraced({}, { instrument: false });
  await openAIAgentsRunner(agentWith('Judged', [{ text: 'ok' }])).run('Hi');
  await run(agentWith('Other', [{ text: 'ok' }]), 'Hi');
  await upload.forceFlush();
  expect(sent.join()).toContain('Other');
  expect(sent.join()).not.toContain('Judged');
});

test('bad options are refused at set-up', async () => {
  await expect(openAIAgentsRunner(desk()).run('Hi', {}, { isJuged() {} })).rejects.toThrow('no option isJuged');
  expect(() => instrumentOpenAIAgents({ keepOtherProcessors: 'no' })).toThrow('keepOtherProcessors');
  expect(() => instrumentOpenAIAgents({ tracerProvider: {} })).toThrow('tracerProvider');
  expect(() => instrumentOpenAIAgents({ keepOtherProcesors: true })).toThrow('no option keepOtherProcesors');
  expect(() => openAIAgentsRunner({})).toThrow('needs an Agent');
});
