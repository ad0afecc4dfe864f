import { gzipSync } from 'node:zlib';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRecorder, withLabels } from '../../../src/index.js';
import { toOtlp } from '../../../src/ledger/files/formats/convert.js';
import { readRequests } from '../../../src/ledger/files/read.js';
import { readRequest } from '../../../src/ledger/files/request.js';
import { cli, lineOf, parseLines, tempFile } from '../../cli/helpers.js';
import { startTracing } from '../../support/tracing.js';
import { zstdOf } from './zstd.js';

async function read(content, options = {}) {
  const [spans, problems] = [[], []];
  const onProblem = ({ message }) => problems.push(message);
  for await (const request of readRequests(tempFile(content), { onProblem, ...options })) spans.push(...request.spans);
  return { spans, problems };
}

// One failed span, as each format has it.
const traceId = '00000000000000004bf92f3577b34da6';
const [spanId, parentId] = ['00f067aa0ba902b7', 'fbf0ffaa0ba90001'];
const micros = 1772366400_250000;
const [start, end] = ['1772366400250000000', '1772366401750000000'];
const attributes = {
  'spanledger.org_id': '007',
  'gen_ai.usage.input_tokens': 100,
  'gen_ai.response.finish_reasons': ['stop'],
};
const EXPECTED = {
  traceId,
  spanId,
  parentSpanId: parentId,
  name: 'chat',
  startTime: [1772366400, 250_000_000],
  endTime: [1772366401, 750_000_000],
  attributes,
  status: { code: 2, message: 'late' },
};

const otlpSpan = {
  traceId,
  spanId,
  parentSpanId: parentId,
  name: 'chat',
  startTimeUnixNano: start,
  endTimeUnixNano: end,
  attributes: [
    { key: 'spanledger.org_id', value: { stringValue: '007' } },
    { key: 'gen_ai.usage.input_tokens', value: { intValue: '100' } },
    { key: 'gen_ai.response.finish_reasons', value: { arrayValue: { values: [{ stringValue: 'stop' }] } } },
  ],
  status: { code: 'STATUS_CODE_ERROR', message: 'late' },
};
const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'shop' } }] };
const otlpOf = (span) => ({ resourceSpans: [{ resource, scopeSpans: [{ spans: [span] }] }] });
const otlp = otlpOf(otlpSpan);
const base64 = (hex) => Buffer.from(hex, 'hex').toString('base64');
const snake = (json) =>
  JSON.parse(JSON.stringify(json).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, '_$&').toLowerCase()));

const tagsOf = (tags) => Object.entries(tags).map(([key, value]) => ({ key, value }));
const jaeger = {
  traceID: traceId.slice(16),
  processes: { p1: { serviceName: 'shop', tags: [] } },
  spans: [
    {
      traceID: traceId.slice(16),
      spanID: spanId.slice(2),
      operationName: 'chat',
      references: [
        { refType: 'FOLLOWS_FROM', traceID: traceId.slice(16), spanID: '1' },
        { refType: 'CHILD_OF', traceID: traceId.slice(16), spanID: parentId },
      ],
      startTime: micros,
      duration: 1_500_000,
      tags: tagsOf({
        ...attributes,
        'gen_ai.response.finish_reasons': '["stop"]',
        error: true,
        'otel.status_description': 'late',
      }),
      processID: 'p1',
    },
  ],
};
const zipkin = {
  traceId: traceId.slice(16),
  id: spanId,
  parentId,
  name: 'chat',
  timestamp: micros,
  duration: 1_500_000,
  localEndpoint: { serviceName: 'shop' },
  tags: {
    ...attributes,
    'gen_ai.usage.input_tokens': '100',
    'gen_ai.response.finish_reasons': '["stop"]',
    error: 'late',
  },
};
const cloudWatch = {
  ...otlpSpan,
  resource: { attributes: { 'service.name': 'shop' } },
  attributes,
  status: { code: 'ERROR', message: 'late' },
};
const logRecord = { traceId, spanId, severityNumber: 9, body: {} };
const python = {
  name: 'chat',
  context: { trace_id: `0x${traceId}`, span_id: `0x${spanId}` },
  parent_id: `0x${parentId}`,
  start_time: '2026-03-01T12:00:00.250000Z',
  end_time: '2026-03-01T13:00:01.75+01:00',
  status: { status_code: 'ERROR', description: 'late' },
  attributes,
  resource: { attributes: { 'service.name': 'shop' } },
};

const FORMS = {
  'an array of requests': [{ resourceLogs: [] }, otlp],
  'base64 ids': otlpOf({
    ...otlpSpan,
    traceId: base64(traceId),
    spanId: base64(spanId),
    parentSpanId: base64(parentId),
  }),
  'snake_case fields': snake(otlp),
  "Tempo's download": { batches: [{ resource, instrumentationLibrarySpans: [{ spans: [otlpSpan] }] }] },
  'an empty list under the old name': {
    resourceSpans: [{ ...otlp.resourceSpans[0], instrumentationLibrarySpans: [] }],
  },
  "Tempo's v2 API": { trace: otlp, metrics: {} },
  "Jaeger's v3 API": { result: otlp },
  "Jaeger's download": { data: [jaeger], total: 0, errors: null },
  'one Jaeger trace': jaeger,
  "Zipkin's traces": [[zipkin]],
  'a CloudWatch record': cloudWatch,
  'CloudWatch log events': { events: [logRecord, cloudWatch].map((record) => ({ message: JSON.stringify(record) })) },
  "Logs Insights' export": [{ '@timestamp': '2026-03-01 12:00:01.750', '@message': cloudWatch }],
  "Logs Insights' API": {
    results: [
      [
        { field: '@ptr', value: 'x' },
        { field: '@message', value: JSON.stringify(cloudWatch) },
      ],
    ],
  },
  "Python's console": python,
};

test.each(Object.entries(FORMS))('%s is read, on one line or as Windows saves it', async (_, json) => {
  for (const text of [JSON.stringify(json), `\ufeff${JSON.stringify(json, null, 4).replaceAll('\n', '\r\n')}\r\n`]) {
    const { spans, problems } = await read(text);
    expect(problems).toEqual([]);
    expect(spans).toMatchObject([{ ...EXPECTED, resource: { 'service.name': 'shop' } }]);
  }
});

test("Phoenix's nested attributes get their dotted keys back", async () => {
  const nested = { llm: { token_count: { prompt: 7 }, input_messages: [{ message: { role: 'user' } }] } };
  const span = { ...python, span_kind: 'LLM', status_code: 'ERROR', status_message: 'late', attributes: nested };
  const flat = {
    'openinference.span.kind': 'LLM',
    'llm.token_count.prompt': 7,
    'llm.input_messages.0.message.role': 'user',
  };
  expect(await read(JSON.stringify({ data: [span] }))).toMatchObject({ spans: [{ ...EXPECTED, attributes: flat }] });
});

test('our own spans give their events even if every value has become text', async () => {
  const tracing = startTracing({ captureContent: true });
  const recorder = createRecorder({ framework: 'test' });
  await withLabels({ tokens: '5' }, () =>
    recorder.agent({ name: '42', input: '123' }, () => {
      const usage = { inputTokens: 100, outputTokens: 10, cachedTokens: 20 };
      recorder.modelCall({ model: 'gpt-4o', usage, finishReasons: ['stop'] });
      recorder.toolCall({ name: 'find', arguments: [1], result: true });
      recorder.handoff({ from: '42', to: 'boss', context: { order: 1 } });
    }),
  );
  const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
  const spans = (await tracing.exported()).map((span) => ({
    ...zipkin,
    traceId: span.spanContext().traceId,
    id: span.spanContext().spanId,
    parentId: span.parentSpanContext?.spanId,
    name: span.name,
    duration: 0,
    tags: Object.fromEntries(Object.entries(span.attributes).map(([key, value]) => [key, asText(value)])),
  }));
  const timeless = (events) =>
    JSON.parse(JSON.stringify(events, (key, value) => (/timestamp|_ms$|_ns$/.test(key) ? undefined : value)));
  const { out, err } = await cli(['events'], JSON.stringify(spans));
  expect([timeless(parseLines(out)), err]).toEqual([timeless(tracing.events), '']);
});

test('a bad item of a list costs only itself', async () => {
  const noTime = await read(JSON.stringify([{ ...python, start_time: 'yesterday' }, python]));
  expect(noTime).toMatchObject({ spans: [EXPECTED], problems: [expect.stringContaining('startTimeUnixNano')] });
  const other = await read(JSON.stringify([{ rows: 1 }, python]));
  expect(other).toMatchObject({ spans: [EXPECTED], problems: [expect.stringContaining('a JSON object with rows')] });
});

describe('protobuf', () => {
  async function sample() {
    const tracing = startTracing();
    createRecorder({ framework: 'test' }).toolCall({ name: 'find' });
    const exported = await tracing.exported();
    const json = lineOf(exported);
    const { spans } = await read(json);
    return { json: Buffer.from(json), body: Buffer.from(ProtobufTraceSerializer.serializeRequest(exported)), spans };
  }
  function withLength(bytes) {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(bytes.length);
    return Buffer.concat([length, bytes]);
  }
  const gist = (spans) => spans.map(({ spanId, attributes, endTime }) => ({ spanId, attributes, endTime }));

  test("a request's body and the collector's files are read, also piped byte by byte", async () => {
    const { json, body, spans } = await sample();
    const twice = (bytes) => Buffer.concat([bytes, bytes]);
    const framed = [body, zstdOf(body), zstdOf(json)].map(withLength);
    for (const content of [twice(body), gzipSync(twice(body)), ...framed.map(twice)]) {
      const stream = (async function* () {
        for (const byte of content) yield Buffer.of(byte);
      })();
      for (const found of [await read(content), await read('', { stream })]) {
        expect([gist(found.spans), found.problems]).toEqual([gist([...spans, ...spans]), []]);
      }
    }
  });

  test('a request can be read again by its position, and a torn one costs only itself', async () => {
    const { body, spans } = await sample();
    const content = Buffer.concat([body, body, body].map(withLength)).subarray(0, -5);
    expect(gist((await read(content, { only: [body.length + 4] })).spans)).toEqual(gist(spans));
    expect(await read(content)).toMatchObject({
      spans: { length: 2 },
      problems: [expect.stringMatching(/incomplete/)],
    });
  });
});

test.each([
  ['Langfuse', '{"id":"1","observations":[],"input":"PRIVATE"}'],
  ['LangSmith', '[{"run_type":"llm","inputs":"PRIVATE"}]'],
  ['X-Ray', '{"Traces":[]}'],
  ['stdouttrace', '{"Name":"PRIVATE","SpanContext":{}}'],
  ["spanledger's events", '{"event_type":"agent.input"}'],
  ['error message', '{"data":null,"errors":[{"code":404}]}'],
  ["Node's console exporter", "{\n  resource: {\n    attributes: { a: 'PRIVATE' }\n  }\n}\n"],
  ['CSV', 'name,trace_id,span_id\nPRIVATE,1,2\n'],
  ['HTML', '\n<!DOCTYPE html><p>PRIVATE'],
  ['ZIP', 'PK\x03\x04'],
  ['zstd', zstdOf(Buffer.from('{}'))],
  ['a JSON object with rows', '{"rows":[],"PRIVATE words":1}'],
])('a file that is not read is named: %s', async (name, content) => {
  const { spans, problems } = await read(content);
  expect([spans, problems]).toEqual([[], [expect.stringContaining(name)]]);
  expect(problems[0]).not.toContain('PRIVATE');
});

test('any id is the same in hex and in base64', () => {
  const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length }).map(Buffer.from);
  const property = fc.property(bytes(16), bytes(8), (trace, span) => {
    const { spans } = readRequest(
      otlpOf({ ...otlpSpan, traceId: trace.toString('base64'), spanId: span.toString('base64') }),
    );
    expect(spans).toMatchObject([{ traceId: trace.toString('hex'), spanId: span.toString('hex') }]);
  });
  fc.assert(property, { seed: 1 });
});

test('with any value in any field of a span, the others are still read', () => {
  const placesOf = (span, wrap) => Object.keys(span).map((key) => (value) => wrap({ ...span, [key]: value }));
  const places = [
    ...[zipkin, cloudWatch, python].flatMap((span) => placesOf(span, (changed) => changed)),
    ...placesOf(jaeger.spans[0], (changed) => ({ ...jaeger, spans: [changed] })),
  ];
  const property = fc.property(fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), (place, value) => {
    expect(readRequest(toOtlp([place(value), otlp]).request).spans.at(-1)).toMatchObject(EXPECTED);
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});
