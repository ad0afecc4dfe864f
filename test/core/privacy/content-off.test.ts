import { trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { createRecorder } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { SECRET } from './helpers.js';

const recorder = createRecorder({ framework: 'loop' });
const allText = async (tracing) =>
  textOf(await tracing.exported()) + JSON.stringify([tracing.events, tracing.problems.map(({ message }) => message)]);

test("an agent span's links and events keep only their labels", async () => {
  const tracing = startTracing();
  await recorder.agent({ name: 'a' }, () => {
    const span = trace.getActiveSpan();
    span.addLink({ context: span.spanContext(), attributes: { 'gen_ai.prompt': SECRET, 'session.id': 's' } });
    span
      .addEvent(`The user said ${SECRET}`)
      .addEvent('cache.miss')
      .recordException({ name: `No ${SECRET}` });
  });
  const [{ links, events }] = await tracing.exported();
  expect(links.map(({ attributes }) => attributes)).toEqual([{ 'session.id': 's' }]);
  expect(events.map(({ name }) => name)).toEqual(['event', 'cache.miss', 'exception']);
  expect(await allText(tracing)).not.toContain(SECRET);
});

test.each([
  ['chat gpt-4o', 'chat gpt-4o'],
  ['ai.generateText.doGenerate', 'ai.generateText.doGenerate'],
  [`chat ${SECRET}`, 'chat gpt-4o'],
  [`Answer the question about ${SECRET}`, 'chat gpt-4o'],
])("another library's span named %j is exported as %j", async (name, exportedName) => {
  const { provider, exported } = startTracing();
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' };
  provider.getTracer('client').startSpan(name, { attributes }).end();
  expect((await exported())[0].name).toBe(exportedName);
});

test.each([
  ['retrieval', `retrieval what is ${SECRET}`],
  ['execute_tool', `Searching for ${SECRET}`],
])("prose in a %s span's name does not become the tool's name", async (operation, name) => {
  const tracing = startTracing();
  tracing.provider
    .getTracer('client')
    .startSpan(name, { attributes: { 'gen_ai.operation.name': operation } })
    .end();
  expect(tracing.ofType('tool.call')).toHaveLength(1);
  expect(await allText(tracing)).not.toContain(SECRET);
});

const url = `https://user:${SECRET}@example.com/v1?key=${SECRET}`;
const config = (attributes) => ({ environment: { type: 'cloud', attributes } });
const toolEnvironment = (settings) => ({ environment: { api: url, permissions: [], config: settings } });

test.each([
  ['environment.config', config({ system_prompt: SECRET, tools: [{ description: SECRET }] })],
  ['environment.metrics', { metrics: { additional_metrics: { last_prompt: SECRET } } }],
  ['tool.environment', toolEnvironment({ apiKey: SECRET, dsn: SECRET })],
  ['tool.logic', { logic: { description: SECRET, rules: [SECRET] } }],
  ['agent.code', { code: { repo: url } }],
  ['policy.violation', { violation: { type: 'privacy', root_cause: SECRET, remediation: SECRET, details: {} } }],
])('an emitted %s gives its event without its content', async (type, payload) => {
  const tracing = startTracing();
  recorder.emit(type, payload);
  expect(tracing.ofType(type)).toHaveLength(1);
  expect((await allText(tracing)) + textOf(tracing.originals())).not.toContain(SECRET);
});

test('with content on, emitted settings are recorded but for their credentials', () => {
  const { events } = startTracing({ captureContent: true });
  recorder.emit('environment.config', config({ model: 'm', system_prompt: 'Be brief', client: { apiKey: SECRET } }));
  recorder.emit('tool.environment', toolEnvironment({ retries: 2, headers: { 'x-key': SECRET } }));
  expect(events.map(({ payload }) => payload)).toEqual([
    config({ model: 'm', system_prompt: 'Be brief', client: {} }),
    { environment: { api: 'https://example.com/v1', permissions: [], config: { retries: 2 } } },
  ]);
});

test.each([
  ['strips', z.object({ cents: z.number(), items: z.array(z.object({ id: z.string() })) })],
  ['strips, in Zod 3', z3.object({ cents: z3.number(), items: z3.array(z3.object({ id: z3.string() })) })],
  [
    'strips and renames',
    z
      .object({ cents: z.number().optional(), items: z.array(z.object({ id: z.string().transform(Number) })) })
      .transform(({ cents, items }) => ({ dollars: cents / 100, lines: items })),
  ],
])('a custom event is recorded without the fields that its schema %s', async (_does, schema) => {
  const tracing = startTracing({ customEvents: { refund: schema } });
  recorder.emit('refund', { cents: 1250, note: SECRET, items: [{ id: '7', prompt: SECRET }] });
  expect(tracing.events.map(({ payload }) => payload)).toEqual([{ cents: 1250, items: [{ id: '7' }] }]);
  expect((await allText(tracing)) + textOf(tracing.originals())).not.toContain(SECRET);
});

test.each([
  ['agent.code', { code: { [SECRET]: 1 } }, 'payload.code: has a field that its schema lacks'],
  ['tally', { counts: { [SECRET]: [{ n: 'x' }] } }, 'payload.counts.*.0.n: '],
  ['said', { text: SECRET }, 'payload.text: fails a check'],
  ['mood', { mood: SECRET }, 'payload.mood: '],
])("an invalid %s is reported in its schema's words, not the payload's", async (type, payload, reason) => {
  const customEvents = {
    tally: z.object({ counts: z.record(z.string(), z.array(z.object({ n: z.number() }))).optional() }),
    said: z.object({ text: z.string().refine(() => false, { error: ({ input }) => `Not ${input}` }) }),
    mood: z3.object({ mood: z3.enum(['glad']) }),
  };
  const tracing = startTracing({ customEvents });
  recorder.emit(type, payload);
  expect(tracing.problems.map(({ message }) => message)).toEqual([expect.stringContaining(reason)]);
  expect(await allText(tracing)).not.toContain(SECRET);
});
