import type { ContextManager } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { checkOptions, Rule } from '../../core/options.js';
import { agentContextManager } from '../context/context-manager.js';
import { keepAgentRuns, recordUnsampled, type Sampler } from '../context/sampler.js';
import type { SpanLimits } from '../context/sdk-tracer.js';
import { reportToAll } from '../runtime/problems.js';
import type { AgentEventProcessor } from './agent-event-processor.js';
import { samplerFromEnv } from './env-sampler.js';
import { MIN_VALUE_LENGTH } from './setup-check.js';

// Some libraries spend several attributes on each message of a prompt, and set the usage last.
const ATTRIBUTE_COUNT_LIMIT = 100_000;

export interface SdkOptions<Processor> {
  spanProcessors: Processor[];
  sampler: Sampler;
  contextManager: ContextManager;
  spanLimits: SpanLimits;
}

/**
 * Options for `NodeSDK` under which no library's model call is lost. `sampler` decides on the spans outside agent
 * runs; the default is the one that `OTEL_TRACES_SAMPLER` names.
 */
export function sdkOptions<Processor extends Pick<AgentEventProcessor, 'onStart' | 'onEnd'>>(
  processor: Processor,
  options: { sampler?: Sampler } = {},
): SdkOptions<Processor> {
  if (typeof processor?.onEnd !== 'function') throw new TypeError('sdkOptions takes an AgentEventProcessor first');
  checkOptions('sdkOptions', options, { sampler: Rule.withMethod('shouldSample', 'an OpenTelemetry Sampler') });
  return {
    spanProcessors: [processor],
    // A span may show only as it ends that it was a model call, so none goes unrecorded.
    sampler: recordUnsampled(keepAgentRuns(options.sampler ?? samplerFromEnv(reportToAll))),
    contextManager: agentContextManager(new AsyncLocalStorageContextManager()),
    spanLimits: spanLimits(),
  };
}

/** The SDK takes a limit that is left out here from the environment. */
function spanLimits(): SpanLimits {
  const { OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT: forSpans, OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: forAll } = process.env;
  const length = Number(forSpans?.trim() || forAll);
  const cutsNames = length > 0 && length < MIN_VALUE_LENGTH;
  return {
    attributeCountLimit: ATTRIBUTE_COUNT_LIMIT,
    ...(cutsNames && { attributeValueLengthLimit: MIN_VALUE_LENGTH }),
  };
}
