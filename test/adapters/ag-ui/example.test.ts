import { expect, test } from 'vitest';
import { runAgUiDemo } from '../../../examples/ag-ui/demo.mjs';
import { startTracing } from '../../support/tracing.js';
import { replay } from './support.js';

test('the example records a thread that its patches rebuild', async () => {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  const state = await runAgUiDemo();
  const changes = tracing.ofType('agent.state.change');
  const delta = 'agui.delta';
  expect(changes.map(({ metadata }) => metadata.tag)).toEqual([
    ...['seed.initial', 'seed.history', 'agui.snapshot', delta, delta, delta],
    ...['ui.select', delta, delta],
  ]);
  expect(replay(changes).at(-1)).toEqual(state);
  expect(state.booking.train).toBe('AP-125');
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.tool.name)).toEqual([
    'search_trains',
    'reserve_seat',
  ]);
  expect(tracing.ofType('cost.record').map(({ payload }) => payload.cost.tokens)).toEqual([1936, 2384]);
  expect(tracing.problems).toEqual([]);
});
