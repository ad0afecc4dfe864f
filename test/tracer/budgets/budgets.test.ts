import Anthropic from '@anthropic-ai/sdk';
import { trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { traceFetch } from '../../../src/adapters/providers/index.js';
import { AgentEventProcessor, BudgetExceededError, createRecorder, withBudget, withOrg } from '../../../src/index.js';
import { scriptedFetch } from '../../support/openai.js';
import { startTracing } from '../../support/tracing.js';

// At gpt-4o's $2.50 and $10 a million, this is one cent.
const CENT = { text: 'ok', usage: { input: 2000, output: 500 } };

function clientFor(script = () => CENT, options = {}) {
  const fetch = scriptedFetch(script);
  const client = new OpenAI({ apiKey: 'test', maxRetries: 0, fetch: traceFetch(fetch), ...options });
  const messages = [{ role: 'user', content: 'word '.repeat(1600) }];
  const ask = (fields = {}, more = {}) =>
    client.chat.completions.create({ model: 'gpt-4o', max_tokens: 500, messages, ...fields }, more);
  return { ask, sent: fetch.requests };
}

async function loop(ask) {
  for (let turn = 0; turn < 40; turn++) await ask();
}
const errorOf = (promise) =>
  promise.then(
    () => expect.unreachable('The budget did not end'),
    (error) => error,
  );

test.each([
  [{ calls: 3 }, 3, { unit: 'calls', limit: 3, spent: 3 }],
  [{ usd: 0.03 }, 3, { unit: 'usd', limit: 0.03, spent: 0.03 }],
  [{ usd: 0.035, calls: 10 }, 4, { unit: 'usd', limit: 0.035, spent: 0.04 }],
  [{ tokens: 6000 }, 3, { unit: 'tokens', limit: 6000, spent: 7500 }],
  [{ usd: 0 }, 0, { unit: 'usd', limit: 0, spent: 0 }],
])('%j stops a loop after %i calls, with one violation', async (limits, calls, figures) => {
  const { ofType, problems } = startTracing({ multiTenant: true });
  const { ask, sent } = clientFor();
  const error = await errorOf(withBudget(limits, () => withOrg('globex', () => loop(ask))));
  expect(error).toBeInstanceOf(BudgetExceededError);
  expect(error).toMatchObject(figures);
  expect([sent.length, ofType('model.invoke').length]).toEqual([calls, calls]);
  expect(ofType('policy.violation')).toMatchObject([
    { org_id: 'globex', payload: { violation: { details: figures } } },
  ]);
  expect(problems).toEqual([]);
});

test('work that uses exactly its budget returns, and later calls are free of it', async () => {
  const { ofType } = startTracing();
  const { ask, sent } = clientFor();
  expect(await withBudget({ calls: 1, usd: 0.01 }, () => ask().then(() => 'done'))).toBe('done');
  await ask();
  expect([sent.length, ofType('policy.violation').length]).toEqual([2, 0]);
});

test("the work's own error is passed on", async () => {
  startTracing();
  await expect(withBudget({ calls: 1 }, () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
});

test.each([{ usd: 0.05 }, { tokens: 12_500 }, { calls: 5 }])('of fifty calls at once, five pass %j', async (limits) => {
  const { ofType } = startTracing();
  const { ask, sent } = clientFor(() => new Promise((resolve) => setTimeout(resolve, 50, CENT)));
  const all = () => Promise.allSettled(Array.from({ length: 50 }, () => ask()));
  expect((await errorOf(withBudget(limits, all))).message).toContain('in flight');
  expect([sent.length, ofType('cost.record').length, ofType('policy.violation').length]).toEqual([5, 5, 1]);
});

const broken = () => Promise.reject(new Error('broken'));
test.each([
  ['is turned down', { error: 'No', status: 429 }, (ask) => ask()],
  ['never connects', broken, (ask) => ask()],
  ['is aborted', { hang: true }, (ask) => ask({}, { signal: AbortSignal.timeout(5) })],
  [
    'breaks',
    { text: 'a', midStream: broken },
    async (ask) => {
      for await (const _ of await ask({ stream: true }));
    },
  ],
  [
    'is left early',
    { text: 'a' },
    async (ask) => {
      for await (const _ of await ask({ stream: true })) break;
    },
  ],
])('a call that %s gives up its hold', async (_, reply, call) => {
  startTracing();
  const { ask, sent } = clientFor(typeof reply === 'function' ? reply : () => reply);
  // Each holds a cent. A stream that has begun still costs the half cent of its prompt.
  await withBudget({ usd: 0.02 }, async () => {
    for (let turn = 0; turn < 3; turn++) await call(ask).catch(() => {});
  });
  expect(sent).toHaveLength(3);
});

test.each([
  ['at its last words', (chunk) => chunk.choices[0]?.finish_reason, 3],
  ['at its first', () => true, 5],
])('streams that are left %s, before their usage, still use up a budget', async (_, isEnough, calls) => {
  startTracing();
  const { ask, sent } = clientFor();
  async function leave() {
    for await (const chunk of await ask({ stream: true })) if (isEnough(chunk)) break;
  }
  await errorOf(withBudget({ usd: 0.025 }, () => loop(leave)));
  expect(sent).toHaveLength(calls);
});

test("a client's high default cap on output does not end a budget that parallel calls hardly touch", async () => {
  startTracing();
  const { ask } = clientFor();
  const both = () => Promise.all([1, 2].map(() => ask({ max_tokens: 16_384 })));
  expect(await withBudget({ usd: 0.1 }, both)).toHaveLength(2);
});

test("Anthropic's tool runner, which starts only when it is awaited, stays under its tenant and budget", async () => {
  const { ofType } = startTracing({ multiTenant: true });
  let sent = 0;
  const reply = async () =>
    Response.json({
      id: `msg_${++sent}`,
      type: 'message',
      role: 'assistant',
      model: 'claude-sonnet-4-5',
      content: [{ type: 'tool_use', id: `toolu_${sent}`, name: 'again', input: {} }],
      stop_reason: 'tool_use',
      usage: { input_tokens: 100, output_tokens: 10 },
    });
  const client = new Anthropic({ apiKey: 'test', maxRetries: 0, fetch: traceFetch(reply) });
  const tools = [{ name: 'again', input_schema: { type: 'object' }, parse: (input) => input, run: () => 'no' }];
  const request = { model: 'claude-sonnet-4-5', max_tokens: 50, messages: [{ role: 'user', content: 'Hi' }], tools };
  const runner = () => client.beta.messages.toolRunner({ ...request, max_iterations: 10 });
  await errorOf(withBudget({ calls: 2 }, () => withOrg('globex', runner)));
  expect(sent).toBe(2);
  expect(ofType('cost.record').map(({ org_id }) => org_id)).toEqual(['globex', 'globex']);
});

test('an inner budget ends alone, and its spend counts in the outer one', async () => {
  const { ofType } = startTracing();
  const { ask, sent } = clientFor();
  const inner = [];
  const error = await errorOf(
    withBudget({ calls: 5 }, () =>
      loop(async () => inner.push(await errorOf(withBudget({ calls: 2 }, () => loop(ask))))),
    ),
  );
  expect(error).toMatchObject({ limit: 5, spent: 5 });
  expect(inner.slice(0, 3).map(({ limit }) => limit)).toEqual([2, 2, 5]);
  expect([sent.length, ofType('policy.violation').length]).toEqual([5, 3]);
});

test('budgets side by side keep apart', async () => {
  startTracing();
  const [small, large] = [clientFor(), clientFor()];
  await Promise.allSettled([
    withBudget({ calls: 2 }, () => loop(small.ask)),
    withBudget({ calls: 7 }, () => loop(large.ask)),
  ]);
  expect([small.sent.length, large.sent.length]).toEqual([2, 7]);
});

test('a model without a price ends a dollar budget, and the error says how to price it', async () => {
  startTracing();
  const { ask, sent } = clientFor();
  const work = () => loop(() => ask({ model: 'our-model' }));
  expect((await errorOf(withBudget({ usd: 100 }, work))).message).toContain(
    'prices: { "our-model": { input, output } }',
  );
  expect(sent).toHaveLength(1);
  await withBudget({ calls: 40 }, work);
});

test('a call without a price counts at its estimate', async () => {
  const { ofType } = startTracing();
  const { ask, sent } = clientFor(undefined, { baseURL: 'https://gateway.example/v1' });
  expect(await errorOf(withBudget({ usd: 0.025 }, () => loop(ask)))).toMatchObject({ spent: 0.03 });
  expect(ofType('cost.record').map(({ payload }) => payload.cost.api_cost_usd)).toEqual(Array(3).fill('unavailable'));
  expect(sent).toHaveLength(3);
});

test('an answer without usage counts at what was held for it', async () => {
  startTracing();
  const { ask, sent } = clientFor(() => ({ text: 'ok', usage: null }));
  await errorOf(withBudget({ usd: 0.025 }, () => loop(ask)));
  expect(sent).toHaveLength(3);
});

test('the error comes though the work ignores the signal and never ends', async () => {
  startTracing();
  const { ask } = clientFor();
  const work = () => loop(ask).catch(() => new Promise(() => {}));
  expect(await errorOf(withBudget({ calls: 1 }, work))).toMatchObject({ spent: 1 });
});

const usage = { inputTokens: 2000, outputTokens: 500 };
const recorder = createRecorder({ framework: 'loop' });
test.each([
  ['modelCall', () => recorder.modelCall({ model: 'gpt-4o', usage })],
  ['emit', () => recorder.emit('cost.record', { cost: { tokens: 2500, api_cost_usd: 0.01 } })],
  [
    "another library's span",
    () => {
      const attributes = {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'gpt-4o',
        'gen_ai.usage.input_tokens': 2000,
        'gen_ai.usage.output_tokens': 500,
      };
      trace.getTracer('library').startSpan('chat', { attributes }).end();
    },
  ],
])('a call told by %s aborts the signal once the limit is passed', async (_, tell) => {
  const { ofType } = startTracing({ layers: { L3: false } });
  const work = (signal) => recorder.agent({ name: 'a' }, () => loop(() => signal.throwIfAborted() ?? tell()));
  expect(await errorOf(withBudget({ usd: 0.02 }, work))).toMatchObject({ spent: 0.03 });
  expect(ofType('policy.violation')).toMatchObject([{ trace_id: ofType('agent.input')[0].trace_id }]);
});

test('two processors on a provider of its own charge a call once, and both hear of the violation', async () => {
  const heard = [];
  const spanProcessors = [1, 2].map(() => new AgentEventProcessor({ orgId: 'acme', exporter: false }));
  for (const processor of spanProcessors)
    processor.on('policy.violation', ({ payload }) => heard.push(payload.violation.details.spent));
  const tracerProvider = new NodeTracerProvider({ spanProcessors });
  const own = createRecorder({ framework: 'loop', tracerProvider });
  await errorOf(withBudget({ calls: 2 }, () => loop(() => own.modelCall({ model: 'gpt-4o', usage }))));
  expect(heard).toEqual([3, 3]);
  await tracerProvider.shutdown();
});

test.each([
  [{}, 'at least one of'],
  [{ usd: undefined }, 'at least one of'],
  [{ dollars: 1 }, 'no option dollars'],
  [{ usd: -1 }, 'usd must be'],
  [{ usd: Number.NaN }, 'usd must be'],
  [{ usd: '5' }, 'usd must be'],
  [{ calls: 1.5 }, 'calls must be a whole number'],
  [5, 'an object of options'],
])('the limits %j are refused before any work', async (limits, message) => {
  await expect(withBudget(limits, expect.unreachable)).rejects.toThrow(message);
});
