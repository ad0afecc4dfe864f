import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { AbstractAgent, HttpAgent } from '@ag-ui/client';
import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, onTestFinished, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { recordEvaluation } from '../../../src/evals/index.js';
import { withOrg } from '../../../src/index.js';
import { pathsOf } from '../../support/tracing.js';
import { call, finished, forever, key, result, runOf, say, setUp, snapshot, started, usage } from './support.js';

const content = { processor: { captureContent: true } };
const step = (stepName, ...events) => [
  { type: 'STEP_STARTED', stepName },
  ...events,
  { type: 'STEP_FINISHED', stepName },
];
const billed = (input) => [started(input), finished(input, { usage: [usage] })];
const traceparentOf = ({ traceId, spanId }) => `00-${traceId}-${spanId}-01`;

test('steps, tools and sub-agents nest, and each agent has its own output', async () => {
  const inner = { subagentRunId: 's1' };
  const script = runOf(
    ...step(
      'plan',
      ...call('c1', 'delegate', ['{}']),
      { type: 'SUBAGENT_STARTED', name: 'researcher', parentToolCallId: 'c1', ...inner },
      ...call('c2', 'search', ['{}'], inner),
      result('c2', 'found'),
      ...say('m1', ['inner ', 'words'], inner),
      { type: 'SUBAGENT_STARTED', name: 'checker', subagentRunId: 's2', parentSubagentRunId: 's1' },
      { type: 'SUBAGENT_ERROR', subagentRunId: 's2', message: 'no' },
      { type: 'SUBAGENT_FINISHED', ...inner },
      result('c1', 'done'),
    ),
    ...say('m2', ['outer ', 'words']),
  );
  const { agent, tracing } = await setUp(script, content);
  await agent.runAgent();
  const delegate = 'invoke_agent planner > step plan > execute_tool delegate';
  expect(pathsOf(await tracing.exported())).toEqual([
    'invoke_agent planner',
    'invoke_agent planner > environment.config',
    'invoke_agent planner > step plan',
    delegate,
    `${delegate} > invoke_agent researcher`,
    `${delegate} > invoke_agent researcher > execute_tool search`,
    `${delegate} > invoke_agent researcher > invoke_agent checker`,
  ]);
  const outputs = tracing.ofType('agent.output').map(({ payload: { content } }) => content);
  expect(outputs.map(({ message, metadata }) => [metadata.agent_name, metadata.run_status, message])).toEqual([
    ['checker', 'failed', ''],
    ['researcher', 'succeeded', 'inner words'],
    ['planner', 'succeeded', 'outer words'],
  ]);
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.tool.integration)).toEqual(['service', 'agent']);
});

test.each([
  ['chunks', ['a', 'b'].map((delta) => ({ type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta }))],
  ['a messages snapshot', [{ type: 'MESSAGES_SNAPSHOT', messages: [{ id: 'm', role: 'assistant', content: 'ab' }] }]],
])('an answer sent as %s is the output', async (_form, events) => {
  const { agent, tracing } = await setUp(runOf(...events), content);
  await agent.runAgent();
  expect(tracing.ofType('agent.output')[0].payload.content.message).toBe('ab');
});

test('arguments run together stay text, and interleaved calls stay apart', async () => {
  const [a, b] = [call('a', 'first', ['{"x":', '1}']), call('b', 'second', ['{"y":', '2}'])];
  const events = [...call('c', 'glued', ['{"n":1}', '{"n":2}']), ...a.flatMap((event, index) => [event, b[index]])];
  const { agent, tracing } = await setUp(
    runOf(...events, result('c', '0'), result('b', 'B'), result('a', 'A')),
    content,
  );
  await agent.runAgent();
  expect(tracing.ofType('tool.call').map(({ payload }) => [payload.input.arguments, payload.output.result])).toEqual([
    ['{"n":1}{"n":2}', 0],
    [{ y: 2 }, 'B'],
    [{ x: 1 }, 'A'],
  ]);
});

test('a call left to the application is recorded once, as paused, in a run that succeeded', async () => {
  const { agent, tracing, statuses } = await setUp(runOf(...call('c', 'confirm', ['{"ok":1}'])), content);
  await agent.runAgent({ tools: [{ name: 'confirm', description: '', parameters: {} }] });
  expect(tracing.ofType('tool.call')).toMatchObject([
    {
      metadata: { run_status: 'paused' },
      payload: { tool: { integration: 'library' }, input: { arguments: { ok: 1 } } },
    },
  ]);
  expect(statuses()).toEqual(['succeeded']);
});

test('usage is priced by kind of token, and what is unknown stays unknown', async () => {
  const entries = [
    { model: 'mine', inputTokens: 12_000, cachedInputTokens: 11_500, outputTokens: 0 },
    { ...usage, provider: 'aws_bedrock', model: 'eu.anthropic.claude-sonnet-4-20250514-v1:0' },
    { inputTokens: 5, totalTokens: 7 },
  ];
  const { agent, tracing } = await setUp((input) => [started(input), finished(input, { usage: entries })], {
    processor: { prices: { mine: { input: 2, output: 8, cachedInput: 1 } } },
  });
  await agent.runAgent();
  expect(tracing.ofType('cost.record').map(({ payload: { cost } }) => [cost.tokens, cost.api_cost_usd])).toEqual([
    [12_000, (500 * 2 + 11_500) / 1e6],
    [110, expect.any(Number)],
    [7, 'unavailable'],
  ]);
  expect(tracing.ofType('model.invoke').map(({ payload }) => payload.latency_ms)).toEqual(Array(3).fill(undefined));
});

test('recordUsage: false leaves the counting to the server', async () => {
  const { agent, tracing, statuses } = await setUp(billed, { attach: { recordUsage: false } });
  await agent.runAgent();
  expect([tracing.ofType('cost.record'), statuses()]).toEqual([[], ['succeeded']]);
});

test.each([
  ['RUN_ERROR', () => [{ type: 'RUN_ERROR', message: 'no', code: 'RATE_LIMIT' }], 'failed'],
  ['a cancelled outcome', (input) => [finished(input, { outcome: { type: 'cancelled' } })], 'cancelled'],
  ['no terminal event', () => say('m', ['half']).slice(0, 2), 'incomplete'],
])('a stream that ends with %s is %s by the time that runAgent resolves', async (_how, ending, status) => {
  const { agent, statuses, tracing } = await setUp((input) => [started(input), ...ending(input)]);
  await agent.runAgent();
  expect(statuses()).toEqual([status]);
  expect(tracing.processor.stats().openRuns).toBe(0);
});

test('an interrupt is paused, and another runtime resumes the same conversation', async () => {
  const outcome = { type: 'interrupt', interrupts: [{ id: 'i1', reason: 'approval' }] };
  const script = (input) => [started(input), finished(input, input.resume ? {} : { outcome })];
  const { agent, url, statuses, runSpans, tracing } = await setUp(script);
  await agent.runAgent();
  const elsewhere = new HttpAgent({ url, threadId: 't1' });
  new AgentRuntime().attach(elsewhere);
  await elsewhere.runAgent({ resume: [{ interruptId: 'i1', status: 'resolved' }] });
  expect(statuses()).toEqual(['paused', 'succeeded']);
  expect((await runSpans()).map((span) => span.status.code)).toEqual([0, 0]);
  expect(tracing.ofType('agent.output').map((event) => event.conversation_id)).toEqual(['t1', 't1']);
});

test.each([
  ['abortRun', ({ agent }) => agent.abortRun(), 'cancelled'],
  ['an abort with a reason', ({ abortController }) => abortController.abort(new Error('left')), 'cancelled'],
  ['detachActiveRun', ({ agent }) => agent.detachActiveRun(), 'cancelled'],
  ['dispose', ({ runtime, agent }) => [runtime.dispose(), agent.abortRun()], 'incomplete'],
])('%s ends a run with what it had so far', async (_how, leave, status) => {
  const script = (input) => [started(input), ...say('m', ['half']).slice(0, 2), forever];
  const { agent, runtime, until, tracing, statuses } = await setUp(script, content);
  const abortController = new AbortController();
  const running = agent.runAgent({ abortController }).catch(() => {});
  await until('TEXT_MESSAGE_CONTENT');
  leave({ agent, runtime, abortController });
  await running;
  expect(statuses()).toEqual([status]);
  expect(tracing.ofType('agent.output')[0].payload.content.message).toBe('half');
});

test('when the socket dies, open spans fail, finished ones stay and the caller gets the same error', async () => {
  const { agent, tracing, statuses, until } = await setUp((input) => [
    started(input),
    ...call('a', 'first', ['{}']),
    result('a', 'ok'),
    ...call('b', 'second', ['{}']),
    snapshot({}),
    (response) => until('STATE_SNAPSHOT').then(() => response.destroy()),
  ]);
  let reported: unknown;
  const onRunFailed = ({ error }) => {
    reported = error;
  };
  const thrown = await agent.runAgent({}, { onRunFailed }).catch((error) => error);
  expect(thrown).toBe(reported);
  expect(statuses()).toEqual(['failed']);
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.error)).toEqual([undefined, thrown.name]);
});

test.each([
  ['an HTTP error', () => [(response) => response.writeHead(500)]],
  ['events out of order', (input) => [started(input), { type: 'TEXT_MESSAGE_END', messageId: 'm' }]],
])('%s fails the run', async (_what, script) => {
  const { agent, statuses } = await setUp(script);
  await expect(agent.runAgent()).rejects.toThrow();
  expect(statuses()).toEqual(['failed']);
});

test('a server may hold an event until the one before has been seen', async () => {
  const [start, one, two, end] = say('m', ['one', 'two']);
  const { agent, until } = await setUp(runOf(start, one, () => until('TEXT_MESSAGE_CONTENT'), two, end));
  expect((await agent.runAgent()).newMessages).toEqual([{ id: 'm', role: 'assistant', content: 'onetwo' }]);
});

test('usage that arrives after an eviction keeps its parent and tenant', async () => {
  let release: (value?: unknown) => void;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const script = (input) => (input.runId === 'slow' ? billed(input).toSpliced(1, 0, () => held) : runOf()(input));
  const { agent, runtime, tracing, until } = await setUp(script, { processor: { maxOpenRuns: 1 } });
  const slow = withOrg('a', () => agent.runAgent({ runId: 'slow' }));
  await until('RUN_STARTED');
  await agent.runAgent();
  release();
  await slow;
  const { spanId } = runtime.traceOf({ ...key, orgId: 'a' }, 'slow');
  expect(tracing.ofType('cost.record')).toMatchObject([{ org_id: 'a', parent_span_id: spanId }]);
});

test('each of several runs in one stream has its own span and cost', async () => {
  const { agent, runSpans, tracing } = await setUp((input) =>
    ['r1', 'r2'].flatMap((runId) => billed({ ...input, runId })),
  );
  await agent.runAgent();
  const runs = await runSpans();
  expect(runs.map((span) => span.attributes['spanledger.source.run_id'])).toEqual(['r1', 'r2']);
  expect(tracing.ofType('cost.record').map((event) => event.parent_span_id)).toEqual(
    runs.map((span) => span.spanContext().spanId),
  );
});

test('connectAgent records new runs, and none that the thread has seen', async () => {
  const { url, runtime, tracing, statuses } = await setUp(billed);
  class Reconnecting extends HttpAgent {
    connect = (input) => this.run(input);
  }
  const [agent, plain] = [new Reconnecting({ url }), new HttpAgent({ url })];
  for (const each of [agent, plain]) runtime.attach(each);
  await plain.connectAgent();
  await agent.runAgent({ runId: 'r1' });
  await agent.connectAgent({ runId: 'r1' });
  await agent.connectAgent({ runId: 'r2' });
  expect([statuses().length, tracing.ofType('cost.record').length]).toEqual([2, 2]);
});

test('an agent that is not an HttpAgent is traced too', async () => {
  const { url, runtime, tracing } = await setUp(billed);
  class Relay extends AbstractAgent {
    run = (input) => new HttpAgent({ url }).run(input);
  }
  const agent = new Relay();
  runtime.attach(agent);
  await agent.runAgent();
  expect(tracing.ofType('cost.record').map((event) => event.agent_name)).toEqual(['agent']);
});

test('a run is counted once through a second attach, a second runtime or a clone', async () => {
  const { agent, runtime, tracing, requests, runSpans } = await setUp(billed);
  runtime.attach(agent);
  const [clone, attachedClone] = [agent.clone(), agent.clone()];
  runtime.attach(attachedClone);
  new AgentRuntime().attach(agent);
  for (const each of [agent, clone, attachedClone]) await each.runAgent();
  expect(tracing.ofType('cost.record')).toHaveLength(3);
  expect(requests.map(({ headers }) => headers.traceparent)).toEqual(
    (await runSpans()).map((span) => traceparentOf(span.spanContext())),
  );
});

test('feedback that knows only the thread and run ids finds the trace', async () => {
  const { agent, runtime, tracing, runSpans } = await setUp(runOf());
  await withOrg('a', () => agent.runAgent({ runId: 'r1' }));
  const [run] = await runSpans();
  expect(run.attributes).toMatchObject({ 'gen_ai.conversation.id': 't1', 'spanledger.source.run_id': 'r1' });
  expect(runtime.traceOf({ ...key, orgId: 'b' }, 'r1')).toBeUndefined();
  const found = runtime.traceOf({ ...key, orgId: 'a' }, 'r1');
  recordEvaluation(found, { judgeKey: 'thumbs', nodeKey: 'planner', success: true, score: 1 });
  const { traceId, spanId } = run.spanContext();
  expect(tracing.ofType('evaluation.result')).toMatchObject([
    { org_id: 'a', trace_id: traceId, parent_span_id: spanId },
  ]);
});

test("concurrent runs of one agent each send their own traceparent, and the server's span joins", async () => {
  const headers = { Authorization: 'Bearer k', TraceParent: 'stale' };
  const { agent, runtime, requests, tracing } = await setUp(runOf(), { agent: { headers } });
  agent.use((input, next) => next.run({ ...input }));
  await Promise.all(['r1', 'r2', 'r3'].map((runId) => agent.runAgent({ runId })));
  for (const { input, headers } of requests) {
    expect(headers).toMatchObject({
      authorization: 'Bearer k',
      traceparent: traceparentOf(runtime.traceOf(key, input.runId)),
    });
  }
  expect(agent.headers).toEqual(headers);
  trace.getTracer('server').startSpan('handle', {}, propagation.extract(ROOT_CONTEXT, requests[0].headers)).end();
  expect(pathsOf(await tracing.exported())).toContain('invoke_agent planner > handle');
});

test('an instrumented fetch adds no second traceparent', async () => {
  const inject = ({ request }) =>
    propagation.inject(context.active(), request, { set: (_carrier, name, value) => request.addHeader(name, value) });
  subscribe('undici:request:create', inject);
  onTestFinished(() => void unsubscribe('undici:request:create', inject));
  const { agent, runtime, requests } = await setUp(runOf());
  await agent.runAgent({ runId: 'r1' });
  expect(requests[0].headers.traceparent).toBe(traceparentOf(runtime.traceOf(key, 'r1')));
});
