// A multi-tenant HTTP service. Its existing tracing backend keeps getting every span; agent spans also go to spanledger.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Agent, run } from '@openai/agents';
import { trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { NodeSDK, tracing } from '@opentelemetry/sdk-node';
import PQueue from 'p-queue';
import {
  AgentEventProcessor,
  BudgetExceededError,
  OtlpExporter,
  sdkOptions,
  withBudget,
  withLabels,
  withOrg,
} from 'spanledger';
import { instrumentOpenAIAgents } from 'spanledger/openai-agents';

const processor = new AgentEventProcessor({
  multiTenant: true,
  exportSpans: 'agent',
  exporter: new OtlpExporter({ url: process.env.LEDGER_URL }),
});
const sdk = new NodeSDK({
  serviceName: 'support-service',
  ...sdkOptions(processor),
  // Listing processors turns off NodeSDK's own exporter, so the existing backend is listed too.
  spanProcessors: [processor, new tracing.BatchSpanProcessor(new OTLPTraceExporter())],
});
sdk.start();
instrumentOpenAIAgents();

// The tenant comes from authentication, never from anything that the caller merely claims.
const tenants = new Map(Object.entries(JSON.parse(process.env.TENANTS_BY_TOKEN)));
const agent = new Agent({ name: 'Support', instructions: 'Answer briefly.', model: 'gpt-4o-mini' });
// All tenants share the provider's rate limit.
const queue = new PQueue({ concurrency: Number(process.env.CONCURRENCY ?? 8) });

const MONTHLY_USD = Number(process.env.MONTHLY_USD ?? 100);
const REQUEST_USD = 0.5;
// A real service keeps these in its database.
const spent = new Map();
const monthOf = (orgId) => `${new Date().toISOString().slice(0, 7)} ${orgId}`;
processor.on('cost.record', ({ org_id, payload, metadata }) => {
  const usd = payload.cost.api_cost_usd === 'unavailable' ? (metadata?.estimate_usd ?? 0) : payload.cost.api_cost_usd;
  spent.set(monthOf(org_id), (spent.get(monthOf(org_id)) ?? 0) + usd);
});

function runWithinCap(orgId, question) {
  const left = Math.max(0, MONTHLY_USD - (spent.get(monthOf(orgId)) ?? 0));
  return withBudget({ usd: Math.min(left, REQUEST_USD) }, (signal) => run(agent, question, { signal }));
}

async function answer(orgId, request, response) {
  try {
    const question = await text(request);
    const job = () => withLabels({ feature: 'support' }, () => runWithinCap(orgId, question));
    // A waiting job is started by the one before it. Unless it is bound, it runs as that job's tenant.
    const { finalOutput } = await queue.add(AsyncLocalStorage.bind(job));
    response.writeHead(200, { 'content-type': 'text/plain; charset=utf-8' }).end(finalOutput);
  } catch (error) {
    response.writeHead(error instanceof BudgetExceededError ? 402 : 502).end();
  }
}

const server = createServer((request, response) => {
  const orgId = tenants.get(request.headers.authorization?.replace('Bearer ', ''));
  if (!orgId) return response.writeHead(401).end();
  withOrg(orgId, () =>
    trace
      .getTracer('service')
      .startActiveSpan('POST /', (span) => answer(orgId, request, response).finally(() => span.end())),
  );
});
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
// Not `once`: the Agents SDK exits the process on SIGTERM if it finds no other listener.
process.on('SIGTERM', () => server.close(() => sdk.shutdown()));
