import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { createRecorder, withLabels, withOrg } from '../../../src/index.js';
import { recordEverything } from '../../support/payloads.js';
import { startTracing, textOf } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const tool = (name = 't') => recorder.toolCall({ name });
const span = (name, attributes = {}) => trace.getTracer('app').startSpan(name, { attributes }).end();
const PREFIX = 'spanledger.label.';
const labelsOf = ({ attributes }) =>
  Object.fromEntries(
    Object.entries(attributes).flatMap(([key, value]) =>
      key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), value]] : [],
    ),
  );

test("labels reach every event and span, other libraries' and ordinary ones included", async () => {
  const tracing = startTracing();
  const labels = { user: 'u1', feature: 'chat' };
  await withLabels(labels, async () => {
    await recordEverything(recorder, 'text');
    span('query');
    span('chat', { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' });
  });
  const spans = [...(await tracing.exported()), ...tracing.originals()];
  expect(spans.map(({ name }) => name)).toEqual(expect.arrayContaining(['query', 'chat']));
  expect(spans.map((one) => [labelsOf(one), one.attributes['user.id']])).toEqual(spans.map(() => [labels, 'u1']));
  expect(tracing.events.map((event) => event.labels)).toEqual(tracing.events.map(() => labels));
});

test('labels nest: the inner ones add, replace and remove', async () => {
  const tracing = startTracing();
  withLabels({ user: 'u1', feature: 'chat', version: 3 }, () => {
    withLabels({ user: undefined, feature: 'search', beta: true }, tool);
    tool();
  });
  tool();
  const spans = await tracing.exported();
  expect(spans.map(labelsOf)).toEqual([
    { feature: 'search', version: '3', beta: 'true' },
    { user: 'u1', feature: 'chat', version: '3' },
    {},
  ]);
  expect(spans.map(({ attributes }) => attributes['user.id'])).toEqual([undefined, 'u1', undefined]);
});

test('a run keeps its labels wherever it is continued, and adds those set within it', async () => {
  const tracing = startTracing();
  const agent = withLabels({ user: 'u1' }, () => recorder.startAgent({ name: 'a' }));
  await withLabels({ user: 'u2' }, () => agent.agent({ name: 'b' }, () => withLabels({ step: 'x' }, tool)));
  agent.end();
  expect((await tracing.exported()).map(labelsOf)).toEqual([{ user: 'u1', step: 'x' }, { user: 'u1' }, { user: 'u1' }]);
});

test("labels set for one tenant do not follow into another's work", async () => {
  const tracing = startTracing();
  const work = () => {
    withOrg('b', tool);
    withOrg('a', tool);
  };
  await withLabels({ version: '3' }, () =>
    withOrg('a', () => withLabels({ user: 'u1' }, () => recorder.agent({ name: 'run' }, work))),
  );
  const ofA = { version: '3', user: 'u1' };
  expect((await tracing.exported()).map(labelsOf)).toEqual([{ version: '3' }, ofA, ofA]);
});

test('baggage and attributes never set a label', async () => {
  const tracing = startTracing({ captureContent: true });
  const forged = { 'spanledger.label.user': 'victim', 'spanledger.label.plan': 'victim' };
  const work = async () => {
    span('http', forged);
    span('chat', { ...forged, 'gen_ai.operation.name': 'chat' });
    await recorder.agent({ name: 'a' }, () => void trace.getActiveSpan().setAttributes(forged));
  };
  await context.with(propagation.extract(ROOT_CONTEXT, { baggage: 'spanledger.label.user=victim' }), async () => {
    await work();
    await withLabels({ user: 'u1' }, work);
  });
  const spans = await tracing.exported();
  expect(spans.map(labelsOf)).toEqual([{}, {}, {}, { user: 'u1' }, { user: 'u1' }, { user: 'u1' }]);
  expect(textOf(spans) + JSON.stringify(tracing.events)).not.toContain('victim');
});

test.each([
  ['a long value', { user: 'x'.repeat(257) }, {}],
  ['an object', { user: { id: 1 } }, {}],
  ['a bad key', { 'a b': 'x', ['k'.repeat(65)]: 'x' }, { user: 'outer' }],
  ['no object', 'user=u1', { user: 'outer' }],
])('%s is reported and left out, and the work runs', async (_what, labels, left) => {
  const tracing = startTracing();
  withLabels({ user: 'outer' }, () => withLabels(labels, tool));
  expect((await tracing.exported()).map(labelsOf)).toEqual([left]);
  expect(new Set(tracing.problems.map(({ kind }) => kind))).toEqual(new Set(['invalid_option']));
});

test('there are at most 16 labels, however they nest', async () => {
  const tracing = startTracing();
  const nest = (depth) => (depth === 20 ? tool() : withLabels({ [`k${depth}`]: 'v' }, () => nest(depth + 1)));
  nest(0);
  expect(Object.keys(labelsOf((await tracing.exported())[0]))).toHaveLength(16);
  expect(tracing.problems).toHaveLength(4);
});
