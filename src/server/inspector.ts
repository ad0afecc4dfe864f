import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { QUERIES } from '../ledger/queries/catalog.js';
import { costsCsv } from '../ledger/queries/costs-csv.js';
import type { Query } from '../ledger/queries/query.js';
import type { Freshness } from '../ledger/queries/shapes.js';
import { QueryError } from '../ledger/query-error.js';
import type { Reader } from './access/reader.js';
import { liveUpdates } from './live.js';

const QUERY_STATUS = { invalid: 400, missing: 404, gone: 410 };

export interface ApiEnv {
  Bindings: HttpBindings;
  Variables: { reader: Reader };
}

/** The page's API. Its routes reach the store only through the caller's `reader`. */
export function createInspector(): Hono<ApiEnv> {
  const routes = new Hono<ApiEnv>();

  for (const [name, ask] of Object.entries(QUERIES)) {
    routes.get(`/api/${name}`, async ({ req, var: { reader } }) => {
      return json(await reader.answer(ask, queryOf(req.url)));
    });
  }
  routes.get('/api/costs.csv', async ({ req, var: { reader } }) => {
    const answer: { csv: string } & Freshness = await reader.answer(costsCsv, queryOf(req.url));
    // A file cannot carry the page's notice.
    if (answer.catchingUp) return json({ message: 'The index is catching up; try again when it has' }, 503);
    const headers = {
      'content-type': 'text/csv; charset=utf-8',
      'content-disposition': 'attachment; filename=costs.csv',
    };
    return new Response(answer.csv, { headers });
  });
  routes.get('/api/seals', (context) => json(context.var.reader.seals));
  routes.get('/api/live', (context) => liveUpdates(context, () => context.var.reader.version()));
  routes.get('*', () => json({ message: 'Nothing is served at this address' }, 404));
  routes.all('*', () => json({ message: 'Send spans to POST /v1/traces' }, 405));
  routes.onError((error) =>
    json({ message: error.message }, error instanceof QueryError ? QUERY_STATUS[error.kind] : 500),
  );

  return routes;
}

function queryOf(url: string): Query {
  return Object.fromEntries([...new URL(url).searchParams].filter(([, value]) => value !== ''));
}

function json(body: unknown, status = 200): Response {
  return new Response(JSON.stringify(body), { status, headers: { 'content-type': 'application/json; charset=utf-8' } });
}
