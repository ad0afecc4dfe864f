import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { expect, test } from 'vitest';
import { createRecorder } from '../../../src/index.js';
import { call, line, parseLines, request } from '../../cli/helpers.js';
import { zstdOf } from '../../ledger/files/zstd.js';
import { startTracing } from '../../support/tracing.js';
import { PROTOBUF, startServer } from './helpers.js';

const LIMIT = 16 * 2 ** 20;
const runsOf = async ({ url }) => (await (await fetch(`${url}/api/runs`)).json()).items;

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['Deflate', deflateRawSync],
  ['zstd', zstdOf],
])('%s is read, up to the same size', async (encoding, pack) => {
  const server = await startServer();
  const send = (body) => server.send(body, { 'content-encoding': encoding });
  const body = line(call());
  expect((await send(pack(Buffer.from(body.padEnd(LIMIT))))).status).toBe(200);
  expect(await send(pack(Buffer.from(body.padEnd(LIMIT + 1))))).toMatchObject({ status: 413 });
  expect(await send('not packed')).toMatchObject({ status: 400, body: expect.stringContaining('not valid') });
  expect((await server.send(pack(Buffer.alloc(0)), { ...PROTOBUF, 'content-encoding': encoding })).status).toBe(200);
  expect(server.stored()).toBe(body);
});

test('unknown fields are ignored, in JSON and in protobuf', async () => {
  const server = await startServer();
  const json = { ...request({ ...call(), novel: [1] }), novel: {} };
  expect(await server.send(JSON.stringify(json))).toMatchObject({ status: 200, body: '{}' });

  const tracing = startTracing();
  createRecorder({ framework: 'test' }).toolCall({ name: 'find' });
  const known = ProtobufTraceSerializer.serializeRequest(await tracing.exported());
  // Field 100, as a varint and as bytes.
  const body = Buffer.concat([Buffer.from('a00601a2060178', 'hex'), known]);
  expect(await server.send(body, PROTOBUF)).toMatchObject({ status: 200, body: '' });
  expect(await runsOf(server)).toHaveLength(2);

  const { status, body: answer } = await server.send('{"novel":1}');
  const partialSuccess = { rejectedSpans: 0, errorMessage: expect.stringContaining('novel') };
  expect([status, JSON.parse(answer), server.warnings]).toEqual([200, { partialSuccess }, []]);
});

test.each([undefined, null, '0'])('a span whose end time is %s is billed on the day of its start', async (end) => {
  const server = await startServer();
  expect((await server.send(line(call({}, { endTimeUnixNano: end })))).body).toBe('{}');
  const { by } = await (await fetch(`${server.url}/api/costs`)).json();
  expect(by.day).toMatchObject([{ name: '2026-03-01', totals: { calls: 1 } }]);
});

test('logs and metrics are acknowledged, with one notice for each signal', async () => {
  const server = await startServer();
  for (const path of ['/v1/logs', '/v1/metrics', '/v1/logs', '/v1/metrics']) {
    expect(await server.send('{}', {}, { path })).toMatchObject({ status: 200, body: '{}' });
    expect(await server.send(Buffer.from('0a00', 'hex'), PROTOBUF, { path })).toMatchObject({ status: 200, body: '' });
  }
  expect(server.warnings).toEqual([expect.stringContaining('logs'), expect.stringContaining('metrics')]);
  expect(server.stored()).toBe('');
});

test('a download that is posted is stored as OTLP JSON', async () => {
  const server = await startServer();
  const span = call();
  await server.send(JSON.stringify({ batches: [{ instrumentationLibrarySpans: [{ spans: [span] }] }] }));
  expect(parseLines(server.stored())).toEqual([request(span)]);
});
