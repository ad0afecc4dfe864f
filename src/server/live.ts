import { setTimeout } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import type { Handler } from 'hono';
import { streamSSE } from 'hono/streaming';

const NOTICE_MILLIS = 400;

/** Tells an open page, by server-sent events, when `version` has changed. The page then asks for what it shows. */
export function liveUpdates(version: () => number): Handler<{ Bindings: HttpBindings }> {
  return (context) =>
    streamSSE(context, async (stream) => {
      let told = version();
      await stream.write('retry: 1000\n\n');
      while (!context.env.outgoing.destroyed) {
        await setTimeout(NOTICE_MILLIS, undefined, { ref: false });
        if (told === version()) continue;
        told = version();
        await stream.writeSSE({ data: 'changed' });
      }
    });
}
