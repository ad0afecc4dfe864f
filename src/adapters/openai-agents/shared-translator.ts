import { addSpanFinder } from '../../tracer/context/ambient.js';
import { shared } from '../../tracer/runtime/globals.js';
import { Translator } from './translator.js';

export function sharedTranslator(): Translator {
  return shared('openai-agents', () => {
    const translator = new Translator();
    addSpanFinder(() => translator.currentScope()?.activity);
    return translator;
  });
}
