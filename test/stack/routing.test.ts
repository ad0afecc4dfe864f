import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { OtlpExporter } from '../../src/index.js';
import { CHAT, type Stack, startApp } from './app.js';
import { attribute, byId, eventsIn, expectInJaeger, jaegerSpans, reportOf, spansIn } from './destinations.js';
import { startStack } from './servers.mjs';

let stack: Stack;
beforeEach(async () => {
  stack = await startStack();
});
afterEach(() => stack.stop());

const hashedName = (orgId) => `sha256.${createHash('sha256').update(orgId).digest('hex')}.jsonl`;

function expectOwnFiles(app, fileOf) {
  expect(readdirSync(stack.tenantsDir).sort()).toEqual([...fileOf.values()].sort());
  for (const [orgId, name] of fileOf) {
    const file = join(stack.tenantsDir, name);
    expect(new Set(spansIn(file).map((span) => attribute(span, 'spanledger.org_id')))).toEqual(new Set([orgId]));
    expect(eventsIn(file)).toEqual(byId(app.events.filter((event) => event.org_id === orgId)));
  }
}

test.for(['http/protobuf', 'http/json'])("a tenant's file decodes to that tenant's events (%s)", async (protocol) => {
  const app = startApp(stack, { protocol, captureContent: true });
  const input = 'Line one\nline two \u0000 "quoted" 注文 🧾';
  await Promise.all(['acme', 'globex', 'acme'].map((orgId) => app.run(orgId, { input, violation: true })));
  await app.deliver();

  expect(app.events.filter((event) => event.event_type === 'cost.record')).toHaveLength(3);
  expectOwnFiles(app, new Map(['acme', 'globex'].map((orgId) => [orgId, `${orgId}.jsonl`])));
  await expectInJaeger(stack, app.spans());
});

test('no tenant id chooses a path or shares a file', async () => {
  const plain = ['acme', 'a_b', 'a-b', '42', 'x'.repeat(64)];
  const paths = ['../violations/violations', '../escaped', '..', '.', 'a/b', 'a\\b', './acme', 'acme/', '*'];
  const lookalikes = ['Acme', 'acme\n', 'a b', 'a\u0000b', 'caf\u00e9', 'cafe\u0301', '_no_tenant'];
  const hashed = [...paths, ...lookalikes, hashedName('Acme').replace('.jsonl', ''), 'x'.repeat(65), '界'.repeat(256)];
  const app = startApp(stack);
  for (const orgId of [...plain, ...hashed]) await app.run(orgId);
  await app.deliver();

  expectOwnFiles(
    app,
    new Map([...plain.map((id) => [id, `${id}.jsonl`]), ...hashed.map((id) => [id, hashedName(id)])]),
  );
  const elsewhere = readdirSync(join(stack.dir, 'collector'), { recursive: true }).filter(
    (path) => path.endsWith('.jsonl') && !path.startsWith('tenants/'),
  );
  expect(elsewhere).toEqual([]);
});

test('more tenants than open files each keep all their events', async () => {
  const tenants = Array.from({ length: 150 }, (_, index) => `tenant-${index}`);
  const app = startApp(stack);
  for (let round = 0; round < 2; round++) {
    for (const orgId of tenants) await app.run(orgId);
    await app.deliver();
  }
  expectOwnFiles(app, new Map(tenants.map((orgId) => [orgId, `${orgId}.jsonl`])));
});

test('spans without a tenant are kept apart, whatever file they ask for', async () => {
  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const cases = {
    none: [],
    empty: [text('spanledger.org_id', '')],
    number: [{ key: 'spanledger.org_id', value: { intValue: 42 } }],
    asking: [text('spanledger.file', 'acme')],
  };
  const traceId = 'ab'.repeat(16);
  const now = `${Date.now()}000000`;
  const spans = Object.entries(cases).map(([name, attributes], index) => {
    return {
      name,
      attributes,
      traceId,
      spanId: `${index + 1}`.repeat(16),
      startTimeUnixNano: now,
      endTimeUnixNano: now,
    };
  });
  const resource = { attributes: [text('service.name', 'shop'), text('spanledger.file', 'acme')] };
  const response = await fetch(stack.otlpUrl, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] }),
  });

  expect(response.status).toBe(200);
  expect(readdirSync(stack.tenantsDir)).toEqual(['_no_tenant.jsonl']);
  expect(spansIn(join(stack.tenantsDir, '_no_tenant.jsonl')).map((span) => span.name)).toEqual(Object.keys(cases));
  await expect.poll(() => jaegerSpans(stack, traceId)).toHaveLength(spans.length);
});

test("a tenant's range records reach its file, so that a lost call shows", async () => {
  const app = startApp(stack);
  for (const orgId of ['acme', 'Globex', 'acme']) await app.run(orgId);
  await app.deliver();

  for (const [name, calls] of [
    ['acme.jsonl', 2],
    [hashedName('Globex'), 1],
  ]) {
    const ranges = spansIn(join(stack.tenantsDir, name)).filter(
      (span) => attribute(span, 'spanledger.kind') === 'call_range',
    );
    expect(ranges.at(-1).attributes).toContainEqual({ key: 'spanledger.call.last', value: { intValue: `${calls}` } });
  }
});

test("a span of another language goes to its resource's tenant, unless it names its own", async () => {
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ 'spanledger.org_id': 'acme' }),
    spanProcessors: [new BatchSpanProcessor(new OtlpExporter({ url: stack.otlpUrl, spoolDir: false }))],
  });
  for (const tenant of [{}, { 'spanledger.org_id': 'globex' }, {}]) {
    provider
      .getTracer('client')
      .startSpan('chat', { attributes: { ...CHAT, ...tenant } })
      .end();
  }
  await provider.shutdown();

  for (const [org, calls] of [
    ['acme', 2],
    ['globex', 1],
  ]) {
    const { rows } = await reportOf('--by', 'org', join(stack.tenantsDir, `${org}.jsonl`));
    expect(rows).toMatchObject([{ org, calls }]);
  }
});

test('the violation route has every violation and nothing else', async () => {
  const app = startApp(stack);
  await app.run('acme', { violation: true });
  await app.run('acme');
  await app.run('globex', { violation: true });
  app.provider.getTracer('shop').startSpan('GET /orders').end();
  await app.deliver();

  const violations = app.events.filter((event) => event.event_type === 'policy.violation');
  expect(violations.map((event) => event.org_id)).toEqual(['acme', 'globex']);
  expect(spansIn(stack.violationsFile)).toHaveLength(2);
  expect(eventsIn(stack.violationsFile)).toEqual(byId(violations));
});

test('values too long for Jaeger arrive there cut and marked, and whole in the file', async () => {
  const long = `a${'界'.repeat(100_000)}`;
  const app = startApp(stack, { captureContent: true });
  await app.run('acme', { input: long });
  const tracer = app.provider.getTracer('shop');
  tracer.startSpan('list', { attributes: { vector: Array(40_000).fill(0.25) } }).end();
  tracer.startSpan('event').addEvent(long, { long }).end();
  tracer.startSpan(long).setStatus({ code: 2, message: long }).end();
  await app.deliver();

  await expectInJaeger(stack, app.spans());
  expect(JSON.stringify(await jaegerSpans(stack, app.events[0].trace_id))).toContain('界[cut for Jaeger]');
  const stored = Object.values(eventsIn(join(stack.tenantsDir, 'acme.jsonl')));
  expect(stored.find((event) => event.event_type === 'agent.input').payload.content.message).toBe(long);
});
