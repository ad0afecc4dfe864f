import { Agent, run, tool } from '@openai/agents';
import { describe } from 'vitest';
import { z } from 'zod';
import { instrumentOpenAIAgents } from '../../../src/adapters/openai-agents/index.js';
import { scriptedModel } from '../../support/openai.js';
import { describeConformance } from '../conformance.js';

function driver(api, stream, includeTaskAndTurnSpans) {
  return async ({ input, query, result, answer, ending, errorMessage, duringTool, tracerProvider }) => {
    instrumentOpenAIAgents({ tracerProvider });
    const caller = new AbortController();
    let abandon = () => {};
    const abandoned = new Promise((resolve) => {
      abandon = resolve;
    });
    const script = (_request, index) => {
      if (index === 0) return { calls: [{ name: 'lookup', arguments: { query } }] };
      if (ending === 'fail') return { error: errorMessage };
      if (ending === 'cancel') caller.abort();
      if (ending === 'abandon') abandon();
      return ending ? { hang: true } : { text: answer };
    };
    const lookup = tool({
      name: 'lookup',
      description: 'Finds an order',
      parameters: z.object({ query: z.string() }),
      execute: () => duringTool().then(() => result),
    });
    const agent = new Agent({ name: 'Support', model: scriptedModel(script, { api }), tools: [lookup] });
    const finished = run(agent, input, { stream, signal: caller.signal, tracing: { includeTaskAndTurnSpans } })
      .then((outcome) => outcome.completed)
      .catch((error) => {
        if (!ending) throw error;
      });
    await Promise.race([finished, abandoned]);
    // A stream completes just before its spans end.
    if (stream) await new Promise(setImmediate);
  };
}

describe.each([
  ['responses', false, true],
  ['responses', true, true],
  ['chat', false, true],
  ['chat', true, true],
  ['responses', false, false],
  ['responses', true, false],
])('%s API (stream: %s, task and turn spans: %s)', (...settings) => {
  describeConformance('openai_agents', driver(...settings));
});
