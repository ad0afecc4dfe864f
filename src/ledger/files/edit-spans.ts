import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { readRequest } from './request.js';

export interface KeyValue {
  key: string;
  value: unknown;
}

/** A span as OTLP JSON. */
export interface SpanJson {
  traceId?: string;
  name?: string;
  attributes?: KeyValue[];
  status?: { message?: string };
  events?: { name?: string; attributes?: KeyValue[] }[];
  links?: { attributes?: KeyValue[] }[];
}

export interface RequestJson {
  resourceSpans?: {
    resource?: { attributes?: KeyValue[] };
    scopeSpans?: { scope?: unknown; spans?: SpanJson[] }[];
  }[];
}

/** Gives what to store for a span: `json` itself, a changed copy, or nothing. `span` is what `json` reads as. */
export type SpanEdit = (json: SpanJson, span: OtlpSpan) => SpanJson | undefined;

/** Edits a sound request in place, and returns whether that changed it. Malformed spans are taken out. */
export function editSpans(request: RequestJson, edit: SpanEdit): boolean {
  let changed = false;
  for (const group of request.resourceSpans ?? []) {
    for (const scoped of group.scopeSpans ?? []) {
      scoped.spans = (scoped.spans ?? []).flatMap((json) => {
        const alone = { resource: group.resource, scopeSpans: [{ scope: scoped.scope, spans: [json] }] };
        const [span] = readRequest({ resourceSpans: [alone] }).spans;
        const edited = span && edit(json, span);
        changed ||= edited !== json;
        return edited ?? [];
      });
    }
    // A resource may name the tenant whose spans have gone.
    group.scopeSpans = group.scopeSpans?.filter(({ spans }) => spans?.length);
  }
  request.resourceSpans = request.resourceSpans?.filter(({ scopeSpans }) => scopeSpans?.length);
  return changed;
}
