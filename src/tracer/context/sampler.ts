import { type Attributes, type Context, type Link, type SpanKind, type TraceState, trace } from '@opentelemetry/api';
import { kindOf } from '../../core/events/span-record.js';
import { isForeignGenAi } from '../../core/genai/libraries/recognise.js';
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

/** The SDK's `SamplingDecision`. Processors see a span that is only recorded, and the SDK's do not export it. */
export const Decision = { drop: 0, recordOnly: 1, sample: 2 } as const;

// Some libraries set their attributes only after the sampler has been asked.
const GEN_AI_NAME =
  /^(chat|generate_content|text_completion|embeddings|execute_tool|invoke_agent|invoke_workflow)( |$)|^ai\./;

/** Samples every agent span, ours or another library's, with its descendants, and leaves the rest to `sampler`. */
export function keepAgentRuns(sampler: Sampler): Sampler {
  return {
    shouldSample(context, traceId, name, kind, attributes, links) {
      const keep =
        kindOf(attributes) ||
        bindingOf(trace.getSpan(context))?.run ||
        GEN_AI_NAME.test(name) ||
        isForeignGenAi({ name, attributes });
      return keep
        ? { decision: Decision.sample }
        : sampler.shouldSample(context, traceId, name, kind, attributes, links);
    },
    toString: () => `KeepAgentRuns{${sampler}}`,
  };
}

/** Records, without sampling them, the spans that `sampler` would drop. */
export function recordUnsampled(sampler: Sampler): Sampler {
  return {
    shouldSample(context, traceId, name, kind, attributes, links) {
      const result = sampler.shouldSample(context, traceId, name, kind, attributes, links);
      return result.decision === Decision.drop ? { ...result, decision: Decision.recordOnly } : result;
    },
    toString: () => `RecordUnsampled{${sampler}}`,
  };
}
