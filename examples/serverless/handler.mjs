// A serverless handler with a judge. The instance may be frozen once it returns, so it flushes first.
import { Agent } from '@openai/agents';
import { NodeSDK } from '@opentelemetry/sdk-node';
import OpenAI from 'openai';
import { AgentEventProcessor, withOrg } from 'spanledger';
import { llmJudge, ManagedAgentGraph } from 'spanledger/evals';
import { instrumentOpenAIAgents, openAIAgentsRunner } from 'spanledger/openai-agents';

const processor = new AgentEventProcessor({ multiTenant: true });
new NodeSDK({ spanProcessors: [processor] }).start();
instrumentOpenAIAgents();

const agent = new Agent({ name: 'Support', instructions: 'Answer briefly.', model: 'gpt-4o-mini' });
const helpful = llmJudge({
  key: 'helpful',
  rubric: 'The output answers the question.',
  client: new OpenAI(),
  model: 'gpt-4o-mini',
});
const graph = new ManagedAgentGraph(openAIAgentsRunner(agent), { judges: { Support: [helpful] } });

export async function handler({ orgId, question }) {
  try {
    return (await withOrg(orgId, () => graph.run(question))).output;
  } finally {
    // Waits for the judge and for delivery, and leaves the processor ready for the next invocation.
    const { pending, pendingEvaluations } = await processor.flush({ timeoutMillis: 20_000 });
    if (pending + pendingEvaluations > 0) console.warn(`${pending} spans and ${pendingEvaluations} scores are late`);
  }
}
