import type { ServerResponse } from 'node:http';
import { SAFE_HEADERS } from './respond.js';

const NOTICE_MILLIS = 400;

/** Tells open pages, by server-sent events, that there is something new. Each page then asks for what it shows. */
export class LiveUpdates {
  readonly #pages = new Set<ServerResponse>();
  #timer: NodeJS.Timeout | undefined;

  subscribe(response: ServerResponse): void {
    response.writeHead(200, { ...SAFE_HEADERS, 'content-type': 'text/event-stream' }).write('retry: 1000\n\n');
    this.#pages.add(response);
    response.on('close', () => this.#pages.delete(response));
  }

  changed(): void {
    if (this.#timer || this.#pages.size === 0) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      // A page that is behind already has a notice waiting.
      for (const page of this.#pages) if (!page.writableNeedDrain) page.write('data: changed\n\n');
    }, NOTICE_MILLIS).unref();
  }

  close(): void {
    clearTimeout(this.#timer);
    for (const page of this.#pages) page.end();
    this.#pages.clear();
  }
}
