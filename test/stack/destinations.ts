import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { run } from '../../src/cli/run.js';
import { eventsFromOtlp } from '../../src/index.js';

const jsonLines = (lines) =>
  lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const requestsIn = (file) => jsonLines(readFileSync(file, 'utf8'));

const spansOf = (request) => request.resourceSpans.flatMap((r) => r.scopeSpans).flatMap((scope) => scope.spans);
export const spansIn = (file) => requestsIn(file).flatMap(spansOf);
export const attribute = (span, key) => span.attributes?.find((entry) => entry.key === key)?.value.stringValue;

/** Delivery is at least once and unordered, so events are compared by id. */
export const byId = (events) => Object.fromEntries(events.map((event) => [event.event_id, event]));
export const eventsIn = (file) => byId(requestsIn(file).flatMap((request) => eventsFromOtlp(request)));

async function printedBy(args) {
  const stdout = new PassThrough();
  const printed = text(stdout);
  await run(args, { stdin: new PassThrough(), stdout, stderr: new PassThrough().resume() });
  stdout.end();
  return printed;
}

/** Reads with `spanledger events`: a kill can leave a torn record, which was never acknowledged. */
export const eventsAfterCrash = async (file) => byId(jsonLines(await printedBy(['events', file])));

export const reportOf = async (...args) => JSON.parse(await printedBy(['report', '--format', 'json', ...args]));

export async function jaegerSpans(stack, traceId) {
  const response = await fetch(`${stack.jaegerUrl}/api/v3/traces/${traceId}`);
  const body = await response.json();
  return response.ok ? spansOf(body.result) : [];
}

/** Waits until Jaeger has each of these SDK spans, under its own parent. */
export async function expectInJaeger(stack, spans) {
  const expected = {};
  for (const span of spans) {
    const { traceId, spanId } = span.spanContext();
    expected[traceId] ??= {};
    expected[traceId][spanId] = span.parentSpanContext?.spanId;
  }
  expect(spans).not.toHaveLength(0);
  for (const [traceId, parents] of Object.entries(expected)) {
    const stored = async () =>
      Object.fromEntries((await jaegerSpans(stack, traceId)).map((span) => [span.spanId, span.parentSpanId]));
    await expect.poll(stored).toStrictEqual(parents);
  }
}
