import { type Tracer, type TracerProvider, trace } from '@opentelemetry/api';
import { type OptionRules, Rule } from '../../core/options.js';
import type { Report } from '../../core/problem.js';
import { livePolicies, type Policy } from '../context/policy.js';
import { recordingAlways } from '../context/sdk-tracer.js';
import { reportToAll } from '../runtime/problems.js';

/** The instrumentation scope of the spans that we make. */
export const SCOPE_NAME = 'spanledger';

export interface AdapterOptions {
  /** Default: the global provider. */
  tracerProvider?: TracerProvider;
}

export const ADAPTER_OPTIONS: OptionRules<AdapterOptions> = {
  tracerProvider: Rule.withMethod('getTracer', 'an OpenTelemetry TracerProvider'),
};

export interface SourceOptions extends AdapterOptions {
  framework: string;
  /** The provider of a model call that names none, and whose model id does not give it away. */
  provider?: string;
}

/** An adapter or manual recorder: who makes spans, and where they go. */
export class Source {
  readonly framework: string;
  readonly provider: string | undefined;
  /** The policy last seen on this source's spans. */
  lastPolicy: Policy | undefined;
  readonly #tracerProvider: TracerProvider | undefined;

  constructor({ framework, provider, tracerProvider }: SourceOptions) {
    this.framework = framework;
    this.provider = provider;
    this.#tracerProvider = tracerProvider;
  }

  /** Tells the processor that this source's spans go to, once one has shown which that is. */
  readonly report: Report = (kind, message, cause) => {
    const policy = this.lastPolicy;
    (policy && livePolicies.has(policy) ? policy.report : reportToAll)(kind, message, cause);
  };

  /** Looked up for each run, since the global provider may be registered or replaced later. */
  tracer(): Tracer {
    return recordingAlways((this.#tracerProvider ?? trace).getTracer(SCOPE_NAME));
  }
}
