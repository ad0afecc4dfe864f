import { total } from '../../total.js';
import type { Billing } from '../billing.js';
import { completeFromTotal } from '../token-total.js';
import { countOf, fieldsOf, listOf, nameOf, unlessEmpty } from './fields.js';

/** Reads `usageMetadata`, also the Live API's. Gemini leaves out counts that are zero. */
export function readGeminiUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const prompt = countOf(block.promptTokenCount);
  const serviceTier = nameOf(block.serviceTier ?? block.trafficType);
  if (prompt === undefined) return { serviceTier };

  const inputTokens = prompt + (countOf(block.toolUsePromptTokenCount) ?? 0);
  const answer = countOf(block.candidatesTokenCount ?? block.responseTokenCount) ?? 0;
  const thoughts = countOf(block.thoughtsTokenCount);
  const totalTokens = countOf(block.totalTokenCount);
  // Some endpoints count thoughts within the answer, which the total shows.
  const answerHasThoughts = totalTokens === inputTokens + answer && answer >= (thoughts ?? 0);
  const input = [block.promptTokensDetails, block.toolUsePromptTokensDetails];
  const output = [block.candidatesTokensDetails ?? block.responseTokensDetails];
  const media = (modality: RegExp): (number | undefined)[] => {
    const sent = tokensOf(input, modality);
    const cached = sent && block.cacheTokensDetails ? (tokensOf([block.cacheTokensDetails], modality) ?? 0) : undefined;
    return [sent, cached, tokensOf(output, modality)];
  };
  const [inputAudioTokens, cachedAudioTokens, outputAudioTokens] = media(/AUDIO/);
  const [inputImageTokens, cachedImageTokens, outputImageTokens] = media(/IMAGE|DOCUMENT/);
  const [inputVideoTokens, cachedVideoTokens, outputVideoTokens] = media(/VIDEO/);
  const usage = unlessEmpty({
    inputTokens,
    outputTokens: answerHasThoughts ? answer : answer + (thoughts ?? 0),
    cachedTokens: countOf(block.cachedContentTokenCount),
    reasoningTokens: thoughts,
    inputAudioTokens,
    cachedAudioTokens,
    outputAudioTokens,
    inputImageTokens,
    cachedImageTokens,
    outputImageTokens,
    inputVideoTokens,
    cachedVideoTokens,
    outputVideoTokens,
  });
  const billing: Billing = usage ? completeFromTotal(usage, totalTokens) : {};
  billing.serviceTier = serviceTier;
  return billing;
}

function tokensOf(lists: readonly unknown[], modality: RegExp): number | undefined {
  const tokensIn = (list: unknown): number =>
    total(listOf(list), (entry) => (modality.test(nameOf(entry.modality) ?? '') && countOf(entry.tokenCount)) || 0);
  return total(lists, tokensIn) || undefined;
}
