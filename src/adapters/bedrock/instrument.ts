import type { BedrockAgentRuntimeClient } from '@aws-sdk/client-bedrock-agent-runtime';
import { context } from '@opentelemetry/api';
import type { Ending } from '../../tracer/recorder/activity.js';
import { type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { Invocation, type StreamEvent } from './invocation.js';
import type { AgentRequest } from './request.js';

const MIDDLEWARE = 'spanledgerMiddleware';
const COMMANDS = new Set<unknown>(['InvokeAgentCommand', 'InvokeInlineAgentCommand']);
const CALL = 'A Bedrock agent call';

export type BedrockClient = Pick<BedrockAgentRuntimeClient, 'config' | 'middlewareStack'>;

/** Traces the client's `InvokeAgent` and `InvokeInlineAgent` calls. Returns the same client. */
export function instrumentBedrock<Client extends BedrockClient>(client: Client, options: AdapterOptions = {}): Client {
  if (typeof client?.middlewareStack?.add !== 'function') {
    throw new TypeError('instrumentBedrock needs a BedrockAgentRuntimeClient');
  }
  const source = new Source({ framework: 'bedrock_agents', tracerProvider: options.tracerProvider });
  if (client.middlewareStack.identify().some((entry) => entry.startsWith(MIDDLEWARE))) return client;

  client.middlewareStack.add(
    (next, { commandName, __smithy_context: call }) => {
      if (!COMMANDS.has(commandName)) return next;
      const signal = call?.abortSignal as { aborted: boolean } | undefined;
      return async (args) => {
        const asked = args.input as AgentRequest;
        const request = { ...asked, enableTrace: asked.enableTrace ?? true };
        // A missing region is the SDK's to report, from the call itself.
        const region = await client.config.region().catch(() => undefined);
        const invocation = guarded(CALL, () => new Invocation(source, request, region, signal));
        if (!invocation) return next(args);
        try {
          const result = await context.with(invocation.context, () => next({ ...args, input: request }));
          const output = result.output as { completion?: AsyncIterable<StreamEvent> };
          if (output.completion)
            output.completion = new ObservedStream(output.completion, invocation, !asked.enableTrace);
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

/** The same stream, read at the caller's pace. `hidesTraces` keeps out the events that the caller did not ask for. */
class ObservedStream implements AsyncIterable<StreamEvent> {
  readonly #completion: AsyncIterable<StreamEvent>;
  readonly #invocation: Invocation;
  readonly #hidesTraces: boolean;
  #first: StreamEvent | undefined;

  constructor(completion: AsyncIterable<StreamEvent>, invocation: Invocation, hidesTraces: boolean) {
    this.#completion = completion;
    this.#invocation = invocation;
    this.#hidesTraces = hidesTraces;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<StreamEvent> {
    let ending: Ending = { status: 'cancelled' };
    try {
      for await (const event of this.#completion) {
        // The SDK repeats the first event to a second loop.
        if (event !== this.#first) guarded(CALL, () => this.#invocation.read(event));
        this.#first ??= event;
        if (!(this.#hidesTraces && event.trace)) yield event;
      }
      ending = {};
    } catch (error) {
      ending = { error };
      throw error;
    } finally {
      guarded(CALL, () => this.#invocation.end(ending));
    }
  }
}
