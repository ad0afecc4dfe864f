// Keeps the reader's place: how far each address was scrolled, and each view's own search, page and selection.
import { navigate } from 'wouter-preact/use-browser-location';
import { changed, queryOf, withQuery } from './address.js';
import { filterIn, type Query, withoutFilter } from './filter/filter.js';

const PATIENCE_MILLIS = 3000;

const here = (): string => location.pathname + location.search;
const scrolled = new Map<string, number>();
const lastQueries = new Map<string, Query>();
let current = '';
let frame = 0;

function moved({ type }: { type: string }): void {
  scrolled.set(current, scrollY);
  current = here();
  lastQueries.set(location.pathname === '/' ? '/runs' : location.pathname, queryOf(location.search));
  if (type !== 'replaceState') scrollWhenDrawn(scrolled.get(current) ?? 0, performance.now() + PATIENCE_MILLIS);
}

/** A view is short until its data has come. */
function scrollWhenDrawn(top: number, deadline: number): void {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    scrollTo({ top });
    if (scrollY < top - 1 && performance.now() < deadline) scrollWhenDrawn(top, deadline);
  });
}

/** A view as it was left. Under another filter, its page would be another. */
export function returnAddress(path: string, filter: Query): string {
  const last = lastQueries.get(path) ?? {};
  const sorted = (query: Query): string => JSON.stringify(Object.entries(query).sort());
  if (sorted(filterIn(last)) === sorted(filter)) return withQuery(path, last);
  return withQuery(path, { ...filter, ...withoutFilter(last), page: undefined });
}

export function turnTo(page: number): void {
  const address = changed({ page: String(page) });
  scrolled.delete(address);
  navigate(address);
}

history.scrollRestoration = 'manual';
// wouter sends the last two.
for (const type of ['popstate', 'pushState', 'replaceState']) addEventListener(type, moved);
for (const type of ['wheel', 'touchstart']) addEventListener(type, () => cancelAnimationFrame(frame));
moved({ type: 'replaceState' });
