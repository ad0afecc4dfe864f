import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { createSupervisor } from '@langchain/langgraph-supervisor';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { scriptedModel } from '../../../examples/langgraph/scripted-model.mjs';

export const ask = (content = 'Where is order 7?') => ({ messages: [{ role: 'user', content }] });
export const says = (text, usage = undefined) => scriptedModel(() => ({ text, usage }));
export const toolOf = (name, work) => tool(work, { name, description: name, schema: z.object({}) });
export const statusesOf = (spans) =>
  Object.fromEntries(spans.map(({ name, attributes }) => [name, attributes['spanledger.run_status'] ?? 'succeeded']));
export const routesOf = (tracing) =>
  tracing.ofType('agent.handoff').map(({ payload }) => `${payload.from_agent} > ${payload.to_agent}`);

/** Calls the tool, and then answers. */
export const callsThenSays = (name, text) =>
  scriptedModel(({ messages }) => (messages.at(-1).name === name ? { text } : { calls: [[name]] }));

export function supportAgent(work = () => 'in transit', options = {}) {
  const model = callsThenSays('lookup', 'On its way.');
  return createAgent({ name: 'support', model, tools: [toolOf('lookup', work)], ...options });
}

/** A graph that runs the nodes in order. */
export function line(nodes, { state = MessagesAnnotation, ...options } = {}) {
  const graph = new StateGraph(state).addNode(nodes);
  const names = [START, ...Object.keys(nodes), END];
  for (let index = 1; index < names.length; index++) graph.addEdge(names[index - 1], names[index]);
  return graph.compile({ name: 'line', ...options });
}

export function supervised() {
  const tools = [toolOf('lookup', () => 'in transit')];
  const worker = createReactAgent({ name: 'worker', llm: callsThenSays('lookup', 'It left on Monday.'), tools });
  const llm = scriptedModel(({ messages }) =>
    messages.length > 1 ? { text: 'It is on its way.' } : { calls: [['transfer_to_worker']] },
  );
  return createSupervisor({ agents: [worker], llm }).compile({ name: 'team' });
}

export async function drain(stream) {
  const chunks = [];
  for await (const chunk of await stream) chunks.push(chunk);
  return chunks;
}
