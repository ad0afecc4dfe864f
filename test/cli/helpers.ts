import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { onTestFinished } from 'vitest';
import { run } from '../../src/cli/run.js';

export const STORED = new URL('fixtures/stored-0.1.jsonl', import.meta.url).pathname;

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function tempFile(content, name = 'traces.jsonl') {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** Runs a command line in this process. `input` is text, bytes or a list of chunks. */
export async function cli(args, input = '') {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const texts = Promise.all([text(stdout), text(stderr)]);
  const stdin = Readable.from([input].flat().map((chunk) => Buffer.from(chunk)));
  const status = await run(args, { stdin, stdout, stderr });
  stdout.end();
  stderr.end();
  const [out, err] = await texts;
  return { status, out, err };
}

export async function cliJson(args, input = '') {
  const result = await cli([...args, '--format', 'json'], input);
  return { ...result, ...JSON.parse(result.out) };
}

export const parseLines = (lines) =>
  lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Exported spans as one line, written by OpenTelemetry's own serialiser. */
export const lineOf = (spans) => `${Buffer.from(JsonTraceSerializer.serializeRequest(spans))}\n`;

let nextId = 1;

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return typeof value === 'number' ? { doubleValue: value } : { stringValue: value };
}

/** A span in OTLP JSON. */
export function span(attributes, { time = '2026-03-01T12:00:00Z', ...fields } = {}) {
  const nanos = `${Date.parse(time)}000000`;
  return {
    traceId: 'ab'.repeat(16),
    spanId: (nextId++).toString(16).padStart(16, '0'),
    name: 'span',
    startTimeUnixNano: nanos,
    endTimeUnixNano: nanos,
    attributes: Object.entries({ 'spanledger.org_id': 'acme', ...attributes })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({ key, value: anyValue(value) })),
    ...fields,
  };
}

/** A model call of 100 and 10 tokens that cost one cent. */
export const call = (attributes = {}, fields = {}) =>
  span(
    {
      'spanledger.kind': 'model',
      'spanledger.event_types': ['model.invoke', 'cost.record'],
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.usage.input_tokens': 100,
      'gen_ai.usage.output_tokens': 10,
      'spanledger.cost_usd': 0.01,
      ...attributes,
    },
    fields,
  );

export const request = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
export const line = (...spans) => `${JSON.stringify(request(...spans))}\n`;
