// What another library's span says about the price of its call.
import { SpanStatusCode } from '@opentelemetry/api';
import { GenAi, SERVER_ADDRESS } from '../../events/attributes.js';
import type { SpanAttributes } from '../../events/span-record.js';
import { defined } from '../../json/json.js';
import { merged } from '../../merged.js';
import { type Billing, COUNT_KEYS, type UsageGap } from '../billing.js';
import { anthropicMessages } from '../formats/anthropic.js';
import type { Reply } from '../formats/format.js';
import { completeFromTotal } from '../token-total.js';
import { addUsage, COUNTS, type Usage } from '../usage.js';
import { langfuseUsage, readCopiedReply } from './raw-usage.js';
import type { LibrarySpan } from './recognise.js';
import type { Spelled } from './spellings.js';
import { CACHE_COUNTED_APART, type Field, SPELLINGS, WITHOUT_CACHE_COUNTS } from './table.js';

const COUNT_FIELDS: readonly Field[] = [...COUNTS, 'freshInputTokens'];
const OTHER_COUNT_KEYS = COUNT_FIELDS.flatMap((field) => SPELLINGS[field] ?? []).filter((key) => !key.includes('>'));
const ALL_COUNT_KEYS: ReadonlySet<string> = new Set([...OTHER_COUNT_KEYS, ...Object.values(COUNT_KEYS)]);

/** Takes the counts off the span, so that each can be written back once. */
export function takeBilling(span: LibrarySpan, spelled: Spelled): Reply {
  const counted = withCompaction(spelled, countsOf(span, spelled));
  const copied = readCopiedReply(spelled, counted.usage);
  const reply: Reply = merged({ serviceTier: spelled.name('serviceTier') }, counted);
  if (copied) {
    const usage = merged(counted.usage, defined({ ...copied.usage }));
    Object.assign(reply, defined({ ...copied }), { usage });
  }
  reply.usageGap ??= gapOf(span, reply.usage ?? {}, copied !== undefined);
  for (const key in span.attributes) if (ALL_COUNT_KEYS.has(key)) span.attributes[key] = undefined;
  return reply;
}

/**
 * Whether the SDK's limit on attributes may have cost the span some of its counts. It drops the newest, and a library
 * sets its counts together.
 */
export function mayHaveLostCounts({ attributes, droppedAttributesCount }: LibrarySpan): boolean {
  if (!droppedAttributesCount) return false;
  const keys = Object.keys(attributes);
  return !keys.some((key) => ALL_COUNT_KEYS.has(key)) || /usage|token_count/.test(keys.at(-1) ?? '');
}

function countsOf({ instrumentationScope }: LibrarySpan, spelled: Spelled): Billing & { usage: Usage } {
  const usage = langfuseUsage(spelled);
  for (const count of COUNTS) {
    const amount = countOf(spelled.attributes[COUNT_KEYS[count]]) ?? spelled.find(count, countOf);
    if (amount !== undefined) usage[count] = amount;
  }
  const cached = (usage.cachedTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  const input = usage.inputTokens ?? spelled.find('freshInputTokens', countOf);
  if (input === undefined || input < 0) return { usage };
  // Anthropic and Bedrock count cached tokens apart from the input, and some libraries pass that on.
  const isFresh =
    usage.inputTokens === undefined || cached > input || CACHE_COUNTED_APART.has(instrumentationScope?.name);
  usage.inputTokens = isFresh ? input + cached : input;
  return completeFromTotal(usage, spelled.find('totalTokens', countOf));
}

/** The AI SDK writes NaN for a count that it was not told. A negative or fractional one is left for validation. */
function countOf(value: unknown): number | undefined {
  const count = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return Number.isFinite(count) ? (count as number) : undefined;
}

/** Anthropic's SDK counts compactions apart, without saying how much of their input was cached. */
function withCompaction(spelled: Spelled, billing: Billing & { usage: Usage }): Billing & { usage: Usage } {
  const inputTokens = spelled.find('compactionInputTokens', countOf);
  if (inputTokens === undefined) return billing;
  const usage = { inputTokens, outputTokens: spelled.find('compactionOutputTokens', countOf) };
  return {
    usage: addUsage(billing.usage, usage),
    sideCalls: [{ kind: 'compaction', usage }],
    // The span does not say how much of a compaction's input was cached, and the turn after it shows nothing of that.
    usageGap: 'partial',
  };
}

function gapOf(
  { attributes, status, instrumentationScope }: LibrarySpan,
  usage: Usage,
  hasReply: boolean,
): UsageGap | undefined {
  if (hasReply || usage.inputTokens === undefined) return undefined;
  const library = instrumentationScope?.name;
  // Anthropic's SDK keeps the counts of a stream that broke or was left.
  const brokeOff = status.code === SpanStatusCode.ERROR || library?.startsWith('com.anthropic.sdk');
  if (brokeOff && attributes[GenAi.finishReasons] === undefined) return 'partial';
  // What OpenRouter charges depends on the host that it chose, and stands only in its reply.
  if (/openrouter/.test(`${attributes[GenAi.provider]} ${attributes[SERVER_ADDRESS]}`)) return 'partial';
  if (library?.startsWith('com.anthropic.sdk') && mayHideFees(attributes)) return 'partial';
  if (!library?.startsWith('com.anthropic.sdk') && hidesCacheLifetime(attributes, usage)) return 'partial';
  // The AI SDK told of no cached tokens for as long as it used this key.
  const hidesCache = WITHOUT_CACHE_COUNTS.has(library) || attributes['ai.usage.promptTokens'] !== undefined;
  if (hidesCache && (usage.cachedTokens ?? usage.cacheWriteTokens) === undefined) return 'no_cache_counts';
  if (attributes['anthropic.message.stop_reason'] !== 'refusal') return undefined;
  const refusal = {
    stop_reason: 'refusal',
    stop_details: { category: attributes['anthropic.message.stop_details.category'] },
    usage: { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens },
  };
  return anthropicMessages.readReply(refusal, false).usageGap;
}

/**
 * Anthropic's spans count no hosted tools and no advisor, name no speed, and add a fallback's tokens to the first model's
 * (@anthropic-ai/sdk 1.25.0, internal/tracing.mjs). These are all the signs of them that a span can have.
 */
function mayHideFees(attributes: SpanAttributes): boolean {
  return (
    /web-search|code-execution|advisor-tool|fast-mode|server-side-fallback/.test(
      String(attributes['anthropic.beta']),
    ) ||
    attributes['anthropic.message.stop_reason'] === 'pause_turn' ||
    /"id":"srvtoolu_\w+","name":"(web_search|\w*code_execution)"/.test(String(attributes[GenAi.outputMessages]))
  );
}

/** Claude charges more for what it caches for an hour. */
function hidesCacheLifetime(attributes: SpanAttributes, { cacheWriteTokens, cacheWrite1hTokens }: Usage): boolean {
  return (
    !!cacheWriteTokens && cacheWrite1hTokens === undefined && /claude/.test(String(attributes[GenAi.requestModel]))
  );
}
