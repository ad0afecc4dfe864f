import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { OpenAITracingExporter, setTraceProcessors, setTracingDisabled } from '@openai/agents';
import OpenAI from 'openai';
import { describe, expect, test, vi } from 'vitest';
import { openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { scriptedClient, scriptedFetch } from '../../support/openai.js';
import { serve } from '../providers/helpers.js';
import { call, finish, MODES, startTraced } from './helpers.js';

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

describe("the other copy's calls", () => {
  /** A seller on loopback that answers as `served`. */
  async function agentOn(sdk, { served, api = 'responses' }) {
    const answer = scriptedFetch([{ text: 'ok' }]);
    const origin = await serve(async (request, response) => {
      const body = JSON.stringify({ ...(await json(request)), model: served });
      const reply = await answer(request.url, { body });
      response.writeHead(200, { 'content-type': reply.headers.get('content-type') }).end(await reply.text());
    });
    const client = new OpenAI({ apiKey: 'test', baseURL: `${origin}/v1`, maxRetries: 0 });
    const Model = api === 'chat' ? sdk.OpenAIChatCompletionsModel : sdk.OpenAIResponsesModel;
    return new sdk.Agent({ name: 'A', model: new Model(client, 'gpt-4o') });
  }
  const costsOf = (traced) =>
    traced.ofType('cost.record').map(({ payload, metadata }) => [metadata.server_address, payload.cost.api_cost_usd]);

  test.each(MODES)("to a local server do not have OpenAI's price ($api, stream: $stream)", async ({ api, stream }) => {
    const sdk = requireSdk();
    const traced = startTraced();
    await finish(sdk.run(await agentOn(sdk, { served: 'gpt-4o', api }), 'Hi', { stream }));
    expect(costsOf(traced)).toEqual([['127.0.0.1', 'unavailable']]);
  });

  test.each([false, true])('to a proxy for OpenAI have it (stream: %s)', async (stream) => {
    const sdk = requireSdk();
    const traced = startTraced();
    await finish(sdk.run(await agentOn(sdk, { served: 'gpt-4o-2024-08-06' }), 'Hi', { stream }));
    expect(costsOf(traced)).toEqual([['127.0.0.1', 0.00035]]);
  });

  test('through a fetch that shows no host have only an estimate', async () => {
    const sdk = requireSdk();
    const traced = startTraced();
    const model = new sdk.OpenAIResponsesModel(scriptedClient([{ text: 'ok' }]), 'gpt-4o');
    await sdk.run(new sdk.Agent({ name: 'A', model }), 'Hi');
    expect(traced.ofType('cost.record')).toMatchObject([
      { metadata: { unpriced_reason: 'unknown_seller', estimate_usd: 0.00035 } },
    ]);
  });
});

describe("the other copy's run", () => {
  const parameters = { type: 'object', properties: {}, required: [], additionalProperties: false };
  const hidden = { traceIncludeSensitiveData: false };

  test.each([
    ['stops at a tool', 'succeeded', { reply: call('find'), stream: true, toolUseBehavior: 'stop_on_first_tool' }],
    ['is aborted during a tool', 'cancelled', { reply: call('find'), stream: true, aborts: true }],
    ['answers unseen', 'succeeded', { reply: { text: 'ok' }, config: hidden }],
    ['asks unseen for approval', 'paused', { reply: call('find'), config: hidden, needsApproval: true }],
  ])('that %s has %s', async (_name, status, { reply, stream, toolUseBehavior, aborts, config, needsApproval }) => {
    const sdk = requireSdk();
    const traced = startTraced();
    const caller = new AbortController();
    const execute = () => (aborts && caller.abort()) || 'done';
    const tools = [sdk.tool({ name: 'find', description: '', parameters, execute, needsApproval })];
    const model = new sdk.OpenAIResponsesModel(scriptedClient([reply]), 'gpt-4o');
    const agent = new sdk.Agent({ name: 'A', model, tools, toolUseBehavior });
    await finish(new sdk.Runner(config).run(agent, 'Hi', { stream, signal: caller.signal }));
    await vi.waitFor(() => expect(traced.statuses()).toEqual([`A ${status}`, `Agent workflow ${status}`]), 3000);
  });
});
