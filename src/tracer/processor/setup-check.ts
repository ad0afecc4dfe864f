import { type Context, ROOT_CONTEXT, SpanKind, TraceFlags, trace } from '@opentelemetry/api';
import { GenAi } from '../../core/events/attributes.js';
import type { Report } from '../../core/problem.js';
import { Decision, type Sampler } from '../context/sampler.js';
import { type ProviderSettings, settingsOf } from '../context/sdk-tracer.js';
import { SCOPE_NAME } from '../recorder/source.js';

/** Room for any model's name or reply's id. */
export const MIN_VALUE_LENGTH = 256;
const DEFAULT_ATTRIBUTE_COUNT = 128;
// The last that a ratio sampler would choose.
const TRACE_ID = 'ffffffff000000000000000000000000';

/** Reports, once, a global provider whose settings would lose other libraries' calls. */
export class SetupCheck {
  readonly #processor: object;
  readonly #report: Report;
  #done = false;

  constructor(processor: object, report: Report) {
    this.#processor = processor;
    this.#report = report;
  }

  /** For settings that the application chose. */
  atStart(): void {
    this.#check(chosenRisk);
  }

  /** For the SDK's defaults too, which harm only an application that has such a library. */
  atOtherLibrary(): void {
    this.#check((settings) => chosenRisk(settings) ?? defaultRisk(settings));
    this.#done = true;
  }

  #check(riskOf: (settings: ProviderSettings) => string | undefined): void {
    if (this.#done) return;
    const settings = settingsOf(trace.getTracer(`${SCOPE_NAME}.setup`), this.#processor);
    const risk = settings && riskOf(settings);
    if (!risk) return;
    this.#done = true;
    this.#report('calls_at_risk', `${risk}. Start the SDK with sdkOptions(processor) to keep them`);
  }
}

function chosenRisk({ sampler, limits }: ProviderSettings): string | undefined {
  const { attributeCountLimit: count = Infinity, attributeValueLengthLimit: length = Infinity } = limits;
  if (dropsCall(sampler, ROOT_CONTEXT)) return 'The sampler drops model calls that other libraries trace';
  if (count < DEFAULT_ATTRIBUTE_COUNT || (length > 0 && length < MIN_VALUE_LENGTH)) {
    return 'The attribute limits cut the usage or the model from calls that other libraries trace';
  }
  return undefined;
}

function defaultRisk({ sampler }: ProviderSettings): string | undefined {
  const caller = { traceId: TRACE_ID, spanId: TRACE_ID.slice(0, 16), traceFlags: TraceFlags.NONE, isRemote: true };
  if (!dropsCall(sampler, trace.setSpanContext(ROOT_CONTEXT, caller))) return undefined;
  return "When a caller's traceparent is unsampled, the sampler drops model calls that other libraries trace";
}

function dropsCall(sampler: Sampler, context: Context): boolean {
  const attributes = { [GenAi.operation]: 'chat' };
  return sampler.shouldSample(context, TRACE_ID, 'chat', SpanKind.CLIENT, attributes, []).decision === Decision.drop;
}
