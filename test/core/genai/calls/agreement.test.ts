import { context, trace } from '@opentelemetry/api';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ModelSpan } from '../../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../../src/tracer/recorder/source.js';
import { startTracing } from '../../../support/tracing.js';
import { CHAT, eventsIn, inputTokensOn } from '../libraries/helpers.js';

const plans = fc.record({
  /** Outermost first. Only the SDK sees cached tokens, and the usage of a stream that broke. */
  layers: fc.subarray(['adapter', 'instrumentation', 'sdk'], { minLength: 1 }),
  nested: fc.boolean(),
  ids: fc.constantFrom('unique', 'repeated', 'none'),
  calls: fc.array(fc.record({ tokens: fc.constantFrom(100, 200), broken: fc.boolean() }), {
    minLength: 1,
    maxLength: 5,
  }),
});

/** Starts one layer's span for a call, and returns its context and what ends it. */
function start(layer, { tokens, broken }, id) {
  if (layer === 'adapter') {
    const span = new ModelSpan(new Source({ framework: layer }), { model: 'gpt-4o', provider: 'openai' });
    const reply = broken ? { error: new Error('reset') } : { id, usage: { inputTokens: tokens, outputTokens: 10 } };
    return [span.context, () => span.end(reply)];
  }
  const { 'gen_ai.usage.input_tokens': _, 'gen_ai.usage.output_tokens': __, ...attributes } = CHAT;
  const span = trace.getTracer(layer).startSpan('chat', { attributes });
  const end = () => {
    if (broken) span.setStatus({ code: 2 });
    if (!broken || layer === 'sdk') {
      span.setAttributes({
        'gen_ai.response.id': id,
        'gen_ai.usage.input_tokens': tokens,
        'gen_ai.usage.output_tokens': broken ? 1 : 10,
        'gen_ai.usage.cache_read.input_tokens': layer === 'sdk' ? 40 : undefined,
      });
    }
    span.end();
  };
  return [trace.setSpan(context.active(), span), end];
}

function* steps(call, index, { layers, nested, ids }, root) {
  const id = { unique: `id-${index}`, repeated: 'id' }[ids];
  const ends = [];
  let parent = root;
  for (const layer of layers) {
    const [inside, end] = context.with(parent, () => start(layer, call, id));
    if (nested) parent = inside;
    ends.unshift(end);
    yield;
  }
  for (const end of ends) yield end();
}

function summary(events) {
  const costs = events.filter(({ event_type }) => event_type === 'cost.record');
  return {
    calls: events.filter(({ event_type }) => event_type === 'model.invoke').length,
    usage: costs.map(({ payload, metadata }) => [payload.cost.tokens, metadata.cached_tokens]).sort(),
  };
}

test('the processor and a reader count each call once, with its fullest usage, in any order', async () => {
  const tracing = startTracing();
  let [seen, sent] = [0, 0];
  // One clock for the SDK and the recorder, which moves only between steps.
  const origin = Date.now();
  let now = Math.ceil(performance.now());
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  vi.spyOn(Date, 'now').mockImplementation(() => origin + 1000 + now);
  onTestFinished(() => vi.restoreAllMocks());
  await fc.assert(
    fc.asyncProperty(plans, fc.infiniteStream(fc.noBias(fc.nat())), async (plan, choices) => {
      const pick = (list) => choices.next().value % list.length;
      const shuffled = (spans) =>
        spans
          .map((span) => [choices.next().value, span])
          .sort(([a], [b]) => a - b)
          .map(([, span]) => span);
      tracing.events.length = 0;
      now += 10_000;
      const root = trace.getTracer('app').startSpan('request');
      const running = plan.calls.map((call, index) => steps(call, index, plan, trace.setSpan(context.active(), root)));
      while (running.length > 0) {
        const index = pick(running);
        if (running[index].next().done) running.splice(index, 1);
        now += 3;
      }
      root.end();
      const finished = (await tracing.exported()).slice(sent);
      const raw = tracing.originals().slice(seen);
      [seen, sent] = [seen + raw.length, sent + finished.length];

      const sdk = plan.layers.includes('sdk');
      const paid = plan.calls.filter(({ broken }) => sdk || !broken);
      const expected = {
        calls: plan.calls.length,
        usage: paid.map(({ tokens, broken }) => [tokens + (broken ? 1 : 10), sdk ? 40 : undefined]).sort(),
      };
      expect(summary(tracing.events)).toEqual(expected);
      expect(inputTokensOn(finished)).toBe(paid.reduce((sum, { tokens }) => sum + tokens, 0));
      for (const spans of [raw, finished, [...raw, ...finished]])
        expect(summary(eventsIn(shuffled(spans)))).toEqual(expected);
    }),
    { seed: 14, numRuns: 300 },
  );
});
