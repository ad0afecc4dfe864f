import { QueryError } from '../query-error.js';
import type { Page } from './shapes.js';

/** A request's query parameters, without the empty ones. */
export type Query = Record<string, string | undefined>;

/** A page past the end gives the last one, since a filter or a link may have outlived it. */
export function pageIn(total: number, query: Query, pageSize: number) {
  if (!/^[1-9]\d*$/.test(query.page ?? '1')) throw new QueryError('invalid', 'page must be a whole number from 1');
  const page = Math.min(Number(query.page ?? 1), Math.max(1, Math.ceil(total / pageSize)));
  return { total, page, pageSize, limit: `LIMIT ${pageSize} OFFSET ${(page - 1) * pageSize}` };
}

export function pageOf<Item>(all: readonly Item[], query: Query, pageSize: number): Page<Item> {
  const { total, page } = pageIn(all.length, query, pageSize);
  return { items: all.slice((page - 1) * pageSize, page * pageSize), total, page, pageSize };
}

/** The option that a parameter names, if it is given. */
export function choose<Option>(query: Query, name: string, options: Record<string, Option>): Option | undefined {
  const chosen = query[name];
  if (chosen === undefined) return undefined;
  if (Object.hasOwn(options, chosen)) return options[chosen];
  throw new QueryError('invalid', `${name} must be one of ${Object.keys(options).join(', ')}`);
}

export function required(query: Query, name: string): string {
  const value = query[name];
  if (value === undefined) throw new QueryError('invalid', `The address has no ${name}`);
  return value;
}

export function wordsOf(search = ''): string[] {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

export function found<Thing>(thing: Thing | undefined, what: string): Thing {
  if (thing === undefined) throw new QueryError('missing', `No such ${what} has arrived`);
  return thing;
}
