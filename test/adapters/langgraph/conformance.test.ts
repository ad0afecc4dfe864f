import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { scriptedModel } from '../../../examples/langgraph/scripted-model.mjs';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { describeConformance } from '../conformance.js';

const driver = (build) => (scenario) =>
  new Promise((resolve) => {
    const caller = new AbortController();
    const model = scriptedModel(({ messages }, signal) => {
      if (messages.at(-1).role !== 'tool') return { calls: [['lookup', { query: scenario.query }]] };
      if (!scenario.ending) return { text: scenario.answer };
      if (scenario.ending === 'fail') {
        return Response.json({ error: { message: scenario.errorMessage } }, { status: 400 });
      }
      return new Promise((_, reject) => {
        signal.addEventListener('abort', () => reject(signal.reason));
        if (scenario.ending === 'cancel') caller.abort();
        else resolve();
      });
    });
    const lookup = tool(() => scenario.duringTool().then(() => scenario.result), {
      name: 'lookup',
      schema: z.object({ query: z.string() }),
    });
    instrumentLangGraph(build(model, [lookup]), { tracerProvider: scenario.tracerProvider })
      .invoke({ messages: [{ role: 'user', content: scenario.input }] }, { signal: caller.signal })
      .then(resolve, resolve);
  });

describeConformance(
  'langgraph',
  driver((model, tools) => createAgent({ model, tools, name: 'support' })),
);
describeConformance(
  'langgraph',
  driver((llm, tools) => createReactAgent({ llm, tools })),
);
