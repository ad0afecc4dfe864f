import { context, createContextKey } from '@opentelemetry/api';
import { checkOptions, type OptionRules, Rule } from '../../core/options.js';
import { type Outgoing, SentRequest } from '../../tracer/recorder/sent-request.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { globalKey, shared } from '../../tracer/runtime/globals.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { type Unpaid, unpaidAt } from './background.js';
import { watchReply } from './reply-watcher.js';
import { modelCallOf } from './routes.js';

export interface TraceFetchOptions extends AdapterOptions {
  /** Whose list prices apply, for a gateway or proxy. Default: known from each request's URL. */
  provider?: string;
}

type Fetch = typeof globalThis.fetch;

/** A request on its way through a traced fetch. One further in is nearer to the seller, and takes it over. */
interface Sending {
  request: SentRequest | undefined;
}

const OPTIONS: OptionRules<TraceFetchOptions> = { provider: Rule.name, ...ADAPTER_OPTIONS };
const CALL = 'A model call';
const SENDING = createContextKey(globalKey('sending').description as string);
/** Stands in for the context where no context manager is registered. */
const sending = shared('sending', (): { now?: Sending } => ({}));

/** Wraps `fetch`, by default the global one, so that each model call through it is recorded. */
export function traceFetch(fetch: Fetch = globalThis.fetch, options: TraceFetchOptions = {}): Fetch {
  if (typeof fetch !== 'function') {
    throw new TypeError(
      'traceFetch takes a fetch function first; for the global one, write traceFetch(undefined, options)',
    );
  }
  checkOptions('traceFetch', options, OPTIONS);
  const source = new Source({ framework: 'fetch', tracerProvider: options.tracerProvider });
  let reported = false;

  function reportUnreadable({ asked }: Outgoing): void {
    if (reported) return;
    reported = true;
    source.report('reply_unreadable', `A reply from ${asked.host} could not be read, so its call has no usage`);
  }

  async function sendCall(
    outgoing: Outgoing,
    send: () => Promise<Response>,
    signal?: AbortSignal | null,
  ): Promise<Response> {
    const request = guarded(CALL, () => takeOver(outgoing) ?? new SentRequest(source, outgoing), source.report);
    if (!request) return send();
    if (request.refusal) throw request.refusal;
    const own: Sending = { request };
    let response: Response;
    try {
      response = await whileSending(own, request, send);
    } catch (error) {
      own.request?.fail(error, signal?.aborted === true);
      throw error;
    }
    if (!own.request) return response;
    own.request = undefined;
    const exchange = { request, outgoing, signal, onUnreadable: () => reportUnreadable(outgoing) };
    guarded(
      CALL,
      () => (response.ok ? watchReply(response, exchange) : request.fail(httpError(response), false)),
      source.report,
    );
    return response;
  }

  async function retrieve(unpaid: Unpaid, send: () => Promise<Response>): Promise<Response> {
    const response = await send();
    const exchange = { ...unpaid, signal: undefined, onUnreadable: () => reportUnreadable(unpaid.outgoing) };
    if (response.ok) guarded(CALL, () => watchReply(response, exchange), source.report);
    return response;
  }

  return function tracedFetch(this: unknown, ...args) {
    const [input, init] = args;
    const send = (): Promise<Response> => fetch.apply(this, args);
    const outgoing = guarded(CALL, () => modelCallOf(input, init, options.provider), source.report);
    if (outgoing) return sendCall(outgoing, send, init?.signal ?? (input as Request).signal);
    const unpaid = guarded(CALL, () => unpaidAt(input), source.report);
    return unpaid ? retrieve(unpaid, send) : send();
  };
}

function whileSending(own: Sending, request: SentRequest, send: () => Promise<Response>): Promise<Response> {
  const outer = sending.now;
  sending.now = own;
  try {
    return context.with(request.context.setValue(SENDING, own), send);
  } finally {
    sending.now = outer;
  }
}

function takeOver({ asked }: Outgoing): SentRequest | undefined {
  const outer = sending.now ?? (context.active().getValue(SENDING) as Sending | undefined);
  const request = outer?.request;
  if (!outer || !request) return undefined;
  outer.request = undefined;
  request.redirect(asked);
  return request;
}

/** The conventions' `error.type` for an HTTP failure is its status. */
function httpError({ status }: Response): object {
  return { name: String(status), message: `HTTP status ${status}` };
}
