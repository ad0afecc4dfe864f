import { readFileSync } from 'node:fs';
import { type Batch, emptyBatch } from '../batch-queue.js';
import type { SpanCounts } from '../counts.js';
import type { SendResult } from '../send-result.js';
import { isMissing, pathOf, type SpoolFile } from './files.js';
import { readRecords, type SpooledSource, type SpooledSpan } from './records.js';

/** One request's spans: in a file, in memory, or both. */
export interface Segment extends Batch {
  file?: SpoolFile;
  /** All of its span records, or nothing. */
  memory?: Buffer[];
  sources: Set<SpooledSource>;
  damageReported?: boolean;
}

export const emptySegment = (): Segment => ({ ...emptyBatch(), memory: [], sources: new Set() });

/** Reads a segment's file, and reports what is damaged. `remove` is called first if nothing is left of it. */
export function loadFile(
  segment: Segment,
  file: SpoolFile,
  counts: SpanCounts,
  remove: () => void,
): SpooledSpan[] | SendResult {
  const { sources, count } = segment;
  let bytes: Buffer;
  try {
    bytes = readFileSync(pathOf(file));
  } catch (cause) {
    if (!isMissing(cause)) return { type: 'failed', reason: `${pathOf(file)} cannot be read`, cause };
    remove();
    const causes = 'another process took it over, or it was deleted';
    counts.report('spool_damaged', `${pathOf(file)} is gone with ${count} spans: ${causes}`);
    return { type: 'withdrawn' };
  }
  const { spans, damagedBytes } = readRecords(bytes, sources);
  const isNews = !segment.damageReported && (damagedBytes > 0 || spans.length < count);
  segment.damageReported ||= isNews;
  segment.count = spans.length;
  if (spans.length === 0) remove();
  if (isNews) counts.report('spool_damaged', `${pathOf(file)} is damaged; ${spans.length} spans were saved`);
  counts.drop(Math.max(0, count - spans.length), 'a spool file is damaged');
  return spans.length > 0 ? spans : { type: 'withdrawn' };
}
