import type { BedrockAgentRuntimeClient, ResponseStream } from '@aws-sdk/client-bedrock-agent-runtime';
import { context } from '@opentelemetry/api';
import { checkOptions } from '../../core/options.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { watchAbortSignal } from './compat.js';
import { Invocation } from './invocation.js';
import type { AgentRequest } from './request.js';

const MIDDLEWARE = 'spanledgerMiddleware';
const COMMANDS = new Set<unknown>(['InvokeAgentCommand', 'InvokeInlineAgentCommand']);
const CALL = 'A Bedrock agent call';

/** An inline agent's events have the same shape, less the agent's ids. */
type Completion = AsyncIterable<ResponseStream>;
export type BedrockClient = Pick<BedrockAgentRuntimeClient, 'config' | 'middlewareStack'>;

/** Traces the client's `InvokeAgent` and `InvokeInlineAgent` calls. Returns the same client. */
export function instrumentBedrock<Client extends BedrockClient>(client: Client, options: AdapterOptions = {}): Client {
  if (typeof client?.middlewareStack?.add !== 'function') {
    throw new TypeError('instrumentBedrock needs a BedrockAgentRuntimeClient');
  }
  checkOptions('instrumentBedrock', options, ADAPTER_OPTIONS);
  const source = new Source({ framework: 'bedrock_agents', tracerProvider: options.tracerProvider });
  if (client.middlewareStack.identify().some((entry) => entry.startsWith(MIDDLEWARE))) return client;

  const abortSignal = watchAbortSignal(client);
  client.middlewareStack.add(
    (next, { commandName }) => {
      if (!COMMANDS.has(commandName)) return next;
      const signal = abortSignal();
      return async (args) => {
        const asked = args.input as AgentRequest;
        const request = { ...asked, enableTrace: asked.enableTrace ?? true };
        // A missing region is the SDK's to report, from the call itself.
        const region = await client.config.region().catch(() => undefined);
        const invocation = guarded(CALL, () => new Invocation(source, request, region, signal));
        if (!invocation) return next(args);
        try {
          const result = await context.with(invocation.context, () => next({ ...args, input: request }));
          const output = result.output as { completion?: Completion };
          if (output.completion) output.completion = observed(output.completion, invocation, !asked.enableTrace);
          else guarded(CALL, () => invocation.end({}));
          return result;
        } catch (error) {
          guarded(CALL, () => invocation.end({ error }));
          throw error;
        }
      };
    },
    { step: 'initialize', name: MIDDLEWARE },
  );
  return client;
}

/** The same events, read at the caller's pace. `hidesTraces` keeps out the events that the caller did not ask for. */
function observed(events: Completion, invocation: Invocation, hidesTraces: boolean): Completion {
  let first: ResponseStream | undefined;
  async function* read(): AsyncIterator<ResponseStream> {
    let ending: Ending = { status: 'cancelled' };
    try {
      for await (const event of events) {
        // The SDK repeats the first event to a second loop.
        if (event !== first) guarded(CALL, () => invocation.read(event));
        first ??= event;
        if (!(hidesTraces && event.trace)) yield event;
      }
      ending = {};
    } catch (error) {
      ending = { error };
      throw error;
    } finally {
      guarded(CALL, () => invocation.end(ending));
    }
  }
  return { [Symbol.asyncIterator]: read };
}
