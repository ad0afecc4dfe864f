import { context, trace } from '@opentelemetry/api';
import { TraceState } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeRequest } from '../../../src/core/otlp/decode.js';
import { createWriter, encodeRequest, encodeResource, encodeScope, writeSpan } from '../../../src/core/otlp/encode.js';
import { encodeJsonRequest } from '../../../src/core/otlp/encode-json.js';
import { OtlpExporter } from '../../../src/tracer/export/otlp-exporter.js';
import { decodeProtobuf, spansOf } from '../../support/receiver.js';
import { receiverForTest } from '../../tracer/export/helpers.js';
import { makeSpan } from '../../tracer/export/spans.js';

function encoded(span) {
  const writer = createWriter(16);
  writeSpan(writer, span);
  const source = { resource: encodeResource(span.resource), scope: encodeScope(span.instrumentationScope) };
  return { source, message: writer.finish() };
}

/** The span as it arrives by each protocol. */
const onTheWire = async (span) => [
  spansOf(decodeProtobuf(encodeRequest([encoded(span)])))[0],
  spansOf(JSON.parse(String(await encodeJsonRequest([encoded(span)]))))[0],
];

const cycle = { name: 'loop' };
cycle.self = cycle;
const entry = (key, stringValue) => ({ key, value: { stringValue } });

test.each([
  ['', { stringValue: '' }],
  ['a\0é😀', { stringValue: 'a\0é😀' }],
  ['\ufeffmark', { stringValue: '\ufeffmark' }],
  ['lone \ud800', { stringValue: 'lone \ufffd' }],
  [`${'long '.repeat(40)}\udc00`, { stringValue: `${'long '.repeat(40)}\ufffd` }],
  [false, { boolValue: false }],
  [0, { intValue: '0' }],
  [-1, { intValue: '-1' }],
  [Number.MIN_SAFE_INTEGER, { intValue: '-9007199254740991' }],
  [1e21, { doubleValue: 1e21 }],
  [2 ** 63, { doubleValue: 2 ** 63 }],
  [0.1, { doubleValue: 0.1 }],
  [Number.NaN, { doubleValue: 'NaN' }],
  [Number.NEGATIVE_INFINITY, { doubleValue: '-Infinity' }],
  [-(2n ** 63n), { intValue: '-9223372036854775808' }],
  [2n ** 63n, { stringValue: '9223372036854775808' }],
  [new Uint8Array([1, 2, 3]), { bytesValue: 'AQID' }],
  [null, {}],
  [['a', null], { arrayValue: { values: [{ stringValue: 'a' }, {}] } }],
  [cycle, { kvlistValue: { values: [entry('name', 'loop'), entry('self', '[Circular]')] } }],
])('attribute value %# has its OTLP form', async (value, expected) => {
  for (const span of await onTheWire(makeSpan({ attributes: { key: value } }))) {
    expect(span.attributes).toEqual([{ key: 'key', value: expected }]);
  }
});

test('a value nested 10,000 deep is cut to a depth that parsers accept', async () => {
  let value = {};
  for (let depth = 0; depth < 10_000; depth++) value = { value };
  for (const span of await onTheWire(makeSpan({ attributes: { value } }))) {
    expect(JSON.stringify(span)).toContain('[Too deep]');
  }
});

function plain(value) {
  if (value.arrayValue) return value.arrayValue.values.map(plain);
  if (value.kvlistValue)
    return Object.fromEntries(value.kvlistValue.values.map((item) => [item.key ?? '', plain(item.value)]));
  return 'intValue' in value ? Number(value.intValue) : (Object.values(value)[0] ?? null);
}

test('any attributes and times survive both protocols', async () => {
  const text = fc.string({ unit: 'binary', maxLength: 300, size: 'max' });
  const long = fc.tuple(text, fc.nat(300)).map(([part, times]) => part.repeat(times));
  const attributes = fc.dictionary(text, fc.oneof(long, fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' })));
  const time = fc.tuple(fc.nat(2 ** 31 - 1), fc.nat(999_999_999));
  const property = fc.asyncProperty(attributes, time, async (values, endTime) => {
    for (const span of await onTheWire(makeSpan({ attributes: values, endTime }))) {
      expect(JSON.stringify(plain({ kvlistValue: { values: span.attributes } }))).toBe(JSON.stringify(values));
      expect(BigInt(span.endTimeUnixNano ?? 0)).toBe(BigInt(endTime[0]) * 1_000_000_000n + BigInt(endTime[1]));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
}, 60_000);

test('each span stays under its own resource and scope', () => {
  const sources = ['a/x', 'b/x', 'a/y', 'a/x'];
  const spans = sources.map((name) =>
    makeSpan({ name, resource: { attributes: { service: name[0] } }, instrumentationScope: { name: name[2] } }),
  );
  const found = decodeProtobuf(encodeRequest(spans.map(encoded))).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ scope, spans }) =>
      spans.map(({ name }) => [name, `${resource.attributes[0].value.stringValue}/${scope.name}`]),
    ),
  );
  expect(found.sort()).toEqual(sources.sort().map((name) => [name, name]));
});

test('a request cut short is refused by the decoder', () => {
  const body = encodeRequest([encoded(makeSpan())]);
  for (let length = 1; length < body.length; length++) expect(() => decodeRequest(body.subarray(0, length))).toThrow();
});

/** Evens out what OTLP JSON leaves to the writer: defaults, and integers as numbers or strings. */
const normalised = (request) =>
  JSON.parse(JSON.stringify(request), (key, value) => {
    if (key === 'intValue') return String(value);
    return value === 0 || value === '' || value?.length === 0 ? undefined : value;
  });

test.each(['protobuf', 'json'])(
  "an SDK's span arrives by %s as it does from the stock exporter",
  async (protocol) => {
    const [ours, stock] = [await receiverForTest(), await receiverForTest()];
    const provider = new BasicTracerProvider({
      resource: resourceFromAttributes({ 'service.name': 'shop', 'host.id': Promise.resolve('late') }),
      spanLimits: { attributeCountLimit: 4, eventCountLimit: 1, linkCountLimit: 1, attributePerEventCountLimit: 1 },
      spanProcessors: [
        new SimpleSpanProcessor(new OtlpExporter({ url: ours.url, protocol, spoolDir: false })),
        new SimpleSpanProcessor(new OTLPTraceExporter({ url: stock.url })),
      ],
    });
    const traceState = new TraceState('vendor=1');
    const remote = { traceId: '0f'.repeat(16), spanId: 'e1'.repeat(8), traceFlags: 1, isRemote: true, traceState };
    const links = [{ context: remote }, { context: remote, attributes: { why: 'retry' } }];
    provider
      .getTracer('library', '2.0.0', { schemaUrl: 'https://example.com/schema' })
      .startSpan('work', { kind: 2, links }, trace.setSpanContext(context.active(), remote))
      .setAttributes({ text: 'é', count: 3, ratio: 0.5, list: ['a', 'b'], dropped: true })
      .addEvent('dropped')
      .addEvent('kept', { step: 1, dropped: 2 })
      .setStatus({ code: 2, message: 'broke' })
      .end();
    await provider.forceFlush();
    await provider.shutdown();
    expect(ours.spans()).toHaveLength(1);
    expect(normalised(ours.requests)).toEqual(normalised(stock.requests));
  },
  30_000,
);
