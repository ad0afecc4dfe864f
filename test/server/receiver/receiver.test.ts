import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { gzipSync } from 'node:zlib';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { expect, test } from 'vitest';
import { createRecorder, OtlpExporter } from '../../../src/index.js';
import { call, cli, cliJson, line, parseLines, request, tempFile, tempFolder } from '../../cli/helpers.js';
import { startTracing } from '../../support/tracing.js';
import { PROTOBUF, startServer } from './helpers.js';

const MIB = 2 ** 20;

test.each([
  ['ours, in protobuf', (url) => new OtlpExporter({ url, spoolDir: false })],
  ['ours, in JSON', (url) => new OtlpExporter({ url, spoolDir: false, protocol: 'http/json' })],
  ['the stock one, with gzip', (url) => new OTLPTraceExporter({ url, compression: 'gzip' })],
])('what an exporter sends (%s) is stored as the events that the application saw', async (_, exporterFor) => {
  const server = await startServer();
  const tracing = startTracing({ captureContent: true, exporter: exporterFor(`${server.url}/v1/traces`) });
  const recorder = createRecorder({ framework: 'test' });
  await recorder.agent({ name: 'clerk', input: 'line one\nline two 🙂' }, () => {
    recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 100, outputTokens: 10 } });
    recorder.handoff({ from: 'clerk', to: 'boss', context: { order: 1 } });
  });
  expect(await tracing.processor.flush()).toMatchObject({ pending: 0, dropped: 0 });
  expect(tracing.ofType('cost.record')).toHaveLength(1);
  expect(parseLines((await cli(['events', server.dataDir])).out)).toEqual(tracing.events);
});

test('a request is one line of a private file by the time it is acknowledged', async () => {
  const server = await startServer();
  const sent = request(call({ 'gen_ai.agent.name': 'a\n  b' }));
  const body = `\ufeff${JSON.stringify(sent, null, 2).replaceAll('\n', '\r\n')}`;
  expect(await server.send(body, { 'content-type': 'Application/JSON; charset=utf-8' })).toMatchObject({
    status: 200,
    body: '{}',
  });
  expect(parseLines(server.stored())).toEqual([sent]);
  expect([server.dataDir, ...server.files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test('a restart reopens stored and named files, past a torn line, and reads each span back', async () => {
  const spans = [call({ 'gen_ai.agent.name': 'Zoë' }), call(), call(), call()];
  const first = await startServer();
  for (const span of spans.slice(0, 2)) await first.send(line(span));
  await first.close();
  appendFileSync(first.files()[0], readFileSync(first.files()[0]).subarray(0, 40));

  const second = await startServer({ dataDir: first.dataDir, open: [tempFile(gzipSync(line(spans[2])), 'c.gz')] });
  await second.send(line(spans[3]));
  for (const { traceId, spanId } of spans) {
    const response = await fetch(`${second.url}/api/span?${new URLSearchParams({ traceId, spanId })}`);
    expect((await response.json()).events[0].span_id).toBe(spanId);
  }
  expect(second.warnings).toEqual([expect.stringContaining('the last line is incomplete')]);
  expect(await cliJson(['report', first.dataDir])).toMatchObject({ status: 0, totals: [{ calls: 3 }] });
});

test('nothing is acknowledged while it cannot be stored, and a deleted folder is made again', async () => {
  const server = await startServer();
  await server.send(line(call()));
  rmSync(server.dataDir, { recursive: true });
  writeFileSync(server.dataDir, 'in the way');
  expect(await server.send(line(call()))).toMatchObject({ status: 503, headers: { 'retry-after': '5' } });
  rmSync(server.dataDir);
  const body = line(call());
  expect((await server.send(body)).status).toBe(200);
  expect(server.stored()).toBe(body);
});

test('a malformed span is rejected alone, and is not stored', async () => {
  const server = await startServer();
  const good = call();
  const { status, body } = await server.send(line(call({}, { spanId: '1' }), good));
  expect(status).toBe(200);
  expect(JSON.parse(body).partialSuccess).toEqual({ rejectedSpans: 1, errorMessage: 'spanId: expected 16 hex digits' });
  expect(server.stored()).toBe(line(good));
});

test('partial success in protobuf is understood by the stock reader', async () => {
  const server = await startServer();
  const tracing = startTracing();
  createRecorder({ framework: 'test' }).toolCall({ name: 'find' });
  const good = ProtobufTraceSerializer.serializeRequest(await tracing.exported());
  // Joined messages merge; the second holds one span with no fields.
  const body = Buffer.concat([good, Buffer.from('0a0412021200', 'hex')]);
  const response = await fetch(`${server.url}/v1/traces`, { method: 'POST', headers: PROTOBUF, body });
  const { partialSuccess } = ProtobufTraceSerializer.deserializeResponse(new Uint8Array(await response.arrayBuffer()));
  expect([Number(partialSuccess.rejectedSpans), partialSuccess.errorMessage]).toEqual([
    1,
    'traceId: expected 32 hex digits',
  ]);
});

const gzip = { 'content-encoding': 'gzip' };
const deep = `${'{"arrayValue":{"values":['.repeat(20_000)}${']}}'.repeat(20_000)}`;

test.each([
  ['a foreign Host', '{}', { host: 'attacker.example:4318' }, 403, 'Host'],
  ['a Host that only starts like ours', '{}', { host: 'localhost.attacker.example' }, 403, 'Host'],
  ['a Host that makes no URL', '{}', { host: 'local host' }, 403, 'Host'],
  ['a foreign Origin', '{}', { origin: 'https://attacker.example' }, 403, 'Origin'],
  ['the Origin of another local port', '{}', { origin: 'http://127.0.0.1:1' }, 403, 'Origin'],
  ['an opaque Origin', '{}', { origin: 'null' }, 403, 'Origin'],
  ['a form post', '{}', { 'content-type': 'text/plain' }, 415, 'Content-Type'],
  ['an unknown encoding', '{}', { 'content-encoding': 'br' }, 415, 'Content-Encoding'],
  ['broken JSON', '{"resourceSpans":', {}, 400, 'not valid JSON'],
  ['other JSON', '"text"', {}, 400, 'resourceSpans'],
  ['a format that is not read', '{"run_type":"llm"}', {}, 400, 'LangSmith'],
  ['JSON called protobuf', line(call()), PROTOBUF, 400, 'application/x-protobuf'],
  ['a wrong wire type', Buffer.from('0800', 'hex'), PROTOBUF, 400, 'wire type'],
  ['millions of empty messages', Buffer.alloc(5 * MIB, '0a00', 'hex'), PROTOBUF, 400, 'more than 2000000 parts'],
  ['a flood of empty spans', line(...Array(5000).fill({})), {}, 400, 'more than 1000 spans'],
  ['deep nesting', line(call({ deep: 'x' })).replace('{"stringValue":"x"}', deep), {}, 400, 'nested'],
  ['broken gzip', 'not gzip', gzip, 400, 'not valid gzip'],
  ['a large body', Buffer.alloc(17 * MIB), {}, 413, '16 MiB'],
  ['a large body in chunks', Buffer.alloc(17 * MIB), { 'transfer-encoding': 'chunked' }, 413, '16 MiB'],
  ['a body that grows large', gzipSync(Buffer.alloc(17 * MIB)), gzip, 413, 'after decompression'],
])('%s is refused with its cause', async (_, body, headers, status, cause) => {
  const server = await startServer();
  expect(await server.send(body, headers)).toMatchObject({ status, body: expect.stringContaining(cause) });
  expect(server.stored()).toBe('');
  expect((await server.send(line(call()))).status).toBe(200);
});

test('the page is guarded too, and other paths and methods are told where to go', async () => {
  const server = await startServer({ allowHosts: ['Laptop.test'] });
  const statusOf = async (headers, options) => (await server.send(undefined, headers, options)).status;
  expect(await statusOf({ host: 'attacker.example' }, { method: 'GET', path: '/' })).toBe(403);
  expect(await statusOf({}, { method: 'GET' })).toBe(405);
  expect(await statusOf({}, { path: '/traces' })).toBe(404);
  for (const host of ['localhost:9', '[::1]:9', 'laptop.test']) {
    expect((await server.send('{}', { host, origin: `http://${host}` })).status).toBe(200);
  }
});

test('a declared size is refused before the body comes, and a sender that leaves stores nothing', async () => {
  const server = await startServer();
  const begin = (length) => {
    const headers = { 'content-type': 'application/json', 'content-length': length };
    const sent = httpRequest(`${server.url}/v1/traces`, { method: 'POST', headers }).on('error', () => {});
    sent.write(line(call()));
    return sent;
  };
  const [huge, unfinished] = [begin(2 ** 31), begin(MIB)];
  expect((await once(huge, 'response'))[0].statusCode).toBe(413);
  for (const sent of [huge, unfinished]) sent.destroy();
  const body = line(call());
  await server.send(body);
  expect(server.stored()).toBe(body);
});

test('a busy port names the flag, and a missing path is an error', async () => {
  const { port } = new URL((await startServer()).url);
  const dataDir = `${tempFolder()}/data`;
  mkdirSync(dataDir);
  const busy = await cli(['serve', '--port', port, '--data-dir', dataDir]);
  expect(busy).toMatchObject({ status: 2, err: expect.stringMatching(/in use.*--port/) });
  const missing = await cli(['serve', '--port', '0', '--data-dir', dataDir, `${dataDir}/gone.jsonl`]);
  expect(missing).toMatchObject({ status: 2, err: expect.stringContaining('gone.jsonl') });
});
