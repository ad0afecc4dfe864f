import { BedrockAgentRuntimeClient, InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { oneToolRun, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { startTracing } from '../../support/tracing.js';
import { drain, ORDER, outcomeOf, REQUEST } from './helpers.js';

const newClient = () => scriptedClient(() => streamOf(oneToolRun(ORDER)));

test('a client that builds its middleware after send has returned is reported, and still traced', async () => {
  const tracing = startTracing();
  const client = newClient();
  const send = client.send.bind(client);
  client.send = (...args) => Promise.resolve().then(() => send(...args));
  await drain((await instrumentBedrock(client).send(new InvokeAgentCommand(REQUEST))).completion);
  expect(tracing.problems.map(({ kind }) => kind)).toEqual(['framework_changed']);
  expect(outcomeOf(tracing).run_status).toBe('succeeded');
});

test('a stub put on the prototype later still answers', async () => {
  const client = instrumentBedrock(newClient());
  const stub = vi.spyOn(BedrockAgentRuntimeClient.prototype, 'send').mockResolvedValue('stubbed');
  onTestFinished(() => stub.mockRestore());
  expect(await client.send(new InvokeAgentCommand(REQUEST))).toBe('stubbed');
});

test('a misspelt option is refused', () => {
  expect(() => instrumentBedrock(newClient(), { traceProvider: {} })).toThrow('has no option traceProvider');
});
