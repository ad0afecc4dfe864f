import type { IncomingMessage, RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import type { LiveStore } from '../ledger/store/live-store.js';
import { type Gate, signIn, signOut } from './access/gate.js';
import { Reader } from './access/reader.js';
import { callerRefusal } from './guard.js';
import { type ApiEnv, createInspector } from './inspector.js';
import { createPage } from './page.js';
import { pageHeaders } from './page-headers.js';
import { formatOf, JSON_FORMAT } from './receiver/formats.js';
import { Receiver } from './receiver/receiver.js';
import { Refusal } from './refusal.js';

interface RouteOptions {
  ownNames: readonly string[];
  store: LiveStore;
  gate: Gate;
}

/** Every route of the server. Those of `createInspector` come after the gate, so a new one needs no check of its own. */
export function createRoutes(options: RouteOptions): Hono<ApiEnv> {
  const { ownNames, store, gate } = options;
  const receiver = new Receiver(store);

  return new Hono<ApiEnv>()
    .use(async ({ env }, next) => {
      const refusal = callerRefusal(env.incoming, ownNames);
      return refusal ? refuse(env.incoming, refusal, options) : next();
    })
    .all('/v1/traces', (context) => receiver.traces(context.env.incoming, gate.admit(context, 'send').org))
    .on('ALL', ['/v1/logs', '/v1/metrics'], (context) => {
      gate.admit(context, 'send');
      return receiver.discard(context.env.incoming, context.req.path.slice('/v1/'.length));
    })
    .post('*', ({ env }) => refuse(env.incoming, new Refusal(404, 'Traces are received at /v1/traces'), options))
    .use(...pageHeaders)
    .route('/', createPage())
    .use(async (context, next) => {
      context.set('reader', new Reader(store, gate.admit(context, 'read').org));
      await next();
    })
    .on(['GET', 'PUT', 'DELETE'], '/api/session', (context) => {
      if (context.req.method === 'PUT') signIn(context);
      if (context.req.method === 'DELETE') signOut(context);
      return context.json({ signedIn: !gate.isOpen, org: context.var.reader.org });
    })
    .route('/', createInspector())
    .onError((error, { env }) => refuse(env.incoming, error, options));
}

export function createListener(options: RouteOptions): RequestListener {
  const app = createRoutes(options);
  return (request, response) =>
    getRequestListener(app.fetch, {
      overrideGlobalObjects: false,
      // It would hang up on a refused sender after half a second, perhaps before that has read why.
      autoCleanupIncoming: false,
      // A Host or a path that makes no URL never reaches the routes.
      errorHandler(error) {
        const refusal = callerRefusal(request, options.ownNames) ?? new Refusal(400, (error as Error).message);
        return refuse(request, refusal, options);
      },
    })(request, response);
}

function refuse(request: IncomingMessage, error: Error, { store }: RouteOptions): Response {
  const { status, message, headers } = error instanceof Refusal ? error : new Refusal(500, error.message);
  // That is how the page learns that it must sign in.
  const isRoutine = status === 401 && request.method === 'GET' && !request.headers.authorization;
  if (!request.socket.destroyed && !isRoutine) store.options.onWarning(`Refused a request with ${status}: ${message}`);
  // Many senders read the answer only after they have written the whole body.
  request.resume();
  const format = formatOf(request) ?? JSON_FORMAT;
  const own = { 'content-type': format.contentType, 'x-content-type-options': 'nosniff' };
  return new Response(format.refused(message), { status, headers: { ...headers, ...own } });
}
