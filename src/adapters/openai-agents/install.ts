import { addTraceProcessor, getGlobalTraceProvider, setTraceProcessors, setTracingDisabled } from '@openai/agents';
import { checkOptions, Rule } from '../../core/options.js';
import { addSpanFinder } from '../../tracer/context/ambient.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { shared } from '../../tracer/runtime/globals.js';
import { isFromLoadingCopy } from './compat.js';
import { listenToRunners } from './run-signals.js';
import { Translator } from './translator.js';

export interface OpenAIAgentsOptions extends AdapterOptions {
  /** Keeps the trace processors registered so far, the SDK's upload to OpenAI among them. Default: false. */
  keepOtherProcessors?: boolean;
}

export function sourceFor({ tracerProvider }: AdapterOptions): Source {
  return new Source({ framework: 'openai_agents', provider: 'openai', tracerProvider });
}

export function sharedTranslator(): Translator {
  return shared('openai-agents', () => {
    const translator = new Translator();
    addSpanFinder(() => translator.currentScope()?.activity);
    // No hook says who replaces the processors, and a second copy of the SDK does so as it loads.
    const provider = getGlobalTraceProvider();
    const setProcessors = provider.setProcessors.bind(provider);
    provider.setProcessors = (processors) => {
      const { registered } = translator;
      setProcessors(processors);
      if (isFromLoadingCopy(processors) && registered) register(translator, registered === 'last');
    };
    return translator;
  });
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
  return translator;
}

function register(translator: Translator, keepOthers: boolean): void {
  listenToRunners();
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
