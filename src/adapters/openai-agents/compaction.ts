import type { RequestUsage } from '@openai/agents';
import { readOpenAiUsage } from '../../core/genai/formats/openai-usage.js';
import { sellerAt } from '../../core/pricing/sellers.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { aroundCompactions, compactionTargetOf } from './compat.js';
import { sharedTranslator } from './shared-translator.js';

/** A session's compaction is a model call for which the SDK opens no span. */
export function hearCompactions(): void {
  aroundCompactions(async (session, _args, proceed) => {
    const startMillis = nowMillis();
    const result = await proceed();
    if (result) guarded('A compaction', () => record(session, result.usage, startMillis));
    return result;
  });
}

function record(session: object, used: RequestUsage, startMillis: number): void {
  const translator = sharedTranslator();
  const scope = translator.currentScope();
  // A run compacts after its last agent has ended; the application may do it at any time.
  const run = scope?.tool ? undefined : scope?.invocation;
  const owner = run?.visits.at(-1)?.activity ?? scope?.activity ?? translator.source;
  if (!owner) return;
  const billing = readOpenAiUsage({
    input_tokens: used.inputTokens,
    output_tokens: used.outputTokens,
    total_tokens: used.totalTokens,
    input_tokens_details: used.inputTokensDetails,
    output_tokens_details: used.outputTokensDetails,
  });
  const { model, baseUrl } = compactionTargetOf(session);
  new ModelSpan(owner, { model, ...sellerAt(baseUrl), startMillis }).end(billing);
  if (billing.usage) run?.compactions.push(billing.usage);
}
