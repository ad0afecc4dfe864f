import type { Tracer } from '@opentelemetry/api';
import { globalKey } from '../runtime/globals.js';
import { recordUnsampled, type Sampler } from './sampler.js';

// The API gives a processor no say in sampling, and no way to ask about it. This file alone uses the private fields
// of the SDK's tracer, which are the same in Tracer.js of @opentelemetry/sdk-trace 2.12 and 3.2.

const RECORDS_UNSAMPLED = globalKey('records-unsampled');

interface SdkTracer {
  _sampler?: Sampler & { [RECORDS_UNSAMPLED]?: true };
  readonly _spanLimits?: SpanLimits;
  readonly _spanProcessor?: { readonly _spanProcessors?: readonly unknown[] };
}

export interface SpanLimits {
  attributeCountLimit?: number;
  attributeValueLengthLimit?: number;
}

export interface ProviderSettings {
  sampler: Sampler;
  limits: SpanLimits;
}

/** Makes a tracer of ours record what its provider's sampler drops. The provider's other tracers are left as they are. */
export function recordingAlways(tracer: Tracer): Tracer {
  const sdkTracer = tracer as SdkTracer;
  const sampler = sdkTracer._sampler;
  if (sampler && !sampler[RECORDS_UNSAMPLED]) {
    sdkTracer._sampler = { ...recordUnsampled(sampler), [RECORDS_UNSAMPLED]: true };
  }
  return tracer;
}

/** The settings of the tracer's provider, if that is the SDK's and has this processor. */
export function settingsOf(tracer: Tracer, processor: object): ProviderSettings | undefined {
  const { _sampler: sampler, _spanLimits: limits = {}, _spanProcessor: processors } = tracer as SdkTracer;
  return sampler && processors?._spanProcessors?.includes(processor) ? { sampler, limits } : undefined;
}
