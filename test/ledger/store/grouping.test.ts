import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spansFromOtlp } from '../../../src/core/otlp/read-json.js';
import { outlineOf } from '../../../src/ledger/store/outline.js';
import { resolveTrace } from '../../../src/ledger/store/trace.js';
import { agentSpan, modelSpan, runSpan, scoreSpan, span } from '../../server/support.js';

/** Each run as its status and its spans' ids. */
function runsOf(spans) {
  const read = spansFromOtlp({ resourceSpans: [{ scopeSpans: [{ spans }] }] }, expect.unreachable);
  const outlines = read.map((each) => outlineOf(each, { file: 1, position: 0 }));
  const idsIn = (run) => run.members.map(({ spanId }) => Number.parseInt(spanId, 16)).sort((a, b) => a - b);
  return resolveTrace({ id: '', outlines })
    .runs.map((run) => `${run.status} ${idsIn(run)}`)
    .sort();
}

test('a trace divides into the same runs in any order, with any repeats', () => {
  const spans = [
    span({ id: 1 }),
    span({ id: 2, parent: 1 }),
    runSpan({ id: 3, parent: 1 }),
    span({ id: 4, parent: 3 }),
    modelSpan({ id: 5, parent: 4 }),
    scoreSpan({ id: 6, parent: 5, score: 1, start: 86_400_000 }),
    runSpan({ id: 7, parent: 1, status: 'paused' }),
    agentSpan({ id: 8, parent: 7 }),
    runSpan({ id: 9, parent: 8, status: 'failed', 'spanledger.org_id': 'globex' }),
    modelSpan({ id: 10, parent: 99 }),
  ];
  const orders = fc.tuple(fc.shuffledSubarray(spans), fc.shuffledSubarray(spans, { minLength: spans.length }));
  fc.assert(
    fc.property(orders, (order) => {
      expect(runsOf(order.flat())).toEqual(['failed 9', 'incomplete 10', 'paused 7,8', 'succeeded 3,4,5,6']);
    }),
    { seed: 7 },
  );
});

test('what a killed process finished, at any depth, is one incomplete run', () => {
  const spans = [agentSpan({ id: 2, parent: 1 }), modelSpan({ id: 3, parent: 2 }), modelSpan({ id: 5, parent: 4 })];
  expect(runsOf(spans)).toEqual(['incomplete 2,3,5']);
});

test.each([5, 50])('a run killed beside one that finished is not folded into it (work at %i ms)', (start) => {
  const spans = [runSpan({ id: 2, parent: 1 }), modelSpan({ id: 4, parent: 3, start })];
  expect(runsOf(spans)).toEqual(['incomplete 4', 'succeeded 2']);
});

test('in a trace that a run began, work under a missing span is in that run', () => {
  expect(runsOf([runSpan({ id: 1 }), modelSpan({ id: 3, parent: 2, start: 5 })])).toEqual(['succeeded 1,3']);
});

test("another library's outermost agent is a run, even under a caller that is not here", () => {
  const foreign = (id, parent) =>
    span({ id, parent, 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'a' });
  expect(runsOf([foreign(3, 2), foreign(2, 1), foreign(4, 1)])).toEqual(['succeeded 2,3', 'succeeded 4']);
});

test('a call outside any agent is listed; ordinary spans and lone commits are not', () => {
  const spans = [
    span({ id: 1 }),
    span({ id: 2, parent: 1, kind: 'model' }),
    span({ id: 3, parent: 1, kind: 'state', 'spanledger.framework': 'ag_ui' }),
  ];
  expect(runsOf(spans)).toEqual(['succeeded 2']);
});

test('parent links that form a ring lose no span', () => {
  expect(runsOf([modelSpan({ id: 1, parent: 2 }), modelSpan({ id: 2, parent: 1 })])).toEqual(['incomplete 1,2']);
});
