import { hasSubscribers } from 'node:diagnostics_channel';
import type { HttpAgent } from '@ag-ui/client';
import { context, createContextKey, type Span } from '@opentelemetry/api';
import { traceHeaders } from '../../tracer/context/trace-headers.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { Stream } from './stream.js';

// The key that `suppressTracing` of @opentelemetry/core sets.
const SUPPRESS_TRACING = createContextKey('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

/** Makes an `HttpAgent`'s requests name their run's span. */
export function withTraceparent(send: HttpAgent['fetch'], streams: ReadonlySet<Stream>): HttpAgent['fetch'] {
  return function (this: unknown, url, init) {
    const run = runOf(streams, this, init?.body);
    const headers = run && guarded('An AG-UI request', () => withTraceHeaders(init.headers, run.span));
    if (!run || !headers) return send.call(this, url, init);
    // An instrumented fetch would append a second traceparent, and servers ignore the header when it has two values.
    const instrumented = hasSubscribers('undici:request:create');
    const during = instrumented ? run.context.setValue(SUPPRESS_TRACING, true) : run.context;
    return context.with(during, send, this, url, { ...init, headers });
  };
}

/** Middleware may delay or rebuild a request, so concurrent runs of one agent are told apart by the id in the body. */
function runOf(streams: ReadonlySet<Stream>, agent: unknown, body: unknown): Activity | undefined {
  const own = [...streams].filter((stream) => stream.agent === agent);
  if (own.length === 1) return own[0]?.runSpan;
  const named = ({ input }: Stream): boolean => String(body).includes(`"runId":${JSON.stringify(input.runId)}`);
  return (own.length > 0 ? own : [...streams]).find(named)?.runSpan;
}

function withTraceHeaders(given: RequestInit['headers'], run: Span): RequestInit['headers'] {
  const own = traceHeaders(run);
  const entries = given && Symbol.iterator in given ? [...new Headers(given)] : Object.entries(given ?? {});
  return own && { ...Object.fromEntries(entries.filter(([name]) => !/^trace(parent|state)$/i.test(name))), ...own };
}
