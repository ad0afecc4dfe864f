import { addTraceProcessor, Runner, RunState, run, setTraceProcessors } from '@openai/agents';
import { describe, expect, test, vi } from 'vitest';
import { instrumentOpenAIAgents, openAIAgentsRunner, traceRunner } from '../../../src/adapters/openai-agents/index.js';
import { agentWith, call, customAgent, finish, MODES, startTraced, toolWith } from './helpers.js';

const HIDDEN = { traceIncludeSensitiveData: false };
const both = (status) => [`A ${status}`, `Agent workflow ${status}`];
const endsAs = (traced, status) => vi.waitFor(() => expect(traced.statuses()).toEqual(both(status)), 3000);
const refund = () => toolWith('refund', undefined, { needsApproval: true });

async function abortDuringTool({ api = 'responses', config = {}, tool = (_signal) => 'done' } = {}) {
  const caller = new AbortController();
  const find = toolWith('find', async () => caller.abort() ?? tool(caller.signal));
  const agent = agentWith('A', [call('find')], { api, tools: [find] });
  await finish(new Runner(config).run(agent, 'Hi', { stream: true, signal: caller.signal }));
}

describe.each(['responses', 'chat'])('a stream from the %s API', (api) => {
  describe.each([true, false])('(task spans: %s)', (includeTaskAndTurnSpans) => {
    const config = { tracing: { includeTaskAndTurnSpans } };

    test.each([
      ['finishes', () => 'done'],
      ['gives up', (signal) => signal.throwIfAborted()],
    ])('is cancelled if it is aborted during a tool that %s', async (_name, tool) => {
      const traced = startTraced();
      await abortDuringTool({ api, config, tool });
      await endsAs(traced, 'cancelled');
      expect(traced.said('agent.output')[0]).toEqual(['A', '']);
    });

    test('has succeeded if it stops at a tool', async () => {
      const traced = startTraced();
      const options = { api, tools: [toolWith('find')], toolUseBehavior: 'stop_on_first_tool' };
      await finish(new Runner(config).run(agentWith('A', [call('find')], options), 'Hi', { stream: true }));
      await endsAs(traced, 'succeeded');
    });
  });

  test('without sensitive data is cancelled, with its model call, if the caller leaves', async () => {
    const traced = startTraced();
    const agent = agentWith('A', [{ text: 'Half', midStream: () => new Promise(() => {}) }], { api });
    const result = await new Runner(HIDDEN).run(agent, 'Hi', { stream: true });
    for await (const event of result) if (event.data?.delta === 'Half') break;
    await endsAs(traced, 'cancelled');
    expect(traced.ofType('model.invoke').map(({ metadata }) => metadata?.run_status)).toEqual(['cancelled']);
  });

  test('without sensitive data is not taken for a pause if the caller leaves an agent with tools', async () => {
    const traced = startTraced();
    const agent = agentWith('A', [{ text: 'Half', midStream: () => new Promise(() => {}) }], {
      api,
      tools: [refund()],
    });
    const result = await new Runner(HIDDEN).run(agent, 'Hi', { stream: true });
    for await (const event of result) if (event.data?.delta === 'Half') break;
    await endsAs(traced, api === 'chat' ? 'incomplete' : 'cancelled');
  });

  test('without sensitive data is incomplete if it stops after a tool, which a pause also does', async () => {
    const traced = startTraced();
    await abortDuringTool({ api, config: HIDDEN });
    await endsAs(traced, 'incomplete');
  });
});

describe.each([
  ...MODES.map((mode) => ({ ...mode, make: agentWith, config: HIDDEN })),
  { api: 'a custom model', stream: false, make: customAgent, config: {} },
])('where spans show no reply ($api, stream: $stream)', ({ api, stream, make, config }) => {
  test.each([
    ['paused', call('refund')],
    ['succeeded', { text: 'No refund' }],
  ])('a run that has %s says so', async (status, reply) => {
    const traced = startTraced();
    await finish(new Runner(config).run(make('A', [reply], { api, tools: [refund()] }), 'Hi', { stream }));
    await endsAs(traced, status);
  });
});

test.each([
  ['plain', (runner) => runner],
  ['traced', traceRunner],
])('a resume that decides one of the approvals of another process is paused (%s Runner)', async (_name, prepare) => {
  setTraceProcessors([]);
  const calls = [1, 2].map((id) => ({ name: 'refund', arguments: { id } }));
  const agent = agentWith('A', [{ calls }], { tools: [refund()] });
  const state = await RunState.fromString(agent, (await run(agent, 'Hi')).state.toString());
  const traced = startTraced();
  state.approve(state.getInterruptions()[0]);
  await prepare(new Runner()).run(agent, state);
  await endsAs(traced, 'paused');
});

describe('behind another processor', () => {
  function startBehind() {
    const idle = async () => {};
    setTraceProcessors([]);
    addTraceProcessor({ onTraceStart: idle, onTraceEnd: idle, onSpanStart: idle, onSpanEnd: idle, shutdown: idle });
    instrumentOpenAIAgents({ keepOtherProcessors: true });
    return startTraced({}, { instrument: false });
  }

  test('a stream that is aborted during a tool is cancelled', async () => {
    const traced = startBehind();
    await abortDuringTool();
    await endsAs(traced, 'cancelled');
  });

  test("a graph runner's pause shows, though the model shows no reply", async () => {
    const traced = startBehind();
    const calls = ['find', 'refund'].map((name) => ({ name, arguments: {} }));
    await openAIAgentsRunner(customAgent('A', [{ calls }], { tools: [toolWith('find'), refund()] })).run('Hi');
    await endsAs(traced, 'paused');
  });

  test('an agent used as a tool is judged, though its model shows no reply', async () => {
    startBehind();
    const inner = customAgent('Inner', [{ text: 'Bonjour' }], { tools: [refund()] });
    const tools = [inner.asTool({ toolName: 'ask' })];
    const outer = customAgent('A', [call('ask', { input: 'Hello' }), { text: 'ok' }], { tools });
    const { evalRequests } = await openAIAgentsRunner(outer).run('Hi');
    expect(evalRequests[1]).toMatchObject({ nodeKey: 'Inner', input: 'Hello', output: 'Bonjour' });
  });
});

test('a plain run that runs one unseen call and waits for another is paused', async () => {
  const traced = startTraced();
  const calls = ['find', 'refund'].map((name) => ({ name, arguments: {} }));
  await run(customAgent('A', [{ calls }], { tools: [toolWith('find'), refund()] }), 'Hi');
  await endsAs(traced, 'paused');
});

test('a hidden stream that answers without usage has succeeded, with its model call', async () => {
  const traced = startTraced();
  const agent = agentWith('A', [{ text: 'ok', usage: null }], { api: 'chat' });
  await finish(new Runner(HIDDEN).run(agent, 'Hi', { stream: true }));
  await endsAs(traced, 'succeeded');
  expect(traced.ofType('model.invoke').map(({ metadata }) => metadata?.run_status)).toEqual([undefined]);
});
