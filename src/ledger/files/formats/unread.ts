// Forms that are mistaken for traces often enough to be named. No message quotes a file, which may hold prompts.
import type { Fields } from './format.js';

/** Each is known by keys that it has together. */
const JSON_FORMS: [name: string, ...keys: string[]][] = [
  ["spanledger's events, which are made from spans", 'event_type'],
  ['a Langfuse export', 'observations'],
  ['a Langfuse export', 'traceId', 'startTime', 'type'],
  ['a LangSmith export', 'run_type'],
  ['an AWS X-Ray trace', 'Traces'],
  ['an AWS X-Ray trace', 'Segments'],
  ['an AWS X-Ray segment', 'trace_id', 'id', 'start_time'],
  ["the output of Go's stdouttrace exporter", 'SpanContext'],
  ["the output of Node's console exporter", 'traceId', 'id', 'attributes'],
  ['a Zipkin v1 span', 'binaryAnnotations'],
  ['a Datadog span', 'trace_id', 'span_id', 'meta'],
  ["the OpenAI Agents SDK's own trace export", 'span_data'],
  ['an MLflow trace', 'info', 'data'],
  ['a Phoenix data frame', 'context.span_id'],
  ['a Grafana data frame', 'schema', 'data'],
  ['a Chrome performance trace', 'traceEvents'],
  ["Tempo's list of search results, which has no whole spans", 'traceID', 'rootServiceName'],
  ['an OTLP span without its request', 'spanId', 'startTimeUnixNano'],
  ["a server's error message", 'errors'],
  ["a server's error message", 'error'],
];

/** Each is known by its first bytes, read as Latin-1. */
const FILE_FORMS: [name: string, start: RegExp][] = [
  ['UTF-16 text; save it as UTF-8', /^(\xff\xfe|\xfe\xff|[[{]\0|\0[[{])/],
  ['a ZIP archive or a spreadsheet; unpack it first', /^PK[^ -~]{2}/],
  ['zstd data; pipe it in with zstd -dc', /^\x28\xb5\x2f\xfd/],
  ['a Parquet file, which is not read', /^PAR1/],
  ['an SQLite database, which is not read', /^SQLite format/],
  ['an HTML or XML page, perhaps a sign-in page, which is not read', /^(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)/i],
  ['a CSV table, which is not read; export JSON', /^[^[{\n]*(trace|span)[ _.]?id"?[,;\t][^[{\n]*\n/i],
  ["the output of Node's console exporter, which is not JSON; use an OTLP exporter", /^{\r?\n {2}(resource|traceId): /],
];

export function nameOfJson(json: Fields): string | undefined {
  return JSON_FORMS.find(([, ...keys]) => keys.every((key) => key in json))?.[0];
}

export function nameOfFile(head: Buffer): string | undefined {
  const text = head.toString('latin1', 0, 1024);
  return FILE_FORMS.find(([, start]) => start.test(text))?.[0];
}
