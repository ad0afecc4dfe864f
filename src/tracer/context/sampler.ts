import { type Attributes, type Context, type Link, type SpanKind, type TraceState, trace } from '@opentelemetry/api';
import { kindOf } from '../../core/events/span-record.js';
import { bindingOf } from './binding.js';

/** The SDK's `Sampler`. */
export interface Sampler {
  shouldSample(
    context: Context,
    traceId: string,
    name: string,
    kind: SpanKind,
    attributes: Attributes,
    links: Link[],
  ): { decision: number; attributes?: Readonly<Attributes>; traceState?: TraceState };
  toString(): string;
}

const RECORD_AND_SAMPLED = 2;
// Some libraries set their attributes only after the sampler has been asked.
const GEN_AI_NAME =
  /^(chat|generate_content|text_completion|embeddings|execute_tool|invoke_agent|invoke_workflow)( |$)|^ai\./;

/** Keeps every agent span, ours or another library's, with its descendants, and leaves the rest to `sampler`. */
export function keepAgentRuns(sampler: Sampler): Sampler {
  return {
    shouldSample(context, traceId, name, kind, attributes, links) {
      const keep = kindOf(attributes) || bindingOf(trace.getSpan(context))?.run || GEN_AI_NAME.test(name);
      return keep
        ? { decision: RECORD_AND_SAMPLED }
        : sampler.shouldSample(context, traceId, name, kind, attributes, links);
    },
    toString: () => `KeepAgentRuns{${sampler}}`,
  };
}
