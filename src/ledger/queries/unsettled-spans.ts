import { Spanledger } from '../../core/events/attributes.js';
import { isFinished } from '../../core/genai/calls/facts.js';
import { isForeignGenAi } from '../../core/genai/libraries/recognise.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { readRequests } from '../files/read.js';
import { type Outline, senderOf } from '../store/outline.js';
import type { Snapshot } from '../store/span-index.js';
import { resolveTrace } from '../store/trace.js';
import { storedTraces, withIds } from '../store/trace-table.js';
import { asResolved } from './resolved-span.js';

const BATCH_SPANS = 5000;

export interface SettledSpan {
  span: OtlpSpan;
  outline: Outline;
  where: string;
}

/** Whether a span's events depend on the rest of its trace: it is raw, or may only sum up calls that others tell of. */
export function isUnsettled(span: OtlpSpan): boolean {
  const { attributes } = span;
  if (isFinished(attributes)) return attributes[Spanledger.totalOf] !== undefined;
  return attributes[Spanledger.kind] !== undefined || isForeignGenAi(span);
}

/** Reads the indexed files again for such spans, and gives those that count as their traces make them. */
export async function* settledSpans(
  snapshot: Snapshot,
  files: { path: string; name: string }[],
): AsyncGenerator<SettledSpan[]> {
  let batch: Omit<SettledSpan, 'outline'>[] = [];
  for (const { path, name } of files) {
    for await (const { spans, where } of readRequests(path, { onProblem() {} })) {
      for (const span of spans) if (isUnsettled(span)) batch.push({ span, where: name + where.slice(path.length) });
      if (batch.length < BATCH_SPANS) continue;
      yield settle(snapshot, batch);
      batch = [];
    }
  }
  yield settle(snapshot, batch);
}

async function settle({ database }: Snapshot, batch: Omit<SettledSpan, 'outline'>[]): Promise<SettledSpan[]> {
  const outlines = new Map<string, Outline>();
  for await (const traces of storedTraces(database, withIds(new Set(batch.map(({ span }) => span.traceId))))) {
    for (const trace of traces)
      for (const span of resolveTrace(trace).spans) outlines.set(trace.id + span.spanId + (span.sender ?? ''), span);
  }
  return batch.flatMap(({ span, where }) => {
    const outline = outlines.get(span.traceId + span.spanId + (senderOf(span) ?? ''));
    // Otherwise this is a raw copy of one of ours.
    const counts = outline && (outline.origin === 'finished') === isFinished(span.attributes);
    return counts ? { span: asResolved(span, outline), outline, where } : [];
  });
}
