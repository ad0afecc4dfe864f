import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import type { OtlpSpan } from '../core/otlp/read-json.js';
import type { StoredLine } from '../ledger/files/stored-line.js';
import { createQueries } from '../ledger/queries/catalog.js';
import { QueryError } from '../ledger/query-error.js';
import { SpanIndex } from '../ledger/store/span-index.js';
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

interface Inspector {
  /** Takes every stored request, repeats included. */
  add(spans: OtlpSpan[], line: StoredLine): void;
  /** The page and its API. */
  routes: Hono;
}

export function createInspector(): Inspector {
  const index = new SpanIndex();
  let version = 0;
  const routes = new Hono().use(...pageHeaders);

  for (const [name, answer] of Object.entries(createQueries(index))) {
    routes.get(`/api/${name}`, async ({ req }) => {
      const parameters = [...new URL(req.url).searchParams].filter(([, value]) => value !== '');
      return json(await answer(Object.fromEntries(parameters)));
    });
  }
  routes.get(
    '/api/live',
    liveUpdates(() => version),
  );
  for (const { name, type, paths = [`/${name}`] } of PAGE_FILES) {
    routes.on('GET', paths, async () => text(await readFile(new URL(name, PAGE_FOLDER), 'utf8'), type));
  }
  routes.get('*', () => json({ message: 'Nothing is served at this address' }, 404));
  routes.all('*', () => json({ message: 'Send spans to POST /v1/traces' }, 405));
  routes.onError((error) =>
    json({ message: error.message }, error instanceof QueryError ? QUERY_STATUS[error.kind] : 500),
  );

  return {
    routes,
    add(spans, line) {
      if (index.add(spans, line)) version++;
    },
  };
}

function text(body: string, type: string, status = 200): Response {
  return new Response(body, { status, headers: { 'content-type': `${type}; charset=utf-8` } });
}

const json = (body: unknown, status?: number): Response => text(JSON.stringify(body), 'application/json', status);
