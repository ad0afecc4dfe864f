import { setTimeout } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';

const NOTICE_MILLIS = 400;

/** Tells an open page, by server-sent events, when `version` has changed. The page then asks for what it shows. */
export async function liveUpdates<Env extends { Bindings: HttpBindings }>(
  context: Context<Env>,
  version: () => Promise<string>,
): Promise<Response> {
  let told = await version();
  return streamSSE(context, async (stream) => {
    await stream.write('retry: 1000\n\n');
    for (;;) {
      await setTimeout(NOTICE_MILLIS, undefined, { ref: false });
      if (context.env.outgoing.destroyed) return;
      const current = await version().catch(() => told);
      if (current !== told) await stream.writeSSE({ data: 'changed' });
      told = current;
    }
  });
}
