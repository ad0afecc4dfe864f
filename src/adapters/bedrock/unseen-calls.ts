import { fieldsOf } from '../../core/genai/formats/fields.js';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';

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
