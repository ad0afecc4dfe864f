import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { Spanledger } from '../../../core/events/attributes.js';
import { kindOf } from '../../../core/events/span-record.js';
import { COUNT_NAMES } from '../../../core/genai/billing.js';
import { isFinished } from '../../../core/genai/calls/facts.js';
import { isForeignGenAi } from '../../../core/genai/libraries/recognise.js';
import type { Count } from '../../../core/genai/usage.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { type Charge, chargeOf } from '../../store/charge.js';
import { endedOf, outlineOf } from '../../store/outline.js';
import { picodollarsOf } from '../../store/spend.js';
import type { Batch } from './entries.js';
import { SLOT_BYTES } from './leaf.js';
import { digestOf } from './merkle.js';

/** What one span said was spent, as it was read at its sealing. It holds no content and no label. */
export type SealedCall = [
  traceId: string,
  spanId: string,
  endedMillis: number,
  purpose: 'agent' | 'evaluation',
  provider: string,
  model: string,
  /** 0 for dollars without a call. */
  calls: 0 | 1,
  /** By the counts' names in events, without zeros. Null if unknown. */
  usage: Record<string, number> | null,
  /** Null if unknown. */
  picodollars: string | null,
  infraPicodollars: string,
];

/** Leaves the span as it is. */
export function sealedCallOf(span: OtlpSpan): SealedCall | undefined {
  const charge = chargeIn(span);
  if (!charge) return undefined;
  const { provider = '', model = '', usd } = charge;
  return [
    span.traceId,
    span.spanId,
    endedOf(span),
    span.attributes[Spanledger.purpose] === 'evaluation' ? 'evaluation' : 'agent',
    provider,
    model,
    charge.isCall ? 1 : 0,
    usageOf(charge),
    usd === undefined ? null : String(picodollarsOf(usd)),
    String(picodollarsOf(charge.infraUsd)),
  ];
}

function chargeIn(span: OtlpSpan): Charge | undefined {
  const { attributes } = span;
  if (attributes[Spanledger.invalid] !== undefined) return undefined;
  if (isFinished(attributes) && attributes[Spanledger.payload] === undefined) return chargeOf(span, undefined);
  if (attributes[Spanledger.payload] === undefined && !kindOf(attributes) && !isForeignGenAi(span)) return undefined;
  return outlineOf({ ...span, attributes: { ...attributes } }, { file: 0, position: 0 }).charge;
}

function usageOf({ usage, totalTokens }: Charge): Record<string, number> | null {
  if (!usage) return null;
  const named: Record<string, number> = totalTokens ? { total_tokens: totalTokens } : {};
  for (const [count, amount] of Object.entries(usage)) if (amount) named[COUNT_NAMES[count as Count]] = amount;
  return named;
}

export const packCalls = (lines: string): Buffer => deflateRawSync(lines, { level: 2 });

/** The lines that follow a batch's slots, or undefined if they are not those that were sealed. */
export function unpackCalls({ spans, calls }: Batch, data: Buffer | undefined): string | undefined {
  if (calls === undefined) return '';
  try {
    const lines = inflateRawSync((data as Buffer).subarray(spans * SLOT_BYTES), { maxOutputLength: 2 ** 28 });
    return digestOf(lines).toString('base64') === calls ? lines.toString() : undefined;
  } catch {
    return undefined;
  }
}
