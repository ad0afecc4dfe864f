import { context } from '@opentelemetry/api';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createRecorder, withOrg } from '../../../../src/index.js';
import { ModelSpan } from '../../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../../src/tracer/recorder/source.js';
import { startTracing } from '../../../support/tracing.js';
import { CHAT, costsOf, foreign, inputTokensOn } from '../libraries/helpers.js';

const NO_USAGE = { 'gen_ai.usage.input_tokens': undefined, 'gen_ai.usage.output_tokens': undefined };
const client = (id, more = {}, library = 'some-library') =>
  foreign({ ...CHAT, 'gen_ai.response.id': id, ...more }, undefined, { library });
const startCall = () => new ModelSpan(new Source({ framework: 'adapter' }), { model: 'gpt-4o' });
const usage = (inputTokens = 100) => ({ inputTokens, outputTokens: 10 });
const frameworks = (tracing) => tracing.ofType('model.invoke').map(({ payload }) => payload.model.parameters.framework);

test("the adapter's span counts although the client's ends first, and the other is exported, marked", async () => {
  const tracing = startTracing();
  const call = startCall();
  client('r1');
  call.end({ id: 'r1', usage: usage() });
  expect([frameworks(tracing), costsOf(tracing).length]).toEqual([['adapter'], 1]);
  const [, duplicate] = await tracing.exported();
  expect(duplicate.attributes).toMatchObject({
    'spanledger.duplicate_of': call.span.spanContext().spanId,
    'spanledger.event_types': [],
  });
  expect(Object.keys(duplicate.attributes).filter((key) => /usage|cost/.test(key))).toEqual([]);
  expect(inputTokensOn(tracing.originals())).toBe(200);
});

test.each([
  ['two libraries', () => [client('r1'), client('r1', {}, 'other')], 1],
  ['five equal calls that a server gives one id', () => [1, 2, 3, 4, 5].map(() => client('r1')), 5],
  ['an adapter, then a client', () => [startCall().end({ id: 'r1', usage: usage() }), client('r1')], 1],
  [
    'a client, then an adapter that starts late',
    () => [client('r1'), startCall().end({ id: 'r1', usage: usage() })],
    1,
  ],
  ['a client with usage, then one without', () => [client('r1'), client('r1', NO_USAGE, 'other')], 1],
  ['a client without usage, then one with', () => [client('r1', NO_USAGE), client('r1', {}, 'other')], 1],
  ['a model span around another, without ids', () => foreign(CHAT, () => foreign(CHAT)), 1],
  ['two spans of the recorder', () => [1, 2].map(() => startCall().end({ id: 'r1', usage: usage() })), 2],
  ['different counts', () => [client('r1'), client('r1', { 'gen_ai.usage.output_tokens': 11 }, 'other')], 2],
  ['different tenants', () => ['a', 'b'].map((orgId) => withOrg(orgId, () => client('r1', {}, orgId))), 2],
  ['different ids', () => [client('r1'), client('r2', {}, 'other')], 2],
  ['empty ids', () => [client(''), client('')], 2],
  [
    'a model call, and one made by its tool',
    () => foreign(CHAT, () => foreign({ 'ai.operationId': 'ai.toolCall' }, () => foreign(CHAT))),
    2,
  ],
])('%s: the spend is counted right', async (_, make, calls) => {
  const tracing = startTracing();
  make();
  expect([tracing.ofType('model.invoke').length, costsOf(tracing).length]).toEqual([calls, calls]);
  expect(inputTokensOn(await tracing.exported())).toBe(100 * calls);
  expect(tracing.problems).toEqual([]);
});

test("the client's usage counts when the adapter has none", () => {
  const tracing = startTracing();
  const call = startCall();
  client('r1');
  call.end({ id: 'r1' });
  expect([frameworks(tracing), costsOf(tracing).length]).toEqual([['adapter'], 1]);
});

test('a call that fails in both layers is one call', () => {
  const tracing = startTracing();
  const call = startCall();
  context.with(call.context, () => client(undefined, NO_USAGE));
  call.end({ error: new Error('refused') });
  expect(frameworks(tracing)).toEqual(['adapter']);
});

test("a total on the application's own span does not add to the run below it", async () => {
  const tracing = startTracing();
  const recorder = createRecorder({ framework: 'own' });
  foreign({ ...CHAT, 'gen_ai.operation.name': undefined }, () => {
    const run = recorder.startAgent({ name: 'desk' });
    run.modelCall({ model: 'gpt-4o', usage: usage() });
    run.end();
  });
  expect(inputTokensOn(await tracing.exported())).toBe(100);
});

test.each([
  ['by itself', (tracing) => vi.waitFor(() => expect(costsOf(tracing)).not.toEqual([]), 10_000)],
  ['at a flush', (tracing) => void tracing.processor.flush()],
  ['at shutdown', (tracing) => void tracing.processor.shutdown()],
  ['at exit', () => process.listeners('exit')[0](0)],
])('a call that waits for an unrelated one is published %s', async (_, trigger) => {
  const tracing = startTracing();
  startCall();
  client('r1');
  expect(costsOf(tracing)).toEqual([]);
  await trigger(tracing);
  expect(costsOf(tracing)).toHaveLength(1);
});

test('with a server that repeats ids, calls that two layers report in any order each count once', async () => {
  const tracing = startTracing();
  const calls = fc.array(fc.record({ id: fc.constantFrom('a', 'b'), tokens: fc.integer({ min: 1, max: 3 }) }), {
    minLength: 1,
    maxLength: 6,
  });
  let round = 0;
  await fc.assert(
    fc.asyncProperty(calls, fc.infiniteStream(fc.nat()), async (planned, choices) => {
      tracing.events.length = 0;
      const steps = withOrg(`tenant-${round++}`, () => {
        const orgId = `tenant-${round - 1}`;
        return planned.map(({ id, tokens }) => {
          const call = startCall();
          return [
            () => withOrg(orgId, () => client(id, { 'gen_ai.usage.input_tokens': tokens })),
            () => call.end({ id, usage: usage(tokens) }),
          ];
        });
      });
      while (steps.length > 0) {
        const index = choices.next().value % steps.length;
        steps[index].shift()();
        if (steps[index].length === 0) steps.splice(index, 1);
      }
      await tracing.processor.flush();
      expect(
        costsOf(tracing)
          .map((cost) => cost.prompt_tokens)
          .sort(),
      ).toEqual(planned.map(({ tokens }) => tokens).sort());
    }),
    { seed: 4, numRuns: 200 },
  );
});

test('no more than a few hundred spans wait', () => {
  const tracing = startTracing({ exporter: false });
  startCall();
  for (let index = 0; index < 1000; index++) client(`r${index}`);
  expect(costsOf(tracing).length).toBeGreaterThan(700);
  void tracing.processor.flush();
  expect(costsOf(tracing)).toHaveLength(1000);
});
