import { Ledger } from '../events/attributes.js';
import { kindOf, type SpanAttributes } from '../events/span-record.js';
import type { ContentCapture } from '../record/content.js';
import type { SpanView } from './span-view.js';
import { allowedValue } from './view-content.js';

const NOT_CONTENT =
  /^(gen_ai\.(operation\.name|provider\.name|conversation\.id|agent\.(id|name)|tool\.(name|type|call\.id)|request\.model|response\.(id|model|finish_reasons)|usage\..+)|error\.type|server\.(address|port))$/;

/** Whether another library made this span about a model, tool or agent. */
export function isForeignGenAi(attributes: SpanAttributes): boolean {
  for (const key in attributes) if (key.startsWith('gen_ai.')) return true;
  return false;
}

/** Gives another library's span our shape. It may keep prompts under any key, so only known keys are not content. */
export function adoptForeign(view: SpanView, content: ContentCapture | undefined): void {
  const kind = kindOf(view.attributes) ?? 'step';
  const attributes: SpanView['attributes'] = {
    [Ledger.kind]: kind,
    [Ledger.framework]: view.instrumentationScope.name,
  };
  for (const [key, value] of Object.entries(view.attributes)) {
    if (key.startsWith('spanledger.') || (kind !== 'model' && key.startsWith('gen_ai.usage.'))) continue;
    const allowed = NOT_CONTENT.test(key) ? value : allowedValue(key, value, content);
    if (allowed !== undefined) attributes[key] = allowed;
  }
  view.attributes = attributes;
}
