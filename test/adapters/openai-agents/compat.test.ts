import { Agent, Runner, RunState } from '@openai/agents';
import { afterEach, expect, test, vi } from 'vitest';
import { openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { scriptedClient } from '../../support/openai.js';
import { agentWith, finish, MODES, startTraced } from './helpers.js';
import { minifiedSdk } from './minified-sdk.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
});

function startReporting() {
  const kinds = [];
  return { ...startTraced({ onError: ({ kind }) => kinds.push(kind) }), kinds };
}

test('a minified copy that loads after set-up is traced, and uploads nothing', async () => {
  const load = await minifiedSdk();
  const fetch = vi.fn(async () => Response.json({}));
  vi.stubGlobal('fetch', fetch);
  vi.stubEnv('OPENAI_API_KEY', 'test');
  const traced = startReporting();
  const sdk = load();
  const model = new sdk.OpenAIResponsesModel(scriptedClient([{ text: 'ok' }, { text: 'ok' }]), 'gpt-4o');
  const runAndFlush = async () => {
    await sdk.run(new sdk.Agent({ name: 'A', model }), 'Hi');
    await sdk.getGlobalTraceProvider().forceFlush();
  };
  await runAndFlush();
  expect(traced.statuses()).toEqual(['A succeeded', 'Agent workflow succeeded']);
  expect(traced.kinds).toEqual([]);
  expect(fetch).not.toHaveBeenCalled();

  // The application's own choice is obeyed, which also shows that an upload would have been seen.
  const exporter = new sdk.OpenAITracingExporter({ endpoint: 'http://127.0.0.1:1/traces' });
  sdk.setTraceProcessors([new sdk.BatchTraceProcessor(exporter)]);
  await runAndFlush();
  expect(fetch).toHaveBeenCalled();
  sdk.setTraceProcessors([]);
});

test.each(MODES)('the SDK as it is reports nothing ($api, stream: $stream)', async ({ api, stream }) => {
  const { kinds } = startReporting();
  await finish(new Runner().run(agentWith('A', [{ text: 'ok' }], { api }), 'Hi', { stream }));
  expect(kinds).toEqual([]);
});

test('an SDK that answers without agent_end is reported', async () => {
  const { kinds } = startReporting();
  const runner = new Runner();
  vi.spyOn(runner, 'emit').mockReturnValue(false);
  expect((await runner.run(agentWith('A', [{ text: 'ok' }]), 'Hi')).finalOutput).toBe('ok');
  expect(kinds).toEqual(['framework_changed']);
});

test('an SDK whose state no longer lists its agents is reported, but a copied tool is not', () => {
  const { kinds } = startReporting();
  const tool = new Agent({ name: 'Inner' }).asTool({});
  const nodeKeys = (used) => openAIAgentsRunner(new Agent({ name: 'A', tools: [used] })).nodeKeys();
  expect(nodeKeys({ ...tool })).toBeUndefined();
  expect(kinds).toEqual([]);
  vi.spyOn(RunState.prototype, 'toJSON').mockReturnValue({});
  expect(nodeKeys(tool)).toBeUndefined();
  expect(kinds).toEqual(['framework_changed']);
});
