import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { resolveDestination } from '../../../src/tracer/export/http/settings.js';
import { OtlpExporter } from '../../../src/tracer/export/otlp-exporter.js';
import { openExporter, received, receiverForTest, temporaryFolder } from './helpers.js';

vi.setConfig({ testTimeout: 60_000 });
afterEach(() => vi.unstubAllEnvs());

const prefixed = (variables) => Object.entries(variables).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]);
const resolve = (variables, options = {}) => resolveDestination(options, Object.fromEntries(prefixed(variables)));

function setVariables(variables) {
  for (const [name, value] of prefixed(variables)) vi.stubEnv(name, value);
}

test.each([
  [{}, 'http://localhost:4318/v1/traces'],
  [{ ENDPOINT: '', TRACES_ENDPOINT: ' ' }, 'http://localhost:4318/v1/traces'],
  [{ ENDPOINT: 'http://collector:4318' }, 'http://collector:4318/v1/traces'],
  [{ ENDPOINT: 'http://collector:4318/mycollector/' }, 'http://collector:4318/mycollector/v1/traces'],
  [{ ENDPOINT: 'https://collector/otlp?team=a\r' }, 'https://collector/otlp/v1/traces?team=a'],
  [{ ENDPOINT: 'http://other', TRACES_ENDPOINT: 'http://collector:4318' }, 'http://collector:4318/'],
])('%j means %s', (variables, url) => {
  expect(resolve(variables).url.href).toBe(url);
});

test('the defaults are those of the specification', () => {
  expect(resolve({})).toMatchObject({ headers: {}, json: false, gzip: false, timeoutMillis: 10_000 });
});

test('options win over trace variables, and those over general ones, in any letter case', () => {
  const variables = {
    PROTOCOL: 'grpc',
    TRACES_PROTOCOL: 'HTTP/JSON',
    COMPRESSION: 'GZIP',
    TIMEOUT: '1',
    TRACES_TIMEOUT: '0',
    HEADERS: 'a=general, B = general ,c=general,',
    TRACES_HEADERS: 'b=Basic%20YQ==,c=traces,d=100%',
  };
  expect(resolve(variables, { headers: { C: 'option' } })).toMatchObject({
    json: true,
    gzip: true,
    timeoutMillis: Number.POSITIVE_INFINITY,
    headers: { a: 'general', b: 'Basic YQ==', c: 'option', d: '100%' },
  });
});

test('an explicit url ignores every variable', () => {
  const variables = { HEADERS: 'key=secret', PROTOCOL: 'grpc', COMPRESSION: 'gzip', CERTIFICATE: '/missing' };
  const options = { url: 'http://collector/v1/traces' };
  expect(resolve(variables, options)).toEqual(resolve({}, options));
});

test.each([
  [{ ENDPOINT: 'collector:4318?secret' }, /OTLP_ENDPOINT must be an http/],
  [{ HEADERS: 'Authorization: secret' }, /OTLP_HEADERS must be a list/],
  [{ HEADERS: 'key=secret%0D%0AHost: other' }, /OTLP_HEADERS: the value of key/],
  [{ CERTIFICATE: '/missing.pem' }, /OTLP_CERTIFICATE.*cannot be read/],
  [{ CERTIFICATE: 'package.json' }, /OTLP_CERTIFICATE.*PEM/],
])('%j is refused by name, without quoting secrets', (variables, message) => {
  expect(() => resolve(variables)).toThrow(message);
  expect(() => resolve(variables)).not.toThrow('secret');
});

test.each([
  [{ TRACES_PROTOCOL: 'thrift' }, /OTLP_TRACES_PROTOCOL is "thrift".*uses http\/protobuf/],
  [{ COMPRESSION: 'zstd' }, /OTLP_COMPRESSION is "zstd".*uses none/],
  [{ TIMEOUT: '10s' }, /OTLP_TIMEOUT is "10s".*uses 10000/],
  [{ PROTOCOL: 'grpc' }, /OTLP_PROTOCOL asks for gRPC.*OTLP\/HTTP to http:\/\/localhost:4318\/v1\/traces/],
])('%j gives way to the default, and says so', (variables, notice) => {
  expect(resolve(variables)).toEqual({ ...resolve({}), notices: [expect.stringMatching(notice)] });
});

test.each([
  [{ ENDPOINT: 'http://collector:4317' }, 'http://collector:4318/v1/traces'],
  [{ TRACES_ENDPOINT: 'https://collector' }, 'https://collector/v1/traces'],
  [{ ENDPOINT: 'collector:4317' }, 'https://collector:4318/v1/traces'],
  [{ ENDPOINT: 'collector:4317', INSECURE: 'true' }, 'http://collector:4318/v1/traces'],
])('the gRPC address in %j means %s', (variables, url) => {
  expect(resolve({ PROTOCOL: 'grpc', ...variables }).url.href).toBe(url);
});

test.each([{ protocol: 'grpc' }, { compression: 'zstd' }])('as an option, %j throws', (options) => {
  expect(() => resolve({}, options)).toThrow(/gRPC|zstd/);
});

test.each([{ spoolDir: '' }, { spoolDir: true }, { maxSpoolBytes: 0 }, { maxSpoolBytes: Number.NaN }, { url: '' }])(
  'the option %j throws at setup',
  (options) => {
    expect(() => new OtlpExporter(options)).toThrow(Object.keys(options)[0]);
  },
);

test('the path, headers and compression reach the wire', async () => {
  const receiver = await receiverForTest();
  setVariables({ ENDPOINT: `http://127.0.0.1:${receiver.port}/base`, HEADERS: 'x-key=a%2Cb', COMPRESSION: 'gzip' });
  const { add, delivery } = openExporter({});
  add(['one']);
  await delivery.flush(20_000);
  expect(received(receiver)).toEqual(['one']);
  expect(receiver.attempts[0]).toMatchObject({
    path: '/base/v1/traces',
    headers: { 'x-key': 'a,b', 'content-encoding': 'gzip', 'content-type': 'application/x-protobuf' },
  });
});

test.skipIf(spawnSync('openssl', ['version']).error)('certificates are checked and presented', async () => {
  const folder = temporaryFolder();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem';
  const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} ${subject}`.split(' '), { cwd: folder, stdio: 'ignore' });
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const tls = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert), requestCert: true };
  const receiver = await receiverForTest({ tls });

  setVariables({ TRACES_ENDPOINT: receiver.url });
  const distrustful = openExporter({});
  distrustful.add(['unverified']);
  await expect.poll(() => distrustful.problems[0]?.message, { timeout: 20_000 }).toMatch(/self.signed/);

  setVariables({ CERTIFICATE: cert, CLIENT_CERTIFICATE: cert, CLIENT_KEY: key });
  const { add, delivery } = openExporter({});
  add(['verified']);
  await delivery.flush(20_000);
  expect(received(receiver)).toEqual(['verified']);
});

test.each([
  [{ endpoint: 'http://127.0.0.1:1/v1/traces', headers: { key: 'secret' } }, 'no option endpoint'],
  ['http://127.0.0.1:1/v1/traces', 'an object of options'],
  [{ headers: new Headers({ key: 'secret' }) }, 'headers must be a plain object'],
  [{ headers: async () => ({ key: 'secret' }) }, 'headers must be a plain object'],
])('options that would be ignored throw, so that nothing goes to the wrong place: %#', (options, message) => {
  expect(() => new OtlpExporter(options)).toThrow(message);
});
