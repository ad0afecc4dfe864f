import type { IncomingMessage, RequestListener } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { callerRefusal } from './guard.js';
import { formatOf, JSON_FORMAT } from './receiver/formats.js';
import { Refusal } from './refusal.js';

interface RouteOptions {
  ownNames: readonly string[];
  receive(request: IncomingMessage): Promise<Response>;
  inspector: Hono;
  onWarning(message: string): void;
}

/** Checks the caller, then hands a request to the receiver or the inspector. */
export function createListener({ ownNames, receive, inspector, onWarning }: RouteOptions): RequestListener {
  function refuse(request: IncomingMessage, error: Error): Response {
    const { status, message, headers } = error instanceof Refusal ? error : new Refusal(500, error.message);
    if (!request.socket.destroyed) onWarning(`Refused a request with ${status}: ${message}`);
    // Many senders read the answer only after they have written the whole body.
    request.resume();
    const format = formatOf(request) ?? JSON_FORMAT;
    const own = { 'content-type': format.contentType, 'x-content-type-options': 'nosniff' };
    return new Response(format.refused(message), { status, headers: { ...headers, ...own } });
  }

  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(async ({ env }, next) => {
      const refusal = callerRefusal(env.incoming, ownNames);
      return refusal ? refuse(env.incoming, refusal) : next();
    })
    .all('/v1/traces', ({ env }) => receive(env.incoming))
    .post('*', ({ env }) => refuse(env.incoming, new Refusal(404, 'Only traces are received, at /v1/traces')))
    .route('/', inspector)
    .onError((error, { env }) => refuse(env.incoming, error));

  return (request, response) =>
    getRequestListener(app.fetch, {
      overrideGlobalObjects: false,
      // It would hang up on a refused sender after half a second, perhaps before that has read why.
      autoCleanupIncoming: false,
      // A Host or a path that makes no URL never reaches the routes.
      errorHandler: (error) =>
        refuse(request, callerRefusal(request, ownNames) ?? new Refusal(400, (error as Error).message)),
    })(request, response);
}
