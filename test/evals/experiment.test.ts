import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { llmJudge, ManagedAgentGraph, runExperiment } from '../../src/evals/index.js';
import { createRecorder, withBudget, withLabels } from '../../src/index.js';
import { cliJson, lineOf } from '../cli/helpers.js';
import { scriptedClient } from '../support/openai.js';
import { startTracing } from '../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const exact = { key: 'exact', evaluate: async ({ output, expected }) => ({ score: Number(output === expected) }) };
const casesOf = (count) => Array.from({ length: count }, (_, id) => ({ id, input: `q${id}`, expected: `q${id}` }));

/** An agent that echoes for $0.0025. Its requests name no span, and `before` runs outside its run. */
function echo({ judges = [exact], model = 'gpt-4o', before = (_input) => {} } = {}) {
  async function run(input) {
    await before(input);
    await recorder.agent({ name: 'echo' }, () =>
      recorder.modelCall({ model, usage: { inputTokens: 1000, outputTokens: 0 } }),
    );
    return { output: input, status: 'succeeded', raw: null, evalRequests: [{ nodeKey: 'echo', input, output: input }] };
  }
  return new ManagedAgentGraph({ nodeKeys: () => ['echo'], run }, { judges: { echo: judges } });
}

test('concurrency is bounded, progress is told, and a callback that throws stops nothing', async () => {
  const tracing = startTracing();
  let [running, most] = [0, 0];
  async function before() {
    most = Math.max(most, ++running);
    await sleep(1);
    running--;
  }
  const told = [];
  const onProgress = ({ done, total }) => {
    told.push(`${done}/${total}`);
    throw new Error('No terminal');
  };
  const { summary } = await runExperiment(echo({ before }), casesOf(4), { name: 'a', concurrency: 2, onProgress });
  expect([most, told]).toEqual([2, ['1/4', '2/4', '3/4', '4/4']]);
  expect(summary).toMatchObject({ cases: 4, failed: 0, costUsd: 0.01, judgeCostUsd: 0, scores: [{ mean: 1 }] });
  expect(tracing.problems[0].kind).toBe('observer_failed');
});

test("a model judge sees what is expected, of every case whatever its sampling rate, under the case's labels", async () => {
  const tracing = startTracing();
  const client = scriptedClient(() => ({ text: '{"reasoning":"Same.","score":1}' }));
  const judge = llmJudge({ key: 'same', rubric: 'It matches.', model: 'gpt-4o', client, samplingRate: 1e-9 });
  const { summary } = await runExperiment(echo({ judges: [judge] }), casesOf(1), { name: 'a' });
  expect(JSON.parse(client.requests[0].messages[1].content)).toEqual({ input: 'q0', output: 'q0', expected: 'q0' });
  expect(summary).toMatchObject({ costUsd: 0.0025, judgeCostUsd: 0.00035 });
  for (const { labels } of tracing.events) expect(labels).toEqual({ experiment: 'a', case: '0' });
});

test('a cost that is not known is unavailable, not 0', async () => {
  const untraced = await runExperiment(echo(), casesOf(1), { name: 'a' });
  startTracing();
  const unpriced = await runExperiment(echo({ model: 'home-made' }), casesOf(1), { name: 'a' });
  expect([untraced.summary.costUsd, unpriced.summary.costUsd]).toEqual(['unavailable', 'unavailable']);
});

test('a budget around an experiment stops its cases', async () => {
  const tracing = startTracing();
  const experiment = () => runExperiment(echo(), casesOf(10), { name: 'a', concurrency: 1 });
  await expect(withBudget({ calls: 2 }, experiment)).rejects.toMatchObject({ name: 'BudgetExceededError' });
  expect(tracing.ofType('cost.record')).toHaveLength(3);
});

test('compare tells two versions of one agent apart, and sees the cases that failed before their runs began', async () => {
  const tracing = startTracing();
  const before = (input) => (/q[0-7]$/.test(input) ? Promise.reject(new Error('No tools')) : undefined);
  await withLabels({ version: 'old' }, () => runExperiment(echo(), casesOf(20), { name: 'a' }));
  const { summary } = await withLabels({ version: 'new' }, () =>
    runExperiment(echo({ before }), casesOf(20), { name: 'a' }),
  );
  expect(summary).toMatchObject({ failed: 8, scores: [{ mean: 0.6, scored: 12 }] });
  expect(
    await cliJson(['compare', '--label', 'version', 'old', 'new'], lineOf(await tracing.exported())),
  ).toMatchObject({
    status: 1,
    b: { runs: 20, failed_runs: 8 },
    scores: [
      { a: 1, b: 0.6 },
      { failures: 'omitted', b: 1 },
    ],
    failure_rate: { a: 0, b: 0.4 },
    cost_usd: { b: expect.closeTo(0.0025, 12) },
  });
});

const one = { id: 'a', input: '' };
test.each([
  [[one, { ...one, id: 7 }, one, { ...one, id: '7' }], {}, 'repeated: "a", "7"'],
  [[one, { ...one, id: 'x'.repeat(257) }], {}, /cases\[1\] has the id "x+", .* up to 256 characters/],
  [[{ input: '' }], {}, 'cases[0] needs an id'],
  [[{ id: 'a', question: '' }], {}, 'cases[0] ("a") has no input'],
  [[], {}, 'at least one case'],
  [[one], { name: 'x'.repeat(257) }, 'the name is a label'],
  [[one], { concurrency: 0 }, 'concurrency must be'],
])('bad arguments are named before any case runs (%#)', async (cases, options, message) => {
  const tracing = startTracing();
  await expect(runExperiment(echo(), cases, { name: 'a', ...options })).rejects.toThrow(message);
  expect(tracing.events).toEqual([]);
});
