import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashContext } from '../../../src/index.js';
import { hex, idsOf, modelSpan, NOON, runSpan, scoreSpan, serve, span } from '../../server/support.js';

const usage = { inputTokens: 1000, outputTokens: 100 };
const prices = { small: { input: 1, output: 10 } };

async function recordRefund({ recorder, flush, get }) {
  await recorder.agent({ name: 'Triage', input: 'Refund order 7', conversationId: 'ticket-1' }, async () => {
    recorder.modelCall({ model: 'small', usage, output: 'Over to Billing' });
    recorder.handoff({ from: 'Triage', to: 'Billing', context: { order: 7 } });
    return recorder.agent({ name: 'Billing', input: 'Refund order 7' }, () => {
      recorder.toolCall({ name: 'refund', input: { order: 7 }, output: 'ok' });
      recorder.modelCall({ model: 'small', usage, output: 'Refunded' });
      return 'Refunded';
    });
  });
  await flush();
  return (await get('runs')).items[0];
}

test('a run is summed up, and reads the same after a restart', async () => {
  const served = await serve({ captureContent: true, prices });
  const run = await recordRefund(served);
  expect(run).toMatchObject({
    name: 'Triage',
    agents: ['Triage', 'Billing'],
    org: 'acme',
    status: 'succeeded',
    preview: 'Refund order 7',
    spans: 6,
    spend: { calls: 2, tokens: 2200, usd: 0.004 },
  });
  const detail = await served.get('run', idsOf(run));
  expect(detail.spans.map(({ depth, kind }) => `${depth} ${kind}`)).toEqual([
    '0 run',
    '1 model',
    '1 handoff',
    '1 agent',
    '2 tool',
    '2 model',
  ]);
  expect(detail.graph).toMatchObject({
    agents: [
      { name: 'Triage', modelCalls: 1, toolCalls: 0 },
      { name: 'Billing', modelCalls: 1, toolCalls: 1 },
    ],
    handoffs: [{ from: 'Triage', to: 'Billing', hash: hashContext({ order: 7 }), privacy: 'cleartext' }],
    calls: [],
  });
  await served.restart();
  await expect.poll(() => served.get('run', idsOf(run))).toEqual(detail);
});

test('the conversation says each thing once, in order', async () => {
  const served = await serve({ captureContent: true });
  const { items } = await served.get('run/conversation', idsOf(await recordRefund(served)));
  expect(items).toMatchObject([
    { role: 'user', text: 'Refund order 7' },
    { role: 'assistant', agent: 'Triage', text: 'Over to Billing' },
    { type: 'handoff', from: 'Triage', to: 'Billing' },
    { type: 'tool', name: 'refund', input: { order: 7 }, output: 'ok' },
    { role: 'assistant', agent: 'Billing', text: 'Refunded' },
  ]);
});

test('with content off, the events and acts remain', async () => {
  const served = await serve();
  const ids = idsOf(await recordRefund(served));
  expect((await served.get('run', ids)).hasContent).toBe(false);
  expect((await served.get('run/conversation', ids)).items.map(({ type }) => type)).toEqual(['handoff', 'tool']);
  expect(await served.get('run/events', ids)).toMatchObject({ total: 10 });
  expect(await served.get('run/events', { ...ids, type: 'cost.record' })).toMatchObject({ total: 2 });
});

test('a request delivered twice counts once', async () => {
  const { post, get } = await serve();
  const spans = [
    modelSpan({ id: 2, parent: 1, usd: 0.5 }),
    scoreSpan({ id: 3, parent: 1, score: 1 }),
    runSpan({ id: 1 }),
  ];
  await post(...spans);
  await post(...spans, ...spans);
  expect((await get('runs')).items).toMatchObject([{ spans: 3, spend: { usd: 0.5 }, scores: [{ scored: 1 }] }]);
  expect((await get('run/events', { traceId: hex(1, 32) })).total).toBe(5);
  expect((await get('costs')).total).toMatchObject({ calls: 1, usd: 0.5 });
});

test('a link to an incomplete run still works when its root and a late score come', async () => {
  const { post, get } = await serve();
  await post(modelSpan({ id: 2, parent: 1, start: 5 }));
  const [early] = (await get('runs')).items;
  expect(early).toMatchObject({ name: 'Planner', status: 'incomplete', rootMissing: true });
  expect((await get('run', { traceId: early.traceId, spanId: hex(1) })).spans).toHaveLength(1);
  await post(runSpan({ id: 1, end: 30 }));
  await post(scoreSpan({ id: 3, parent: 2, score: 0.25, start: 1e9 }));
  expect((await get('run', idsOf(early))).run).toMatchObject({
    spanId: hex(1),
    status: 'succeeded',
    start: NOON,
    duration: 30,
    scores: [{ judge: 'tone', mean: 0.25 }],
  });
});

test('the list filters, searches and sorts', async () => {
  const { post, get } = await serve();
  await post(
    runSpan({ trace: 0xabcdef, id: 1, agent: 'A', end: 500, 'spanledger.input': '"Où est ma commande ?"' }),
    modelSpan({ trace: 0xabcdef, id: 2, parent: 1, agent: 'Helper', usd: 1 }),
    runSpan({ trace: 2, id: 1, agent: 'B', start: 1, status: 'failed', 'gen_ai.conversation.id': 'ticket-9' }),
    span({ trace: 2, id: 2, parent: 1, kind: 'violation' }),
    modelSpan({ trace: 2, id: 3, parent: 1, agent: 'B', usd: 2 }),
    runSpan({ trace: 3, id: 1, agent: 'C', start: 2, 'spanledger.org_id': 'globex' }),
    modelSpan({ trace: 3, id: 2, parent: 1, agent: 'C', model: 'llama', 'spanledger.org_id': 'globex' }),
  );
  const cases = [
    [{}, 'CBA'],
    [{ order: 'asc' }, 'ABC'],
    [{ sort: 'cost' }, 'BAC'],
    [{ sort: 'duration' }, 'ACB'],
    [{ org: 'globex' }, 'C'],
    [{ agent: 'Helper' }, 'A'],
    [{ status: 'failed' }, 'B'],
    [{ has: 'violations' }, 'B'],
    [{ has: 'unpriced' }, 'C'],
    [{ q: 'OÙ gpt-4o' }, 'A'],
    [{ q: 'ticket-9' }, 'B'],
    [{ q: hex(0xabcdef, 32) }, 'A'],
    [{ q: 'llama', org: 'acme' }, ''],
  ];
  for (const [query, names] of cases) {
    expect([query, (await get('runs', query)).items.map(({ name }) => name).join('')]).toEqual([query, names]);
  }
});

test('pages cover every run once', async () => {
  const { post, get } = await serve();
  await post(...Array.from({ length: 120 }, (_, index) => runSpan({ trace: index + 1, id: 1 })));
  const pages = await Promise.all([1, 2, 3].map((page) => get('runs', { page })));
  expect(new Set(pages.flatMap(({ items }) => items.map(({ traceId }) => traceId))).size).toBe(120);
  expect(await get('runs', { page: 99 })).toMatchObject({ page: 3, total: 120 });
});

test('a run nested 20,000 deep opens', async () => {
  const { post, get } = await serve();
  await post(
    ...Array.from({ length: 20_000 }, (_, index) => span({ id: 20_001 - index, parent: 20_000 - index })),
    runSpan({ id: 1 }),
  );
  expect((await get('run', { traceId: hex(1, 32) })).spans.at(-1).depth).toBe(20_000);
});

test('an invalid span is shown with its reason', async () => {
  const { post, get } = await serve();
  await post(runSpan({ id: 1 }), span({ id: 2, parent: 1, kind: 'tool' }));
  const { run, spans } = await get('run', { traceId: hex(1, 32) });
  expect(run.invalidSpans).toBe(1);
  expect(spans[1].invalid).toContain('tool.name');
});

test.each([
  ['/api/runs', { page: '0' }, 400, 'page must be'],
  ['/api/runs', { sort: 'constructor' }, 400, 'sort must be one of duration, tokens, cost'],
  ['/api/costs', { from: '2026-02-30' }, 400, 'must be days'],
  ['/api/costs', { from: '2026-03-02', to: '2026-03-01' }, 400, 'From (2026-03-02) is after To'],
  ['/api/costs.csv', { by: 'run' }, 400, 'by must be one of'],
  ['/api/run', { traceId: 'nope' }, 400, '32 hexadecimal digits'],
  ['/api/run', { traceId: hex(1, 32) }, 404, 'No such run'],
  ['/api/thread', {}, 404, 'No such thread'],
  ['/api/package.json', {}, 404, 'Nothing is served'],
])('%s with %j is refused with its cause', async (path, query, status, message) => {
  const response = await (await serve()).request(path, query);
  expect([response.status, (await response.json()).message]).toEqual([status, expect.stringContaining(message)]);
});

test('a run whose file was removed says so', async () => {
  const { post, request, dataDir } = await serve();
  await post(runSpan({ id: 1 }));
  for (const name of readdirSync(dataDir)) if (name.endsWith('.gz')) rmSync(join(dataDir, name));
  const response = await request('/api/run/events', { traceId: hex(1, 32) });
  expect([response.status, (await response.json()).message]).toEqual([410, expect.stringContaining('cannot be read')]);
});

test('work under spans that are not exported stays in its own run, whoever recorded it', async () => {
  const { recorder, tracer, flush, get } = await serve({ exportSpans: 'agent' });
  const within = (name, work) =>
    tracer.startActiveSpan(name, (own) => Promise.resolve(work()).finally(() => own.end()));
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'other' };
  const work = () => {
    recorder.modelCall({ model: 'small', usage });
    tracer.startSpan('chat other', { attributes }).end();
  };
  const agent = (name) => recorder.agent({ name }, () => within('retry', () => within('attempt', work)));
  await within('GET /', () => Promise.all([agent('Left'), agent('Right')]));
  await flush();

  const { items } = await get('runs');
  const summaries = items.map(({ name, status, spend }) => `${name} ${status} ${spend.calls}`);
  expect(summaries.sort()).toEqual(['Left succeeded 2', 'Right succeeded 2']);
  const { spans } = await get('run', idsOf(items[0]));
  expect(spans.filter(({ kind }) => kind === 'model').map(({ depth }) => depth)).toEqual([1, 1]);
});

test.each([1, -1])('a call whose usage came on a second span is one call with a price (order %i)', async (order) => {
  const { post, get } = await serve();
  const noUsage = { 'gen_ai.usage.input_tokens': undefined, 'gen_ai.usage.output_tokens': undefined };
  const second = { 'spanledger.duplicate_of': hex(2), 'spanledger.event_types': 'cost.record' };
  const calls = [modelSpan({ id: 2, parent: 1, ...noUsage }), modelSpan({ id: 3, parent: 1, usd: 0.5, ...second })];
  await post(runSpan({ id: 1 }), ...(order > 0 ? calls : calls.toReversed()));

  const { run, graph, spans } = await get('run', { traceId: hex(1, 32) });
  expect(run.spend).toMatchObject({ calls: 1, usd: 0.5, callsWithoutUsage: 0 });
  expect(graph.agents).toEqual([{ name: 'Planner', modelCalls: 1, toolCalls: 0 }]);
  expect(spans.find(({ spanId }) => spanId === hex(2)).spend).toMatchObject({ usd: 0.5, tokens: 110 });
});

test("the graph counts emitted model calls, as the run's total does", async () => {
  const { recorder, flush, get } = await serve();
  const model = { provider: 'p', name: 'own', version: '1', parameters: {} };
  await recorder.agent({ name: 'Clerk' }, () => recorder.emit('model.invoke', { model }));
  await flush();
  const { graph } = await get('run', idsOf((await get('runs')).items[0]));
  expect(graph.agents).toEqual([{ name: 'Clerk', modelCalls: 1, toolCalls: 0 }]);
});

test('runs that are still going are listed under their own names, and keep their ids', async () => {
  const { recorder, tracer, flush, get } = await serve();
  const [left, right] = tracer.startActiveSpan('GET /', () =>
    ['Left', 'Right'].map((name) => recorder.startAgent({ name })),
  );
  right.toolCall({ name: 'search' });
  const listed = async () => {
    await flush();
    const { items } = await get('runs', { order: 'asc' });
    return items.map(({ name, status, spans, spanId }) => ({ spanId, text: `${name} ${status} ${spans}` }));
  };
  await expect
    .poll(listed, { timeout: 20_000 })
    .toMatchObject([{ text: 'Left incomplete 1' }, { text: 'Right incomplete 2' }]);
  const [first, second] = await listed();
  left.end();
  right.end();
  expect(await listed()).toEqual([
    { ...first, text: 'Left succeeded 1' },
    { ...second, text: 'Right succeeded 2' },
  ]);
}, 30_000);

test('a failed run names the step that ended it, and not one that it got over', async () => {
  const { post, get } = await serve();
  const failed = { 'spanledger.run_status': 'failed' };
  await post(
    runSpan({ id: 1, end: 100, ...failed }),
    modelSpan({ id: 2, parent: 1, ...failed }),
    span({ id: 3, parent: 1, kind: 'step', start: 20, end: 90, ...failed }),
    modelSpan({ id: 4, parent: 3, start: 30, ...failed }),
    scoreSpan({ id: 5, parent: 1, start: 200 }),
  );
  expect((await get('run', { traceId: hex(1, 32) })).failedSpanId).toBe(hex(4));
});
