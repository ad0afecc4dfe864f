import { createHash } from 'node:crypto';
import { SpanStatusCode } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { startTracing, textOf } from '../../../support/tracing.js';
import { CHAT, foreign, MARKER } from './helpers.js';

const messages = (part) => JSON.stringify([{ role: 'user', parts: [part] }]);

/** A span with the marker in every place that can hold text. */
function leaky(attributes) {
  const links = [
    { context: { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), traceFlags: 1 }, attributes: { note: MARKER } },
  ];
  const work = (span) => {
    span.setAttributes({ 'app.note': MARKER, 'gen_ai.usage.note': MARKER, 'error.type': `Bad ${MARKER}` });
    span.addEvent('gen_ai.user.message', { content: MARKER });
    span.addEvent(`Asked about ${MARKER}`);
    span.recordException(new TypeError(MARKER));
    span.setStatus({ code: SpanStatusCode.ERROR, message: MARKER });
  };
  foreign(attributes, work, { links });
}

const CONVENTIONS = [
  { ...CHAT, 'gen_ai.input.messages': messages({ type: 'text', content: MARKER }) },
  { 'gen_ai.prompt.0.content': MARKER },
  { 'ai.operationId': 'ai.toolCall', 'ai.toolCall.name': 'lookup', 'ai.toolCall.args': MARKER },
  { 'llm.prompts': [MARKER] },
  { 'openinference.span.kind': 'CHAIN', 'input.value': MARKER },
  { 'traceloop.entity.input': MARKER },
  { 'gcp.vertex.agent.data': MARKER },
  { 'mastra.workflow_step.input': MARKER },
  { 'langfuse.observation.input': MARKER },
  {},
];

test.each(CONVENTIONS)('with content off, nothing said leaves a span with %j', async (attributes) => {
  const tracing = startTracing();
  leaky(attributes);
  const spans = await tracing.exported();
  expect(spans.map((span) => [span.status.code, span.events.length, span.links.length])).toEqual([[2, 3, 1]]);
  expect(textOf(spans) + JSON.stringify(tracing.events)).not.toContain(MARKER);
  expect(tracing.originals()[0].attributes).toMatchObject({ ...attributes, 'app.note': MARKER });
});

test.each(CONVENTIONS)('redact sees everything on a span with %j', async (attributes) => {
  const tracing = startTracing({
    captureContent: true,
    redact: (value) => JSON.parse(JSON.stringify(value).replaceAll(MARKER, 'hidden')),
  });
  leaky(attributes);
  const spans = await tracing.exported();
  expect(spans[0].attributes['app.note']).toBe('hidden');
  expect(textOf(spans) + JSON.stringify(tracing.events)).not.toContain(MARKER);
});

test('a redact that throws withholds the value, and the cost is kept', async () => {
  const redact = () => {
    throw new Error('broken');
  };
  const tracing = startTracing({ captureContent: true, redact });
  leaky(CONVENTIONS[0]);
  expect(textOf(await tracing.exported())).not.toContain(MARKER);
  expect(tracing.ofType('cost.record')).toHaveLength(1);
});

test('a layer that is switched off takes its content with it', async () => {
  const tracing = startTracing({ captureContent: true, layers: { L3: false } });
  leaky(CONVENTIONS[0]);
  expect(textOf(await tracing.exported())).not.toContain(MARKER);
  expect(tracing.events.map((event) => event.event_type)).toEqual(['cost.record']);
});

test('an ordinary span that names a conversation passes through untouched', async () => {
  const tracing = startTracing();
  foreign({ 'gen_ai.conversation.id': 'chat-1', 'url.path': '/chat', 'email.address': 'a@example.com' });
  expect((await tracing.exported())[0]).toBe(tracing.originals()[0]);
  expect(tracing.events).toEqual([]);
});

test('with content on, keys and headers are still left out', async () => {
  const tracing = startTracing({ captureContent: true });
  foreign({
    ...CHAT,
    'ai.request.headers.x-custom': MARKER,
    'ai.telemetry.metadata.apiKey': MARKER,
    'ai.telemetry.metadata.plan': 'gold',
    'llm.invocation_parameters': JSON.stringify({
      max_tokens: 5,
      api_key: MARKER,
      extra: { headers: { Authorization: MARKER } },
    }),
    'gcp.vertex.agent.llm_request': JSON.stringify({
      contents: [],
      config: { httpOptions: { headers: { key: MARKER } } },
    }),
  });
  const spans = await tracing.exported();
  expect(textOf(spans)).not.toContain(MARKER);
  expect(spans[0].attributes).toMatchObject({
    'ai.telemetry.metadata.plan': 'gold',
    'llm.invocation_parameters': '{"max_tokens":5,"extra":{}}',
  });
});

test.each([
  (base64) => ({ type: 'uri', uri: `data:image/png;base64,${base64}` }),
  (base64) => ({ type: 'blob', mime_type: 'image/png', content: base64 }),
])('10 MB of image data becomes its type, size and hash (%#)', async (partWith) => {
  const tracing = startTracing({ captureContent: true });
  const bytes = Buffer.alloc(7_500_000, 7);
  foreign({ ...CHAT, 'gen_ai.input.messages': messages(partWith(bytes.toString('base64'))) });
  const hash = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
  expect(Object.values(tracing.events[0].payload.input_messages[0].parts[0])).toContainEqual({
    type: 'image/png',
    size: bytes.length,
    hash,
  });
  expect(textOf(await tracing.exported()).length).toBeLessThan(2000);
});

test('a value over the limit is shortened to valid JSON, and reported', async () => {
  const tracing = startTracing({ captureContent: true });
  foreign({ ...CHAT, 'gen_ai.input.messages': messages({ type: 'text', content: 'word '.repeat(400_000) }) });
  const kept = (await tracing.exported())[0].attributes['gen_ai.input.messages'];
  expect(kept.length).toBeLessThanOrEqual(1024 * 1024);
  expect(JSON.stringify(JSON.parse(kept))).toContain('word word');
  expect(tracing.problems.map((problem) => problem.kind)).toEqual(['content_shortened']);
});

test('a span without a tenant has no content or event, and cannot name its own', async () => {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  leaky({ ...CONVENTIONS[0], 'spanledger.org_id': 'initech' });
  expect(textOf(await tracing.exported())).not.toMatch(new RegExp(`${MARKER}|initech`));
  expect([tracing.events, tracing.problems.map((problem) => problem.kind)]).toEqual([[], ['missing_tenant']]);
});
