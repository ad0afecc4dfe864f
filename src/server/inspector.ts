import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { QUERIES } from '../ledger/queries/catalog.js';
import { filterOf } from '../ledger/queries/filter.js';
import { QueryError } from '../ledger/query-error.js';
import type { LiveStore } from '../ledger/store/live-store.js';
import { liveUpdates } from './live.js';
import { pageHeaders } from './page-headers.js';

// This file and the bundle that holds it, dist/cli/main.js, are both two folders below the package.
const PAGE_FOLDER = new URL('../../dist/page/', import.meta.url);
const PAGE_FILES = [
  { name: 'index.html', type: 'text/html', paths: ['/', '/runs/*', '/bus/*', '/costs/*'] },
  { name: 'main.js', type: 'text/javascript' },
  { name: 'main.css', type: 'text/css' },
  { name: 'icon.svg', type: 'image/svg+xml' },
];
const QUERY_STATUS = { invalid: 400, missing: 404, gone: 410 };

/** The page and its API. */
export function createInspector(store: LiveStore): Hono {
  const routes = new Hono().use(...pageHeaders);

  for (const [name, answer] of Object.entries(QUERIES)) {
    routes.get(`/api/${name}`, async ({ req }) => {
      const query = Object.fromEntries([...new URL(req.url).searchParams].filter(([, value]) => value !== ''));
      const filter = filterOf(query, undefined);
      return json(await store.answer((snapshot) => answer(snapshot, filter, query)));
    });
  }
  routes.get(
    '/api/live',
    liveUpdates(() => store.version),
  );
  for (const { name, type, paths = [`/${name}`] } of PAGE_FILES) {
    routes.on('GET', paths, async () => text(await readFile(new URL(name, PAGE_FOLDER), 'utf8'), type));
  }
  routes.get('*', () => json({ message: 'Nothing is served at this address' }, 404));
  routes.all('*', () => json({ message: 'Send spans to POST /v1/traces' }, 405));
  routes.onError((error) =>
    json({ message: error.message }, error instanceof QueryError ? QUERY_STATUS[error.kind] : 500),
  );

  return routes;
}

function text(body: string, type: string, status = 200): Response {
  return new Response(body, { status, headers: { 'content-type': `${type}; charset=utf-8` } });
}

const json = (body: unknown, status?: number): Response => text(JSON.stringify(body), 'application/json', status);
