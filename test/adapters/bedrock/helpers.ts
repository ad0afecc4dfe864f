import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';

export const REQUEST = {
  agentId: 'SUPPORT001',
  agentAliasId: 'LIVE',
  sessionId: 'chat-1',
  inputText: 'Where is order 7?',
};
export const ORDER = { input: REQUEST.inputText, query: 'order 7', result: 'in transit', answer: 'It is on its way.' };

/** Sends one request to a traced client that answers with `events`, and returns the unread stream. */
export async function open(events, request = {}, Command = InvokeAgentCommand) {
  const client = instrumentBedrock(scriptedClient(() => streamOf(events)));
  return (await client.send(new Command({ ...REQUEST, ...request }))).completion;
}

/** Reads a stream to its end, or to the error that it throws. */
export async function drain(completion) {
  const events = [];
  try {
    for await (const event of completion) events.push(event);
    return { events };
  } catch (error) {
    return { events, error };
  }
}

export async function invoke(...args) {
  return drain(await open(...args));
}

export const payloads = (tracing, type) => tracing.ofType(type).map((event) => event.payload);

/** The metadata of the run's output, which is the last to end. */
export const outcomeOf = (tracing) => payloads(tracing, 'agent.output').at(-1).content.metadata;

export const inTime = (events) => events.toSorted((a, b) => Number(BigInt(a.timestamp_ns) - BigInt(b.timestamp_ns)));
