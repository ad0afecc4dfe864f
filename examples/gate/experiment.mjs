// Runs the cases with one prompt, and adds the spans to a file: node experiment.mjs NAME PROMPT_FILE TRACES_FILE
import { appendFileSync, readFileSync } from 'node:fs';
import { Agent, OpenAIChatCompletionsModel } from '@openai/agents';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { NodeSDK } from '@opentelemetry/sdk-node';
import OpenAI from 'openai';
import { AgentEventProcessor, sdkOptions } from 'spanledger';
import { ManagedAgentGraph, runExperiment } from 'spanledger/evals';
import { instrumentOpenAIAgents, openAIAgentsRunner } from 'spanledger/openai-agents';
import { cases, RETURN_DAYS } from './cases.mjs';
import { scriptedFetch } from './scripted-model.mjs';

const [name, promptFile, tracesFile] = process.argv.slice(2);

// A CI job has no collector, so the spans go to an OTLP JSON Lines file.
const exporter = {
  export(spans, done) {
    appendFileSync(tracesFile, `${Buffer.from(JsonTraceSerializer.serializeRequest(spans))}\n`);
    done({ code: 0 });
  },
  shutdown: async () => {},
};
const sdk = new NodeSDK({
  ...sdkOptions(new AgentEventProcessor({ orgId: 'ci', exporter })),
  metricReaders: [],
  logRecordProcessors: [],
});
sdk.start();
instrumentOpenAIAgents();

// For a real model, this is `new OpenAI()`.
const client = new OpenAI({ apiKey: 'unused', baseURL: 'https://api.openai.com/v1', fetch: scriptedFetch });
const agent = new Agent({
  name: 'Returns',
  instructions: `${readFileSync(promptFile, 'utf8')}\nReturn periods in days: ${JSON.stringify(RETURN_DAYS)}`,
  model: new OpenAIChatCompletionsModel(client, 'gpt-4o-mini'),
});
const correct = {
  key: 'correct',
  evaluate: async ({ output, expected }) => ({ score: Number(output.includes(expected)) }),
};
const graph = new ManagedAgentGraph(openAIAgentsRunner(agent), { judges: { Returns: [correct] } });

const { summary } = await runExperiment(graph, cases, { name });
console.log(`${name}: ${summary.cases} cases, ${summary.failed} failed, $${summary.costUsd}`);
await sdk.shutdown();
