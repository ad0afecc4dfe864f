import { expect, test } from 'vitest';
import { ManagedAgentGraph, runExperiment } from '../../src/evals/index.js';
import { evalRequest } from '../../src/evals/runner.js';
import { createRecorder, withLabels, withOrg } from '../../src/index.js';
import { compare } from '../../src/ledger/queries/compare/compare.js';
import { readStore } from '../../src/ledger/store/read-store.js';
import { currentActivity } from '../../src/tracer/recorder/activity.js';
import { startTracing } from '../support/tracing.js';
import { cli, cliJson, lineOf, tempFile } from './helpers.js';

const recorder = createRecorder({ framework: 'loop' });
const ODD = "it's \u001b[31m|new";
const spend = (inputTokens, model = 'gpt-4o') => recorder.modelCall({ model, usage: { inputTokens, outputTokens: 0 } });

/** Six cases with one score. Each costs $0.0025, and its judge $0.005. */
function experiment(name, score, model = undefined) {
  const run = (input) =>
    recorder.agent({ name: 'desk' }, () => {
      spend(1000, model);
      const evalRequests = [evalRequest(currentActivity(), { nodeKey: 'desk', input, output: input })];
      return { output: input, status: 'succeeded', raw: null, evalRequests };
    });
  const judges = { desk: [{ key: 'good', evaluate: async () => spend(2000) ?? { score } }] };
  const cases = [1, 2, 3, 4, 5, 6].map((id) => ({ id: `\u001b${id}`, input: 'Hi' }));
  return runExperiment(new ManagedAgentGraph({ nodeKeys: () => undefined, run }, { judges }), cases, { name });
}

async function traces() {
  const tracing = startTracing();
  await experiment('old', 0.75);
  await experiment(ODD, 0.25);
  await withOrg('globex', () => withLabels({ secret: 'yes' }, () => experiment('theirs', 0.75, 'home-made')));
  return lineOf(await tracing.exported());
}

test("a worse score gives status 1, with the judges' spend apart and users' text as text", async () => {
  const { status, out } = await cli(['compare', '--label', 'experiment', 'old', ODD, tempFile(await traces())]);
  expect(status).toBe(1);
  expect(out).toMatch(/good on desk +\| +0\.750 \| +0\.250 \| +-0\.500 \|.* 6 \| worse/);
  expect(out).toMatch(/Cost a run +\| \$0\.002500 \| +\$0\.002500/);
  expect(out).toMatch(/Judges' cost a run +\| \$0\.005000/);
  expect(out).toContain("it's \\u001b[31m\\|new");
  expect(out).not.toContain('\u001b');
});

test('equal scores pass, an unpriced side has no cost, and a judge without scores gives status 2', async () => {
  const [args, input] = [['compare', '--label', 'experiment', 'old', 'theirs'], await traces()];
  const result = await cliJson(args, input);
  expect(result).toMatchObject({ status: 0, verdict: 'pass', paired: true, b: { unpriced_runs: 6 } });
  expect(result.cost_usd.b).toBeUndefined();
  expect(await cliJson([...args, '--judge', 'other'], input)).toMatchObject({ status: 2, verdict: 'insufficient' });
});

test.each([
  [['--label', 'version', 'a', 'b'], 'label "version"; the labels are "case", "experiment", "secret"'],
  [['--label', 'experiment', 'old', 'nwe'], /value "nwe"; its values are .*"old", "theirs"/],
  [['--label', 'experiment', '--where', 'secret=yes', 'old', 'theirs'], 'value "old"; its values are "theirs"'],
  [['--label', 'experiment', 'old', 'old'], 'Both sides are "old"'],
  [['--label', 'experiment', 'old'], 'Give two values'],
])('%j is refused by name', async (args, message) => {
  const { status, err } = await cli(['compare', ...args], await traces());
  expect(status).toBe(2);
  expect(err).toMatch(message);
});

test("a reader who is confined to a tenant learns nothing of another's runs or labels", async () => {
  const options = { sources: [{ path: tempFile(await traces()) }], folders: [], progress: () => () => {} };
  await readStore(options, async (snapshot) => {
    const ask = (label, a, b) => compare(snapshot, { allowedOrg: 'acme' }, { label, a, b });
    await expect(ask('experiment', 'old', 'theirs')).rejects.toThrow(/its values are "it's[^"]+", "old"$/);
    await expect(ask('secret', 'yes', 'no')).rejects.toThrow(/the labels are "case", "experiment"$/);
  });
});
