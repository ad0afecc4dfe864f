import { HttpAgent } from '@ag-ui/client';
import { expect, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { startTracing } from '../../support/tracing.js';
import { runOf, setUp } from './support.js';

const newAgent = () => new HttpAgent({ url: 'http://127.0.0.1:1' });
const changed = (words) => ({ kind: 'framework_changed', message: expect.stringContaining(words) });

test.each(['abortRun', 'detachActiveRun', 'connectAgent', 'fetch'])('an agent without %s is reported', (name) => {
  const tracing = startTracing();
  const agent = Object.assign(newAgent(), { [name]: undefined });
  new AgentRuntime().attach(agent)();
  expect(tracing.problems).toMatchObject([changed(name)]);
  expect(agent[name]).toBeUndefined();
});

test('a client that keeps its subscribers elsewhere is reported', () => {
  const tracing = startTracing();
  new AgentRuntime().attach(Object.assign(newAgent(), { subscribe: () => ({ unsubscribe() {} }) }));
  expect(tracing.problems).toMatchObject([changed('agent.subscribers')]);
});

test('a client that gives each hook a copy of the input is reported', async () => {
  const { agent, tracing } = await setUp(runOf());
  const apply = agent.apply;
  agent.apply = (input, ...rest) => apply.call(agent, { ...input }, ...rest);
  await agent.runAgent();
  expect(tracing.problems[0]).toMatchObject(changed('input'));
});

test('misspelt options are refused', () => {
  expect(() => new AgentRuntime({ busObsever() {} })).toThrow('AgentRuntime has no option busObsever');
  expect(() => new AgentRuntime().attach(newAgent(), { recordusage: false })).toThrow('has no option recordusage');
  expect(() => new AgentRuntime().attach(newAgent(), { recordUsage: 'false' })).toThrow('must be true or false');
});
