import type { IncomingMessage, ServerResponse } from 'node:http';
import type { OtlpSpan } from '../core/otlp/read-json.js';
import type { StoredLine } from '../ledger/files/stored-line.js';
import { SpanIndex } from '../ledger/store/span-index.js';
import { LiveUpdates } from './api/live.js';
import { sendPageFile } from './api/page-files.js';
import { sendJson } from './api/respond.js';
import { createRoutes } from './api/routes.js';
import { Refusal } from './receiver/refusal.js';

// This file and the bundle that holds it, dist/cli/main.js, are both two folders below the package.
const PAGE_FOLDER = new URL('../../dist/page/', import.meta.url);

export interface Inspector {
  /** Takes every stored request, repeats included. */
  add(spans: OtlpSpan[], line: StoredLine): void;
  /** Answers a request for the page or its API. */
  handle(request: IncomingMessage, response: ServerResponse): void;
  close(): void;
}

export function createInspector(): Inspector {
  const index = new SpanIndex();
  const routes = createRoutes(index);
  const live = new LiveUpdates();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'GET' && request.method !== 'HEAD') throw new Refusal(405, 'Send spans to POST /v1/traces');
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
    const route = routes.get(pathname);
    const query = Object.fromEntries([...searchParams].filter(([, value]) => value !== ''));
    if (route) sendJson(response, 200, await route(query));
    else if (pathname === '/api/live') live.subscribe(response);
    else await sendPageFile(PAGE_FOLDER, pathname, response);
  }

  return {
    add(spans, line) {
      if (index.add(spans, line)) live.changed();
    },
    handle(request, response) {
      answer(request, response).catch((error: Error) =>
        sendJson(response, error instanceof Refusal ? error.status : 500, { message: error.message }),
      );
    },
    close: () => live.close(),
  };
}
