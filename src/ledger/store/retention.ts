import { Spanledger } from '../../core/events/attributes.js';
import { editSpans, type RequestJson, type SpanEdit } from '../files/edit-spans.js';
import { stripContent } from '../files/strip-content.js';
import type { IndexedFile } from './indexed-file.js';
import { endedOf } from './outline.js';

const DAY_MILLIS = 86_400_000;

/** Whole UTC days before today. Without them, everything is kept. */
export interface Retention {
  keepDays?: number;
  /** With 0, no content is stored. */
  keepContentDays?: number;
}

/** Spans that ended before these Unix milliseconds lose everything, or their content. */
export interface Cutoffs {
  spans: number;
  content: number;
}

export function cutoffsOf({ keepDays, keepContentDays }: Retention): Cutoffs {
  // Whole days go together, so that the calls' numbers show no gap.
  const before = (days = Infinity): number => Math.max(0, (Math.floor(Date.now() / DAY_MILLIS) - days) * DAY_MILLIS);
  return {
    spans: before(keepDays),
    content: keepContentDays === 0 ? Number.MAX_SAFE_INTEGER : before(keepContentDays),
  };
}

export function isDue({ oldest, newest = 0, strippedBefore = 0 }: IndexedFile, { spans, content }: Cutoffs): boolean {
  if (oldest === undefined) return false;
  return oldest < spans || (oldest < content && strippedBefore < content && strippedBefore <= newest);
}

export function expire(cutoffs: Cutoffs): SpanEdit {
  return (json, span) => {
    if (endedOf(span) < cutoffs.spans) return undefined;
    return endedOf(span) < cutoffs.content ? stripContent(json, span) : json;
  };
}

/** Changes a request as the server's options ask before it is stored, and returns whether it did. */
export function editOnArrival(request: RequestJson, options: Retention & { orgDefault?: string }): boolean {
  const { keepContentDays, orgDefault } = options;
  const stripped = keepContentDays === 0 && editSpans(request, stripContent);
  if (orgDefault === undefined) return stripped;
  // The record must hold it, or a later server or a command would bill these spans to another tenant.
  const attribute = { key: Spanledger.defaultOrgId, value: { stringValue: orgDefault } };
  for (const group of request.resourceSpans ?? []) {
    group.resource = { ...group.resource, attributes: [attribute, ...(group.resource?.attributes ?? [])] };
  }
  return true;
}
