import type { IncomingMessage, ServerResponse } from 'node:http';
import type { OtlpSpan } from '../events/otlp-json.js';
import { LiveUpdates } from './api/live.js';
import { sendPageFile } from './api/page-files.js';
import { Refusal, sendJson } from './api/respond.js';
import type { StoredLine } from './files/stored-line.js';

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
  const live = new LiveUpdates();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'GET' && request.method !== 'HEAD') throw new Refusal(405, 'Send spans to POST /v1/traces');
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    if (pathname === '/api/live') live.subscribe(response);
    else await sendPageFile(PAGE_FOLDER, pathname, response);
  }

  return {
    add: () => live.changed(),
    handle(request, response) {
      answer(request, response).catch((error: Error) =>
        sendJson(response, error instanceof Refusal ? error.status : 500, { message: error.message }),
      );
    },
    close: () => live.close(),
  };
}
