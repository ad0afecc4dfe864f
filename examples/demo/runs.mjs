// Every example run, with judges on the two graphs, under whatever OpenTelemetry SDK is registered.
import { withOrg } from 'spanledger';
import { ManagedAgentGraph } from 'spanledger/evals';
import { langGraphRunner } from 'spanledger/langgraph';
import { openAIAgentsRunner } from 'spanledger/openai-agents';
import { runAgUiDemo } from '../ag-ui/demo.mjs';
import { runBedrockDemo } from '../bedrock/demo.mjs';
import { runDirectCall } from '../direct/call.mjs';
import { graph, input } from '../langgraph/graph.mjs';
import { runSupportDesk, triage } from '../support-desk/desk.mjs';
import { brief, helpfulJudge } from './judges.mjs';

/** `endpoint` is `{ baseURL, apiKey, model }`, to put the support desk and its judge on a real model. */
export async function runEverything(endpoint = {}) {
  await runDirectCall();
  const judges = [helpfulJudge(endpoint), brief];
  await runSupportDesk({
    ...endpoint,
    async ask(message, runner) {
      const desk = new ManagedAgentGraph(openAIAgentsRunner(triage, runner), {
        judges: { Orders: judges, Billing: judges },
      });
      const { output, evaluations } = await desk.run(message);
      await evaluations;
      return output;
    },
  });
  const travel = new ManagedAgentGraph(langGraphRunner(graph), { judges: { rebooking: judges } });
  const trip = await withOrg('acme', () => travel.run(input, { configurable: { thread_id: 'trip-K7Q2LM' } }));
  await trip.evaluations;
  await runBedrockDemo();
  await runAgUiDemo();
}
