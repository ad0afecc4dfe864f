import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';

// This file and the bundle that holds it, dist/cli/main.js, are both two folders below the package.
const PAGE_FOLDER = new URL('../../dist/page/', import.meta.url);
const PAGE_FILES = { 'main.js': 'text/javascript', 'main.css': 'text/css', 'icon.svg': 'image/svg+xml' };
const VIEWS = /^\/($|(runs|conversation|bus|costs|compare)(\/|$))/;
const NOT_THE_PAGE = /^\/(api|v1)(\/|$)/;

/** The page's own files. They hold no data, and are all that is served without a token. */
export function createPage(): Hono {
  const routes = new Hono();
  for (const [name, type] of Object.entries(PAGE_FILES)) routes.get(`/${name}`, () => fileResponse(name, type));
  // At an unknown address, the page says so.
  routes.get('*', ({ req: { path } }, next) =>
    NOT_THE_PAGE.test(path) ? next() : fileResponse('index.html', 'text/html', VIEWS.test(path) ? 200 : 404),
  );
  return routes;
}

async function fileResponse(name: string, type: string, status = 200): Promise<Response> {
  const headers = { 'content-type': `${type}; charset=utf-8` };
  return new Response(await readFile(new URL(name, PAGE_FOLDER), 'utf8'), { status, headers });
}
