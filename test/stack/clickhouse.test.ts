import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { context } from '@opentelemetry/api';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createRecorder, OtlpExporter, withLabels, withOrg } from '../../src/index.js';
import { CHAT } from './app.js';
import { startClickHouseStack } from './clickhouse-stack.mjs';
import { reportOf } from './destinations.js';
import { record, send } from './recording.js';
import { metricTotal } from './servers.mjs';

const ALWAYS = "first_day = '2000-01-01', last_day = '2100-01-01'";
const COUNTS = ['calls', 'input_tokens', 'cached_tokens', 'output_tokens', 'total_tokens'];
const FIGURES = [...COUNTS, 'unpriced_calls', 'calls_without_usage', 'cost_usd', 'infra_cost_usd', 'estimate_usd'];
// It costs $0.0003.
const usage = { inputTokens: 100, outputTokens: 10 };

let stack: Awaited<ReturnType<typeof startClickHouseStack>>;
beforeAll(async () => {
  stack = await startClickHouseStack();
  await stack.createTables();
});
afterAll(() => stack?.stop());

/** Each batch becomes an insert of its own. */
async function deliver(...batches) {
  for (const spans of batches) {
    await send(stack.otlpUrl, spans);
    await stored();
  }
}

async function stored() {
  const sent = (exporter) => metricTotal(stack.telemetryUrl, 'otelcol_exporter_sent_spans', { exporter });
  await expect.poll(() => sent('clickhouse')).toBe(await sent('file/tenants'));
}

const fileOf = (org) => join(stack.tenantsDir, `${org || '_no_tenant'}.jsonl`);
const bill = (org, period = ALWAYS) => stack.query(`SELECT * FROM spanledger.bill(${period}) WHERE org = '${org}'`);
const notBilled = (org) =>
  stack.query(`SELECT reason, spans FROM spanledger.not_billed(${ALWAYS}) WHERE org = '${org}' ORDER BY reason`);

/** The bill must be what the input says, and agree with `report` in every figure and for each agent, model and day. */
async function expectBill(org, expected) {
  const rows = await bill(org);
  expect(rows).toMatchObject(expected);

  const report = await reportOf('--by', 'agent,model,provider,day', fileOf(org));
  const figures = (row) => Object.fromEntries(FIGURES.map((key) => [key, Number(row[key]) || 0]));
  expect(rows.map(figures)).toEqual(report.totals.map(figures));

  const groups = await stack.query(`
    SELECT agent, model, ifNull(provider, '') AS seller, toString(day) AS date, purpose, countIf(is_call) AS calls,
      toString(toInt128(toDecimal256(sum(ifNull(cost_usd, 0)), 12) * 1000000000000)) AS picodollars
    FROM spanledger.calls(${ALWAYS}) WHERE org = '${org}' GROUP BY ALL`);
  const reportedGroups = report.rows.map((row) => {
    const picodollars = row.cost_picodollars.replace('unavailable', '0');
    return [row.agent, row.model, row.provider, row.day, row.purpose, row.calls, picodollars].join();
  });
  expect(groups.map((group) => Object.values(group).join()).sort()).toEqual(reportedGroups.sort());
}

const inRun = (org, make, options) =>
  record((app) => withOrg(org, () => app.recorder.agent({ name: 'desk' }, async () => make(app))), options);

test('a span that arrives three times counts once, and sums are exact', async () => {
  const { spans } = await inRun('repeats', ({ recorder }) => {
    for (let call = 0; call < 1000; call++) recorder.modelCall({ model: 'desk-model', usage });
    recorder.modelCall({ model: 'desk-model', usage: { inputTokens: 1, outputTokens: 0 }, chargeUsd: 1 });
    recorder.modelCall({ model: 'other', usage: { ...usage, cachedTokens: 40 }, chargeUsd: 1e-12 });
    recorder.emit('cost.record', { cost: { api_cost_usd: 50_000_000 } });
  });
  await deliver(spans, spans.toReversed(), spans.slice(0, 500));

  const [{ rows }] = await stack.query("SELECT count() AS rows FROM spanledger.spans WHERE org = 'repeats'");
  expect(rows).toBeGreaterThan(2000);
  await expectBill('repeats', [{ calls: 1002, cached_tokens: 40 }]);
  expect(
    await stack.query(`SELECT toString(cost_usd) AS usd FROM spanledger.bill(${ALWAYS}) WHERE org = 'repeats'`),
  ).toEqual([{ usd: '50000000.300002000001' }]);
  expect(await notBilled('repeats')).toEqual([]);
});

test.for([true, false])('judges, unpriced calls, estimates and an agent that carries a cost (L3 %s)', async (L3) => {
  const org = `kinds-${L3}`;
  const make = ({ recorder, startCall, library }) => {
    startCall({ purpose: 'evaluation' }).end({ usage });
    recorder.modelCall({ model: 'home-grown', usage });
    startCall().end({ usage, usageGap: 'partial' });
    startCall().end({ error: new Error('Refused') });
    const attributes = { ...CHAT, 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'helper' };
    library.startSpan('invoke_agent', { attributes }).end();
  };
  await deliver((await inRun(org, make, { layers: { L3 } })).spans);

  await expectBill(org, [
    { purpose: 'agent', calls: 4, cost_usd: 0.0003, unpriced_calls: 2, calls_without_usage: 1, estimate_usd: 0.0003 },
    { purpose: 'evaluation', calls: 1, cost_usd: 0.0003 },
  ]);
});

test('late usage is billed to its call, whichever arrives first', async () => {
  const endTwice = ({ startCall }) => {
    const call = startCall();
    call.end({ status: 'cancelled' });
    call.end({ usage });
  };
  const inside = await inRun('late', endTwice);
  const withoutParent = await record((app) => withOrg('late', () => endTwice(app)));
  const spans = [...inside.spans, ...withoutParent.spans];
  const isLate = (span) => 'spanledger.duplicate_of' in span.attributes;

  await deliver(spans.filter(isLate));
  await expectBill('late', [{ calls: 2, cost_usd: 0.0006 }]);
  await deliver(spans);
  await expectBill('late', [{ calls: 2, cost_usd: 0.0006, calls_without_usage: 0 }]);
});

test('an emitted model.invoke and cost.record are one call, and a cost without tokens is none', async () => {
  const { spans } = await inRun('emitted', ({ recorder }) => {
    const invoke = (name, counts) =>
      recorder.emit('model.invoke', { model: { provider: 'own', name, version: '1', parameters: {} }, ...counts });
    const cost = (cost) => recorder.emit('cost.record', { cost });
    invoke('outer', { prompt_tokens: 7, completion_tokens: 3 });
    invoke('inner', { total_tokens: 10 });
    cost({ prompt_tokens: 6, completion_tokens: 4, api_cost_usd: 0.1 + 0.2 });
    cost({ tokens: 10, api_cost_usd: 0.7 * 0.1, infra_cost_usd: 0.5 });
    invoke('unpriced', { total_tokens: 20 });
    invoke('no-usage');
    cost({ tokens: 30, api_cost_usd: 1 });
    cost({ api_cost_usd: 2 });
    cost({ api_cost_usd: 'unavailable' });
    cost({ api_cost_usd: -1 });
  });
  await deliver(spans, spans);

  await expectBill('emitted', [
    { calls: 5, total_tokens: 70, cost_usd: 3.37, infra_cost_usd: 0.5, unpriced_calls: 2, calls_without_usage: 1 },
  ]);
  expect(await notBilled('emitted')).toEqual([{ reason: 'invalid', spans: 1 }]);
});

test.for([
  ['inside', undefined],
  ['beside', 'r1'],
  ['beside', undefined],
])('a standby copy counts only while nothing else tells of its call (%s, id %s)', async ([place, id]) => {
  const org = `standby-${place}-${id}`;
  const { spans, standby } = await inRun(org, async ({ startCall, library }) => {
    const call = startCall();
    const attributes = { ...CHAT, 'gen_ai.response.id': id };
    const client = library.startSpan('chat', { attributes }, place === 'inside' ? call.context : context.active());
    // The SDK's start times are whole milliseconds, so spans without length may not overlap.
    await sleep(20);
    client.end();
    call.end({ id, usage });
  });
  expect(standby).toHaveLength(1);

  // The process dies while the copy waits, just after it has saved the call, or before it withdraws the copy.
  const counted = spans.filter((span) => span.attributes['spanledger.kind'] === 'model');
  for (const arrived of [standby, counted, [...spans, ...standby]]) {
    await deliver(arrived);
    await expectBill(org, [{ calls: 1, cost_usd: 0.0003 }]);
  }
});

test('a reply that two processes record counts once, but equal replies of one process do not', async () => {
  const latencyMillis = 60_000;
  const call = (framework, count) => () => {
    const recorder = createRecorder({ framework, provider: 'openai' });
    for (let index = 0; index < count; index++) {
      recorder.modelCall({ model: 'desk-model', usage, responseId: `r${count}`, latencyMillis });
    }
  };
  const processes = [await inRun('shared', call('app', 1)), await inRun('shared', call('proxy', 1))];
  processes.push(await inRun('shared', call('app', 3)));
  // Only a trace that they share shows `report` that two spans may be one call.
  const traceId = processes[0].spans[0].traceId;
  await deliver(processes.flatMap(({ spans }) => spans.map((span) => inTrace(span, traceId))));

  await expectBill('shared', [{ calls: 4, cost_usd: 0.0012 }]);
});

const inTrace = (span, traceId) =>
  Object.create(span, {
    traceId: { value: traceId },
    spanContext: { value: () => ({ ...span.spanContext(), traceId }) },
  });

test('a call belongs to the UTC day on which it ended, and keeps its labels', async () => {
  const midnight = Date.UTC(2026, 11, 1);
  const { spans } = await record(({ library }) => {
    for (const end of [midnight - 1, midnight, midnight + 1]) {
      const call = () =>
        library.startSpan('chat', { attributes: CHAT, startTime: new Date(end - 500) }).end(new Date(end));
      withOrg('days', () => withLabels({ plan: 'pro' }, call));
    }
  });
  await deliver(spans);

  await expectBill('days', [{ calls: 3 }]);
  expect(await bill('days', "first_day = '2026-11-01', last_day = '2026-11-30'")).toMatchObject([{ calls: 1 }]);
  expect(await bill('days', "first_day = '2026-12-01', last_day = '2026-12-01'")).toMatchObject([{ calls: 2 }]);
  expect(await stack.query(`SELECT DISTINCT labels FROM spanledger.calls(${ALWAYS}) WHERE org = 'days'`)).toEqual([
    { labels: { plan: 'pro' } },
  ]);
});

test('spend without a tenant is shown, and what cannot be billed is named', async () => {
  const call = ({ recorder }) => recorder.modelCall({ model: 'desk-model', usage });
  await deliver((await record(call)).spans);
  await expectBill('', [{ calls: 1, cost_usd: 0.0003 }]);

  const { spans } = await inRun('gaps', (app) => [1, 2, 3, 4].map(() => call(app)));
  const numbered = (...numbers) => spans.filter((span) => numbers.includes(span.attributes['spanledger.call.number']));
  await deliver(numbered(undefined));
  expect(await notBilled('gaps')).toEqual([{ reason: 'missing', spans: 4 }]);
  await deliver(numbered(1, 3));
  expect((await reportOf(fileOf('gaps'))).missing_calls).toEqual([{ org: 'gaps', calls: 2 }]);

  const exporter = new OtlpExporter({ url: stack.otlpUrl, spoolDir: false });
  const raw = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  raw
    .getTracer('python')
    .startSpan('chat', { attributes: { ...CHAT, 'spanledger.org_id': 'gaps' } })
    .end();
  await raw.shutdown();
  await stored();
  expect(await notBilled('gaps')).toEqual([
    { reason: 'missing', spans: 2 },
    { reason: 'unprocessed', spans: 1 },
  ]);
});

test('what the collector acknowledged while ClickHouse was down survives its death', async () => {
  const { spans } = await inRun('outage', ({ recorder }) => recorder.modelCall({ model: 'desk-model', usage }));
  await stack.chdb.kill();
  await send(stack.otlpUrl, spans);
  await stack.collector.kill();
  await Promise.all([stack.chdb.start(), stack.collector.start()]);

  await expect.poll(() => bill('outage')).toMatchObject([{ calls: 1, cost_usd: 0.0003 }]);
});
