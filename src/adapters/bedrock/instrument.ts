import { checkOptions } from '../../core/options.js';
import { budgetRefusal } from '../../tracer/recorder/budget-check.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { invokeAgentRuntime, passTraceContext } from './agent-runtime.js';
import { watchAbortSignal } from './compat.js';
import { invokeHarness } from './harness.js';
import { invokeAgent } from './invoke-agent.js';
import type { Command, Result } from './middleware.js';
import { converse, invokeModel } from './runtime.js';
import { callUnmetered } from './unseen-calls.js';

/** A `BedrockRuntimeClient`, `BedrockAgentCoreClient` or `BedrockAgentRuntimeClient`. */
export interface BedrockClient {
  config: { region(): Promise<string> };
  // biome-ignore lint/suspicious/noExplicitAny: each client's stack is typed by that client's own commands
  middlewareStack: { add(middleware: any, options: any): void; identify(): string[] };
}

type Handlers = Record<string, [framework: string, handle: (command: Command) => Promise<Result>] | undefined>;

/** A hosted agent makes its calls out of reach, so a budget can refuse only its start. */
const unlessRefused = (handle: (command: Command) => Promise<Result>) => (command: Command) => {
  const refusal = budgetRefusal(command.source);
  return refusal ? Promise.reject(refusal) : handle(command);
};

const AROUND_COMMAND: Handlers = {
  InvokeAgentCommand: ['bedrock_agents', unlessRefused(invokeAgent)],
  InvokeInlineAgentCommand: ['bedrock_agents', unlessRefused(invokeAgent)],
  InvokeHarnessCommand: ['bedrock_agentcore', unlessRefused(invokeHarness)],
  InvokeAgentRuntimeCommand: ['bedrock_agentcore', unlessRefused(invokeAgentRuntime)],
  InvokeFlowCommand: ['bedrock_agents', unlessRefused(callUnmetered)],
  RerankCommand: ['bedrock_agents', unlessRefused(callUnmetered)],
  RetrieveAndGenerateCommand: ['bedrock_agents', unlessRefused(callUnmetered)],
  RetrieveAndGenerateStreamCommand: ['bedrock_agents', unlessRefused(callUnmetered)],
  StartAsyncInvokeCommand: ['bedrock_runtime', unlessRefused(callUnmetered)],
  InvokeModelWithBidirectionalStreamCommand: ['bedrock_runtime', unlessRefused(callUnmetered)],
};

const AROUND_ATTEMPT: Handlers = {
  ConverseCommand: ['bedrock_runtime', converse],
  ConverseStreamCommand: ['bedrock_runtime', converse],
  InvokeModelCommand: ['bedrock_runtime', invokeModel],
  InvokeModelWithResponseStreamCommand: ['bedrock_runtime', invokeModel],
  InvokeAgentRuntimeCommand: ['bedrock_agentcore', passTraceContext],
};

const MIDDLEWARE = 'spanledgerMiddleware';

/** Traces the client's calls to models and to hosted agents. Returns the same client. */
export function instrumentBedrock<Client extends BedrockClient>(client: Client, options: AdapterOptions = {}): Client {
  if (typeof client?.middlewareStack?.add !== 'function') {
    throw new TypeError(
      'instrumentBedrock needs a BedrockRuntimeClient, BedrockAgentCoreClient or BedrockAgentRuntimeClient',
    );
  }
  checkOptions('instrumentBedrock', options, ADAPTER_OPTIONS);
  if (client.middlewareStack.identify().some((entry) => entry.startsWith(MIDDLEWARE))) return client;

  const abortSignal = watchAbortSignal(client);
  const region = (): Promise<string> => client.config.region();
  // All the commands of one client are of one framework.
  let clientSource: Source | undefined;
  const middlewareOf =
    (handlers: Handlers) =>
    (next: Command['next'], { commandName = '' }): Command['next'] => {
      const handler = handlers[commandName];
      if (!handler) return next;
      const [framework, handle] = handler;
      clientSource ??= new Source({ framework, tracerProvider: options.tracerProvider });
      const command = { next, source: clientSource, signal: abortSignal(), region };
      return (args) => handle({ ...command, args });
    };
  client.middlewareStack.add(middlewareOf(AROUND_COMMAND), { step: 'initialize', name: MIDDLEWARE });
  // Inside the retries and the signing, and outside the parsing of the reply.
  client.middlewareStack.add(middlewareOf(AROUND_ATTEMPT), {
    step: 'deserialize',
    priority: 'high',
    name: `${MIDDLEWARE}Attempt`,
  });
  return client;
}
