import { navigate, useSearch } from 'wouter-preact/use-browser-location';

export type Query = Record<string, string | undefined>;

export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]));
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Every filter and selection lives in the address, so that any view can be linked to. */
export function useQuery(): Query {
  return Object.fromEntries(new URLSearchParams(useSearch()));
}

export function setQuery(changes: Query): void {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  navigate(withQuery(location.pathname, { ...query, ...changes }), { replace: true });
}

export function runAddress({ traceId, spanId }: { traceId: string; spanId: string }): string {
  return `/runs/${traceId}/${spanId}`;
}

/** The waterfall of the run that holds this span, with the span selected. */
export function spanAddress(traceId: string, spanId: string): string {
  return withQuery(runAddress({ traceId, spanId }), { span: spanId });
}
