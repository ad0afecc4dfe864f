import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';

// This file and the bundle that holds it, dist/cli/main.js, are both two folders below the package.
const PAGE_FOLDER = new URL('../../dist/page/', import.meta.url);
const PAGE_FILES = [
  { name: 'index.html', type: 'text/html', paths: ['/', '/runs/*', '/bus/*', '/costs/*'] },
  { name: 'main.js', type: 'text/javascript' },
  { name: 'main.css', type: 'text/css' },
  { name: 'icon.svg', type: 'image/svg+xml' },
];

/** The page's own files. They hold no data, and are all that is served without a token. */
export function createPage(): Hono {
  const routes = new Hono();
  for (const { name, type, paths = [`/${name}`] } of PAGE_FILES) {
    routes.on('GET', paths, async (context) =>
      context.body(await readFile(new URL(name, PAGE_FOLDER), 'utf8'), 200, {
        'content-type': `${type}; charset=utf-8`,
      }),
    );
  }
  return routes;
}
