import { createRequire } from 'node:module';
import { OpenAITracingExporter, setTraceProcessors, setTracingDisabled } from '@openai/agents';
import { describe, expect, test, vi } from 'vitest';
import { openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { scriptedClient } from '../../support/openai.js';
import { call, finish, startTraced } from './helpers.js';

// The adapter has imported the SDK as ESM; the application here requires it, which loads a second copy.
const requireSdk = () => createRequire(import.meta.url)('@openai/agents');
const STATUSES = ['A succeeded', 'B succeeded', 'Agent workflow succeeded'];

function desk(sdk, toolOptions = {}) {
  const model = (script) => new sdk.OpenAIResponsesModel(scriptedClient(script), 'gpt-4o');
  const parameters = { type: 'object', properties: {}, required: [], additionalProperties: false };
  const tools = [sdk.tool({ name: 'find', description: '', parameters, execute: () => 'done', ...toolOptions })];
  const b = new sdk.Agent({ name: 'B', model: model([call('find'), { text: 'ok' }]), tools });
  return new sdk.Agent({ name: 'A', model: model([call('transfer_to_B')]), handoffs: [sdk.handoff(b)] });
}

test('a copy that loads after the install neither ends the tracing nor restarts the upload', async () => {
  const traced = startTraced();
  const sdk = requireSdk();
  const uploads = [sdk.OpenAITracingExporter, OpenAITracingExporter].map(({ prototype }) =>
    vi.spyOn(prototype, 'export').mockResolvedValue(),
  );
  await sdk.run(desk(sdk), 'Hi');
  await sdk.getGlobalTraceProvider().forceFlush();
  expect(traced.statuses()).toEqual(STATUSES);
  for (const upload of uploads) expect(upload).not.toHaveBeenCalled();
});

test('an application that drops the processors itself is obeyed', async () => {
  const sdk = requireSdk();
  const traced = startTraced();
  sdk.setTraceProcessors([]);
  await sdk.run(desk(sdk), 'Hi');
  expect(traced.events).toEqual([]);
});

test("the other copy's stream is traced", async () => {
  const sdk = requireSdk();
  const traced = startTraced();
  await finish(sdk.run(desk(sdk), 'Hi', { stream: true }));
  expect(traced.statuses()).toEqual(STATUSES);
  expect(traced.tokens()).toEqual(['A 100', 'B 100', 'B 100']);
});

describe("a graph runner for the other copy's agents", () => {
  test.each([true, false])('judges them (with their Runner: %s)', async (given) => {
    const sdk = requireSdk();
    setTraceProcessors([]);
    setTracingDisabled(true);
    const traced = startTraced({}, { instrument: false });
    const a = desk(sdk);
    const plain = a.clone({ handoffs: [a.handoffs[0].agent] });
    const runner = given ? openAIAgentsRunner(a, new sdk.Runner()) : openAIAgentsRunner(plain);
    expect(runner.nodeKeys()).toEqual(['A', 'B']);
    expect((await runner.run('Hi')).evalRequests.map(({ nodeKey }) => nodeKey)).toEqual(['A', 'B']);
    expect(traced.statuses()).toEqual(STATUSES);
  });

  test("asks for their Runner where it would miss that copy's client, handoffs or nested agents", () => {
    const sdk = requireSdk();
    const byName = new sdk.Agent({ name: 'A', model: 'gpt-4o' });
    const nesting = desk(sdk).clone({ handoffs: [], tools: [desk(sdk).asTool({})] });
    for (const agent of [byName, nesting, desk(sdk)]) expect(() => openAIAgentsRunner(agent)).toThrow('new Runner()');
  });

  test('resumes their state only on their Runner', async () => {
    const sdk = requireSdk();
    startTraced();
    const agent = desk(sdk, { needsApproval: true }).handoffs[0].agent;
    const { state, interruptions } = await sdk.run(agent, 'Hi');
    state.approve(interruptions[0]);
    await expect(openAIAgentsRunner(agent).run(state)).rejects.toThrow('new Runner()');
    expect((await openAIAgentsRunner(agent, new sdk.Runner()).run(state)).output).toBe('ok');
  });
});
