import { Annotation, Command, START, StateGraph } from '@langchain/langgraph';
import { expect, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { createRecorder } from '../../../src/index.js';
import { cliJson, line, lineOf, span } from '../../cli/helpers.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { CARD, hashOf, maskCards, maskPasswords, SECRET, severalProcessors } from './helpers.js';

const REDACTING = { captureContent: true, redact: maskCards };
const OTHER_CARD = '5500000000000004';
const verify = (...spans) => cliJson(['verify'], spans.map(lineOf).join(''));
const hashesIn = (spans) => textOf(spans).match(/sha256:\w+/g);

function handOff(card, tracerProvider = undefined) {
  const handoff = { from: 'a', to: 'b', context: { card }, reason: `Refund ${card}` };
  createRecorder({ framework: 'loop', tracerProvider }).handoff(handoff);
}

function commit(states, tracerProvider = undefined) {
  const runtime = new AgentRuntime({ tracerProvider });
  for (const state of states) runtime.bus({ threadId: 't' }).setAgentState(state);
  runtime.dispose();
}

function runGraph(card, tracerProvider = undefined) {
  const graph = new StateGraph(Annotation.Root({ card: Annotation(), paid: Annotation() }))
    .addNode('ask', () => new Command({ goto: 'pay', update: { card } }), { ends: ['pay'] })
    .addNode('pay', () => ({ paid: true }))
    .addEdge(START, 'ask');
  return instrumentLangGraph(graph.compile(), { tracerProvider }).invoke({ paid: false });
}

test('a redacted handoff is hashed as it is recorded, says so, and is verified', async () => {
  const tracing = startTracing(REDACTING);
  handOff(CARD);
  expect(tracing.events[0]).toMatchObject({
    payload: { handoff_context_hash: hashOf({ card: '[card]' }), context_privacy_level: 'redacted' },
    metadata: { hash_form: 'redacted', route_hash: hashOf('Refund [card]::a::b') },
  });
  const input = lineOf(await tracing.exported());
  expect(await cliJson(['verify'], input)).toMatchObject({ status: 0, checks: { handoffs: { verified: 1 } } });
  const edited = await cliJson(['verify'], input.replaceAll('[card]', '[edit]'));
  expect(edited).toMatchObject({ status: 1, checks: { handoffs: { mismatched: 1 } } });
});

test("a stored redacted handoff that has the original's hash is still no mismatch", async () => {
  const stored = span({
    'spanledger.kind': 'handoff',
    'spanledger.handoff.from': 'a',
    'spanledger.handoff.to': 'b',
    'spanledger.handoff.context': '{"card":"[card]"}',
    'spanledger.handoff.context_hash': hashOf({ card: CARD }),
    'spanledger.handoff.privacy_level': 'redacted',
  });
  const result = await cliJson(['verify'], line(stored));
  expect(result).toMatchObject({ status: 0, checks: { handoffs: { unverifiable: 1 } } });
});

test('redacted AG-UI states are hashed in that form, and their patches are verified', async () => {
  const tracing = startTracing(REDACTING);
  commit([{ n: 1 }, { n: 1, card: CARD }, { n: 1, card: OTHER_CARD }, { n: 2 }]);
  const masked = { n: 1, card: '[card]' };
  expect(tracing.events.map(({ payload, metadata }) => [payload.state.after_hash, metadata.hash_form])).toEqual([
    [hashOf({ n: 1 }), undefined],
    ...[masked, masked, { n: 2 }].map((state) => [hashOf(state), 'redacted']),
  ]);
  expect(await verify(await tracing.exported())).toMatchObject({
    status: 0,
    checks: { state_links: { verified: 4 }, state_patches: { verified: 4 } },
  });
});

test('redacted LangGraph states are hashed in that form, and chain', async () => {
  const tracing = startTracing(REDACTING);
  await runGraph(CARD);
  expect(tracing.ofType('agent.state.change')).toMatchObject(
    [false, true].map((paid) => ({
      payload: { state: { after_hash: hashOf({ card: '[card]', paid }) } },
      metadata: { hash_form: 'redacted' },
    })),
  );
  expect(await verify(await tracing.exported())).toMatchObject({
    status: 0,
    checks: { handoffs: { verified: 1 }, state_links: { verified: 1 } },
  });
});

const recordings = {
  'a handoff': handOff,
  'an AG-UI state': (card) => commit([{ card }]),
  'a LangGraph run': runGraph,
  'a handoff made by hand': (card, _provider, tracer) => {
    const handoff = { from: 'a', to: 'b', context: JSON.stringify({ card }), reason: card };
    const attributes = Object.entries(handoff).map(([key, value]) => [`spanledger.handoff.${key}`, value]);
    tracer
      .startSpan('handoff', { attributes: { 'spanledger.kind': 'handoff', ...Object.fromEntries(attributes) } })
      .end();
  },
  files: (card) => handOff([Buffer.from(card), `See data:text/plain;base64,${btoa(card)} now`, `data:,${card}`]),
};

test.each(
  Object.keys(recordings).flatMap((what) => [
    [what, 'masks', maskCards],
    [what, 'throws', () => JSON.parse('{')],
  ]),
)('no hash of %s depends on the card, when the redactor %s', async (what, _does, redact) => {
  const tracing = startTracing({ captureContent: true, redact });
  for (const card of [CARD, OTHER_CARD]) await recordings[what](card, undefined, tracing.provider.getTracer('app'));
  const hashes = hashesIn(await tracing.exported());
  expect(hashes.slice(0, hashes.length / 2)).toEqual(hashes.slice(hashes.length / 2));
});

test("a second processor that redacts exports none of the first's hashes, and both copies verify", async () => {
  const { tracerProvider, exported } = severalProcessors({ captureContent: true }, REDACTING);
  handOff(CARD, tracerProvider);
  commit([{ card: CARD }, { card: CARD, n: 1 }], tracerProvider);
  await runGraph(CARD, tracerProvider);
  const [first, second] = await exported();
  const telling = [{ card: CARD }, { card: CARD, n: 1 }, { card: CARD, paid: true }, `Refund ${CARD}::a::b`];
  for (const value of [...telling, { card: CARD, paid: false }]) {
    expect(hashesIn(first)).toContain(hashOf(value));
    expect(hashesIn(second)).not.toContain(hashOf(value));
  }
  expect(await verify(second)).toMatchObject({
    status: 0,
    checks: { handoffs: { verified: 2 }, state_links: { verified: 3 } },
  });
  expect(await verify(second, first)).toMatchObject({ status: 0 });
});

test("a second processor's redactor is not bypassed by a patch's path, or by JSON text that the first cut", async () => {
  const on = { captureContent: true, onError() {} };
  const { tracerProvider, exported } = severalProcessors(on, { ...on, redact: maskPasswords });
  commit([{ password: SECRET }], tracerProvider);
  const output = { text: JSON.stringify({ password: SECRET, rest: 'x'.repeat(2 ** 21) }) };
  createRecorder({ framework: 'loop', tracerProvider }).toolCall({ name: 't', output });
  const [first, second] = await exported();
  expect(first.map((each) => textOf([each]).includes(SECRET))).toEqual([true, true]);
  expect(second.map((each) => textOf([each]).includes(SECRET))).toEqual([false, false]);
});
