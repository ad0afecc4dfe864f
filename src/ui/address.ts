import { navigate, useSearch } from 'wouter-preact/use-browser-location';
import { filterIn, matching, type Query } from './filter/filter.js';

export const queryOf = (search: string): Query =>
  Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value !== ''));

export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]));
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Every filter and selection lives in the address, so that any view can be linked to. */
export const useQuery = (): Query => queryOf(useSearch());
export const useFilter = (): Query => filterIn(useQuery());

/** This address, with some changes. */
export const changed = (changes: Query): string =>
  withQuery(location.pathname, { ...queryOf(location.search), ...changes });

export const setQuery = (changes: Query): void => navigate(changed(changes), { replace: true });
export const setFilter = (changes: Query): void => setQuery({ ...changes, page: undefined });

/** Another view, under the same filter. */
export const viewAddress = (path: string, query: Query = {}): string =>
  withQuery(path, { ...filterIn(queryOf(location.search)), ...query });

export const runPath = ({ traceId, spanId }: { traceId: string; spanId: string }): string =>
  `/runs/${traceId}/${spanId}`;

/** The waterfall of the run that holds this span, with the span selected. */
export const spanAddress = (traceId: string, spanId: string): string =>
  viewAddress(runPath({ traceId, spanId }), { span: spanId });

export const conversationAddress = ({ org, conversation }: { org?: string; conversation?: string }): string =>
  viewAddress('/conversation', { ...matching('org', org), ...matching('conversation', conversation) });
