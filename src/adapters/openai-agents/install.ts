import { addTraceProcessor, getGlobalTraceProvider, setTraceProcessors, setTracingDisabled } from '@openai/agents';
import { checkOptions, Rule } from '../../core/options.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { hearCompactions } from './compaction.js';
import { afterCopyLoads, filterUploads } from './compat.js';
import { hearModels } from './hear-models.js';
import { hearRealtime } from './hear-realtime.js';
import { hearRuns } from './hear-runs.js';
import { hearOtherCopies } from './other-copies.js';
import { sharedTranslator } from './shared-translator.js';
import type { Translator } from './translator.js';

export interface OpenAIAgentsOptions extends AdapterOptions {
  /** Keeps the trace processors registered so far, the SDK's upload to OpenAI among them. Default: false. */
  keepOtherProcessors?: boolean;
}

export function sourceFor({ tracerProvider }: AdapterOptions): Source {
  return new Source({ framework: 'openai_agents', provider: 'openai', tracerProvider });
}

/** Traces every run of the OpenAI Agents SDK in this process. */
export function instrumentOpenAIAgents(options: OpenAIAgentsOptions = {}): void {
  checkOptions('instrumentOpenAIAgents', options, { ...ADAPTER_OPTIONS, keepOtherProcessors: Rule.boolean });
  const translator = sharedTranslator();
  translator.source = sourceFor(options);
  register(translator, options.keepOtherProcessors ?? false);
}

/** Lets a runner's runs be heard, without tracing other runs or silencing a processor that is in use. */
export function listeningTranslator(): Translator {
  const translator = sharedTranslator();
  if (!translator.registered) register(translator, getGlobalTraceProvider().createTrace({}).toJSON() !== null);
  filterUploads((traceId) => !translator.runnersTraces.has(traceId));
  return translator;
}

function register(translator: Translator, keepOthers: boolean): void {
  hearRuns();
  hearModels();
  hearCompactions();
  hearRealtime();
  afterCopyLoads(() => {
    const { registered } = translator;
    return () => {
      hearOtherCopies();
      if (registered) register(translator, registered === 'last');
    };
  });
  if (keepOthers) {
    if (!translator.registered) addTraceProcessor(translator);
    translator.registered ??= 'last';
  } else if (translator.registered !== 'first') {
    setTraceProcessors([translator]);
    translator.registered = 'first';
    // Tracing is off under NODE_ENV=test, and wherever it was switched off to stop the upload, which is now gone.
    setTracingDisabled(false);
  }
}
