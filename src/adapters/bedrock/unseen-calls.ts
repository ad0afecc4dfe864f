import { fieldsOf, nameOf } from '../../core/genai/formats/fields.js';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { CALL, type Command, type Result, sendFor } from './middleware.js';

/** Whether a hosted agent works on after its stream has ended like this. An error with a `$fault` is the service's own. */
export function serviceGoesOn({ status, error }: Ending, heardFrom: boolean): boolean {
  return error === undefined ? status !== undefined : heardFrom && !fieldsOf(error).$fault;
}

/** One call without usage stands for those that the agent makes unseen, so that reports show that usage is missing. */
export function recordUnseenCalls(agent: Activity, { status }: Ending, atMillis?: number): ModelSpan {
  const span = new ModelSpan(agent, { provider: 'aws_bedrock', startMillis: atMillis });
  span.end({ status: status === 'cancelled' ? status : 'incomplete', endMillis: span.startMillis });
  return span;
}

/** A command that runs models, and whose reply tells nothing that can be priced, is a call without usage. */
export async function callUnmetered({ args, next, source, signal }: Command): Promise<Result> {
  const model = nameOf(fieldsOf(args.input).modelId);
  const span = guarded(CALL, () => new ModelSpan(source, { model, provider: 'aws_bedrock' }));
  if (!span) return next(args);
  const result = await sendFor(span, signal, () => next(args));
  guarded(CALL, () => span.end());
  return result;
}
