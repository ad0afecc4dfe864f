import { AsyncLocalStorage } from 'node:async_hooks';
import { context } from '@opentelemetry/api';
import { expect, test, vi } from 'vitest';
import { createRecorder, withOrg } from '../../../../src/index.js';
import { ModelSpan } from '../../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../../src/tracer/recorder/source.js';
import { startTracing } from '../../../support/tracing.js';
import { CHAT, costsOf, eventsIn, foreign, inputTokensOn } from '../libraries/helpers.js';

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

test("a subscriber runs in its span's async context, whatever ends the wait", () => {
  const tracing = startTracing();
  const user = new AsyncLocalStorage();
  const heard = [];
  tracing.processor.on('cost.record', ({ payload }) => heard.push([payload.cost.prompt_tokens, user.getStore()]));
  const calls = [startCall(), startCall()];
  user.run('ann', () => client('r1'));
  user.run('bob', () => calls[0].end({ id: 'r2', usage: usage(200) }));
  user.run('cy', () => calls[1].end({ id: 'r3', usage: usage(300) }));
  expect(heard.sort()).toEqual([
    [100, 'ann'],
    [200, 'bob'],
    [300, 'cy'],
  ]);
});

test('usage that comes after its span was ended is paid once', async () => {
  const tracing = startTracing();
  for (const clientSawIt of [false, true]) {
    const call = startCall();
    if (clientSawIt) context.with(call.context, () => client('r1'));
    call.end({ status: 'cancelled' });
    call.end({ usage: usage() });
  }
  expect([tracing.ofType('model.invoke').length, costsOf(tracing).length]).toEqual([2, 2]);
  for (const spans of [await tracing.exported(), tracing.originals()]) {
    expect(
      eventsIn(spans)
        .map(({ event_type }) => event_type)
        .sort(),
    ).toEqual(['cost.record', 'cost.record', 'model.invoke', 'model.invoke']);
  }
});

test('no more than a few hundred spans wait', () => {
  const tracing = startTracing({ exporter: false });
  startCall();
  for (let index = 0; index < 1000; index++) client(`r${index}`);
  expect(costsOf(tracing).length).toBeGreaterThan(700);
  void tracing.processor.flush();
  expect(costsOf(tracing)).toHaveLength(1000);
});
