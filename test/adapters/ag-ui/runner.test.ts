import { expect, test } from 'vitest';
import { agUiRunner } from '../../../src/adapters/ag-ui/index.js';
import { call, finished, forever, result, runOf, say, setUp, started, usage } from './support.js';

test('a sub-agent is judged on the arguments that it was called with', async () => {
  const { agent } = await setUp(
    runOf(
      ...call('c1', 'research', ['{"city":', '"Porto"}']),
      { type: 'SUBAGENT_STARTED', subagentRunId: 's1', name: 'researcher', parentToolCallId: 'c1' },
      ...say('m1', ['Two trains.'], { subagentRunId: 's1' }),
      { type: 'SUBAGENT_FINISHED', subagentRunId: 's1' },
      result('c1', 'Two trains.'),
      ...say('m2', ['Take the ', 'first.']),
    ),
  );
  expect((await agUiRunner(agent).run('To Porto?')).evalRequests).toMatchObject([
    { nodeKey: 'researcher', input: '{"city":"Porto"}', output: 'Two trains.' },
    { nodeKey: 'planner', input: 'To Porto?', output: 'Take the first.' },
  ]);
});

test('an attached agent is billed once, and is left as it was', async () => {
  const { agent, tracing, requests } = await setUp((input) => [
    started(input),
    finished(input, { usage: [usage], result: 'Done' }),
  ]);
  const runner = agUiRunner(agent);
  const results = await Promise.all([runner.run('One'), runner.run('Two')]);
  expect(results).toMatchObject([{ output: 'Done' }, { output: 'Done' }]);
  expect(tracing.ofType('cost.record')).toHaveLength(2);
  expect(new Set(requests.map(({ input }) => input.threadId)).size).toBe(2);
  expect([agent.threadId, agent.messages]).toEqual(['t1', []]);
});

test('an interrupt is a pause, and is not judged', async () => {
  const outcome = { type: 'interrupt', interrupts: [{ id: 'i1', reason: 'approval' }] };
  const { agent } = await setUp((input) => [started(input), ...say('m', ['May I?']), finished(input, { outcome })]);
  expect(await agUiRunner(agent).run('Book it')).toMatchObject({ status: 'paused', output: '', evalRequests: [] });
});

test('the signal cancels the run', async () => {
  const controller = new AbortController();
  const { agent, statuses } = await setUp((input) => [
    started(input),
    () => controller.abort(new Error('Enough')),
    forever,
  ]);
  await expect(agUiRunner(agent).run('Hi', { signal: controller.signal })).rejects.toThrow('Enough');
  expect(statuses()).toEqual(['cancelled']);
});
