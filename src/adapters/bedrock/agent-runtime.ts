import { Readable } from 'node:stream';
import { Spanledger } from '../../core/events/attributes.js';
import { fieldsOf, nameOf, textOf } from '../../core/genai/formats/fields.js';
import { parseArguments } from '../../core/genai/parts.js';
import { traceHeaders } from '../../tracer/context/trace-headers.js';
import { currentActivity, type Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { within } from '../../tracer/recorder/recorder.js';
import type { Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { CALL, type Command, type Result, sendFor, unlessAborted } from './middleware.js';
import { wantedTurns } from './turns.js';

/** Starts the run of an AgentCore runtime or harness. It is named by the ARN's last part, which has no account id. */
export function startHostedRun(source: Source, arn: unknown, sessionId: unknown): AgentSpan {
  const id = textOf(arn).split('/').at(-1) || 'unnamed';
  return new AgentSpan(source, { name: id, id, conversationId: nameOf(sessionId) });
}

/** `InvokeAgentRuntime`: a run that lasts until its reply has been read. The reply is the hosted agent's own bytes. */
export async function invokeAgentRuntime({ args, next, source, signal }: Command): Promise<Result> {
  const { agentRuntimeArn, runtimeSessionId, payload, contentType } = fieldsOf(args.input);
  const run = guarded(CALL, () => startHostedRun(source, agentRuntimeArn, runtimeSessionId));
  if (!run) return next(args);
  wantedTurns.get(args.input)?.push({ span: run });
  if (run.content && /^$|json|^text\//.test(textOf(contentType))) {
    const text = payload instanceof Uint8Array ? new TextDecoder().decode(payload) : textOf(payload);
    guarded(CALL, () => run.setContent(Spanledger.input, parseArguments(text)));
  }

  const result = await sendFor(run, signal, () => within(run, () => next(args)));
  const body = result.output.response;
  const end = (ending: Ending): void => guarded(CALL, () => run.end(unlessAborted(ending, signal)));
  if (body instanceof Readable && !body.closed) {
    // Neither listener starts the stream, or keeps an error from being thrown.
    body.once('end', () => end({}));
    body.once('close', () => end(body.errored ? { error: body.errored } : { status: 'cancelled' }));
  } else end({});
  return result;
}

/** Runs after signing: OpenTelemetry's HTTP instrumentation rewrites these headers, which would break a signature over them. */
export function passTraceContext({ args, next }: Command): Promise<Result> {
  const span = currentActivity()?.span;
  if (span && args.request && !fieldsOf(args.input).traceParent)
    Object.assign(args.request.headers, traceHeaders(span));
  return next(args);
}
