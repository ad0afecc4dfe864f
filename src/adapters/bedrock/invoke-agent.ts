import type { ResponseStream } from '@aws-sdk/client-bedrock-agent-runtime';
import { context } from '@opentelemetry/api';
import { guarded } from '../../tracer/runtime/problems.js';
import { Invocation } from './invocation.js';
import { CALL, type Command, observed, type Result, sendFor } from './middleware.js';
import type { AgentRequest } from './request.js';
import { wantedTurns } from './turns.js';

/** `InvokeAgent` and `InvokeInlineAgent`. An inline agent's events have the same shape, less the agent's ids. */
export async function invokeAgent({ args, next, source, signal, region }: Command): Promise<Result> {
  const asked = args.input as AgentRequest;
  const request = { ...asked, enableTrace: asked.enableTrace ?? true };
  // A missing region is the SDK's to report, from the call itself.
  const regionName = await region().catch(() => undefined);
  const invocation = guarded(CALL, () => new Invocation(source, request, regionName, wantedTurns.get(asked)));
  if (!invocation) return next(args);

  const result = await sendFor(invocation, signal, () =>
    context.with(invocation.context, () => next({ ...args, input: request })),
  );
  const events = result.output.completion as AsyncIterable<ResponseStream> | undefined;
  const isUnasked = (event: ResponseStream): boolean => !asked.enableTrace && event.trace !== undefined;
  if (events) result.output.completion = observed(events, invocation, signal, isUnasked);
  else guarded(CALL, () => invocation.end({}));
  return result;
}
