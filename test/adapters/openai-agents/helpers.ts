import { Agent, tool, Usage } from '@openai/agents';
import { instrumentOpenAIAgents } from '../../../src/adapters/openai-agents/index.js';
import { scriptedModel } from '../../support/openai.js';
import { startTracing } from '../../support/tracing.js';

/** Tracing with content on, the adapter installed, and short ways to read the events. */
export function startTraced(options = {}, { instrument = true } = {}) {
  const tracing = startTracing({ captureContent: true, ...options });
  if (instrument) instrumentOpenAIAgents();
  const payloads = (type) => tracing.ofType(type).map(({ payload }) => payload);
  const said = (type) => payloads(type).map(({ content }) => [content.metadata.agent_name, content.message]);
  return {
    ...tracing,
    payloads,
    said,
    statuses: () =>
      payloads('agent.output').map(({ content: { metadata } }) => `${metadata.agent_name} ${metadata.run_status}`),
    tokens: () =>
      tracing
        .ofType('cost.record')
        .map(({ agent_name, payload }) => `${agent_name} ${payload.cost.prompt_tokens}`)
        .sort(),
  };
}

export function agentWith(name, script, { api = undefined, ...options } = {}) {
  return new Agent({ name, model: scriptedModel(script, { api }), ...options });
}

/** An agent on a model that opens no span. */
export function customAgent(name, replies, options = {}) {
  const getResponse = async () => {
    const { text, calls, usage = { input: 100, output: 10 } } = replies.shift();
    const output = calls?.map((asked) => ({
      type: 'function_call',
      callId: crypto.randomUUID(),
      name: asked.name,
      arguments: JSON.stringify(asked.arguments),
    }));
    const message = {
      type: 'message',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text }],
    };
    return { output: output ?? [message], usage: new Usage({ inputTokens: usage.input, outputTokens: usage.output }) };
  };
  return new Agent({ name, model: { getResponse }, ...options });
}

export function toolWith(name, execute = () => 'done', options = {}) {
  return tool({
    name,
    description: name,
    parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
    strict: false,
    execute,
    ...options,
  });
}

export const call = (name, args = {}, rest = {}) => ({ calls: [{ name, arguments: args }], ...rest });
export const costing = (input) => ({ usage: { input, output: 1 } });

/** Runs to the end, streamed or not, and waits for the spans that end just after a stream does. */
export async function finish(running) {
  const result = await running;
  try {
    await result.completed;
  } finally {
    if (result.completed) await new Promise(setImmediate);
  }
  return result;
}

export const MODES = [
  { api: 'responses', stream: false },
  { api: 'responses', stream: true },
  { api: 'chat', stream: false },
  { api: 'chat', stream: true },
];
