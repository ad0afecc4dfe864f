import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';

// The trace messages of OTLP 1.x, decoded by reflection, so that nothing here shares code with the exporter.
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; string schema_url = 3; }
  message Resource { repeated KeyValue attributes = 1; uint32 dropped_attributes_count = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; string schema_url = 3; }
  message Scope { string name = 1; string version = 2; repeated KeyValue attributes = 3; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; bytes parent_span_id = 4; string name = 5;
    int32 kind = 6; fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; uint32 dropped_attributes_count = 10;
    repeated Event events = 11; uint32 dropped_events_count = 12;
    repeated Link links = 13; uint32 dropped_links_count = 14; Status status = 15; fixed32 flags = 16;
  }
  message Event {
    fixed64 time_unix_nano = 1; string name = 2; repeated KeyValue attributes = 3; uint32 dropped_attributes_count = 4;
  }
  message Link {
    bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; repeated KeyValue attributes = 4;
    uint32 dropped_attributes_count = 5; fixed32 flags = 6;
  }
  message Status { string message = 2; int32 code = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      ArrayValue array_value = 5; KeyValueList kvlist_value = 6; bytes bytes_value = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
`);

// biome-ignore lint/suspicious/noExplicitAny: tests reach freely into decoded requests
export type OtlpJson = any;

export interface Attempt {
  /** Counts from 0, over accepted and refused requests. */
  index: number;
  path: string;
  headers: IncomingHttpHeaders;
  /** Uncompressed. */
  body: Buffer;
  request: OtlpJson;
  spans: OtlpJson[];
  time: number;
}

/** A status, a whole response, no answer ever, or a reset connection. Nothing means 200. */
export type Reply =
  | number
  | { status?: number; headers?: Record<string, string>; body?: string | Uint8Array }
  | 'hang'
  | 'reset'
  | undefined;

export interface ReceiverOptions {
  respond?: (attempt: Attempt) => Reply | Promise<Reply>;
  /** Asked before the body is read: a status to answer at once, or a reset when the first bytes come. */
  interrupt?: (headers: IncomingHttpHeaders) => number | 'reset' | undefined;
  port?: number;
  tls?: ServerOptions;
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

export const spansOf = (request: OtlpJson): OtlpJson[] =>
  request.resourceSpans.flatMap((resource: OtlpJson) => resource.scopeSpans.flatMap((scope: OtlpJson) => scope.spans));

export function decodeProtobuf(body: Uint8Array): OtlpJson {
  const type = root.lookupType('Request');
  const request = type.toObject(type.decode(body), { longs: String, bytes: String, arrays: true, json: true });
  for (const holder of spansOf(request).flatMap((span) => [span, ...span.links])) {
    for (const id of ['traceId', 'spanId', 'parentSpanId']) {
      if (holder[id]) holder[id] = Buffer.from(holder[id], 'base64').toString('hex');
    }
  }
  return request;
}

export const partialSuccess = (rejectedSpans: number, errorMessage: string): Uint8Array =>
  root.lookupType('Response').encode({ partialSuccess: { rejectedSpans, errorMessage } }).finish();

/** A loopback OTLP/HTTP server. `requests`, `bodies` and `spans()` hold what it accepted; `attempts` holds everything. */
export async function startReceiver({ respond, interrupt, port = 0, tls }: ReceiverOptions = {}) {
  const attempts: Attempt[] = [];
  const requests: OtlpJson[] = [];
  const bodies: Buffer[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse) {
    const early = interrupt?.(incoming.headers);
    if (early === 'reset') return void incoming.once('data', () => incoming.socket.resetAndDestroy());
    if (early) return void response.writeHead(early, { connection: 'close' }).end();
    const raw = await buffer(incoming).catch(() => undefined);
    if (!raw) return;
    const { headers, url: path = '' } = incoming;
    const body = headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw;
    const type = headers['content-type'] ?? '';
    const json = type.includes('json');
    const request = json ? JSON.parse(body.toString()) : decodeProtobuf(body);
    const attempt = { index: attempts.length, path, headers, body, request, spans: spansOf(request), time: Date.now() };
    attempts.push(attempt);

    const reply = await respond?.(attempt);
    if (reply === 'hang') return;
    if (reply === 'reset') return void incoming.socket.resetAndDestroy();
    const { status = 200, ...rest } = typeof reply === 'object' ? reply : { status: reply };
    if (status < 300) {
      requests.push(request);
      bodies.push(body);
    }
    response.writeHead(status, { 'content-type': type, ...rest.headers }).end(rest.body ?? (json ? '{}' : ''));
  }

  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${bound}/v1/traces`,
    port: bound,
    attempts,
    requests,
    bodies,
    spans: (): OtlpJson[] => requests.flatMap(spansOf),
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
