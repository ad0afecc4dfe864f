import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRecorder, withOrg } from '../../src/index.js';
import { startTracing } from '../support/tracing.js';
import { call, cli, cliJson, line, lineOf, tempFile } from './helpers.js';

const usage = { inputTokens: 1000, outputTokens: 100 };
const prices = { mine: { input: 2, output: 10 } };

async function reportOf(options, work, args = []) {
  const tracing = startTracing({ prices, ...options });
  const recorder = createRecorder({ framework: 'test' });
  await recorder.agent({ name: 'clerk' }, () => work(recorder));
  return cliJson(['report', ...args], lineOf(await tracing.exported()));
}

test('unpriced calls and calls without usage are counted apart, never as zero dollars', async () => {
  const { rows, totals } = await reportOf(
    {},
    (recorder) => {
      recorder.modelCall({ model: 'mine', usage });
      recorder.modelCall({ model: 'mystery', usage });
      recorder.modelCall({ model: 'silent' });
    },
    ['--by', 'model,agent'],
  );
  expect(rows).toMatchObject([
    { model: 'mine', agent: 'clerk', calls: 1, input_tokens: 1000, output_tokens: 100, cost_usd: 0.003 },
    { model: 'mystery', total_tokens: 1100, cost_usd: 'unavailable', unpriced_calls: 1 },
    { model: 'silent', total_tokens: 'unavailable', cost_usd: 'unavailable', calls_without_usage: 1 },
  ]);
  expect(totals).toMatchObject([{ calls: 3, cost_usd: 0.003, unpriced_calls: 1, calls_without_usage: 1 }]);
});

test('calls count with the L3 layer switched off', async () => {
  const { totals } = await reportOf({ layers: { L3: false } }, (recorder) => {
    recorder.modelCall({ model: 'mine', usage });
    recorder.modelCall({ model: 'mine' });
  });
  expect(totals).toMatchObject([{ calls: 2, total_tokens: 1100, cost_usd: 0.003, calls_without_usage: 1 }]);
});

const invoke = (name, tokens = {}) => ({ model: { provider: 'p', name, version: '1', parameters: {} }, ...tokens });
const tokens = { prompt_tokens: 1000, completion_tokens: 100 };

test.each([1, -1])('an emitted invoke and cost record are one call, in either order (%i)', async (order) => {
  const events = [
    ['model.invoke', invoke('own', tokens)],
    ['cost.record', { cost: { tokens: 1100, api_cost_usd: 0.25 } }],
  ];
  const { rows } = await reportOf(
    {},
    (recorder) => {
      for (const [type, payload] of order > 0 ? events : events.toReversed()) recorder.emit(type, payload);
    },
    ['--by', 'model'],
  );
  expect(rows).toMatchObject([
    { model: 'own', calls: 1, input_tokens: 1000, total_tokens: 1100, cost_usd: 0.25, unpriced_calls: 0 },
  ]);
});

test('parentless emits of two traces are two calls, though their token totals are equal', async () => {
  const tracing = startTracing();
  const recorder = createRecorder({ framework: 'test' });
  recorder.emit('model.invoke', invoke('own', tokens));
  recorder.emit('cost.record', { cost: { tokens: 1100, api_cost_usd: 0.25 } });
  const spans = await tracing.exported();
  expect(new Set(spans.map((span) => span.spanContext().traceId)).size).toBe(2);
  const { totals } = await cliJson(['report'], lineOf(spans));
  expect(totals).toMatchObject([{ calls: 2, total_tokens: 2200, cost_usd: 0.25, unpriced_calls: 1 }]);
});

test('emitted events count alone too, and --prices reaches them', async () => {
  const { rows } = await reportOf(
    {},
    (recorder) => {
      recorder.emit('model.invoke', invoke('a', tokens));
      recorder.emit('model.invoke', invoke('b'));
      recorder.emit('model.invoke', invoke('mine', tokens));
      recorder.emit('cost.record', { cost: { api_cost_usd: 1234.56, infra_cost_usd: 2 } });
    },
    ['--by', 'model', '--prices', tempFile(JSON.stringify(prices))],
  );
  expect(rows).toMatchObject([
    { model: 'a', calls: 1, unpriced_calls: 1 },
    { model: 'b', calls: 1, calls_without_usage: 1 },
    { model: 'mine', cost_usd: 0.003 },
    { model: null, calls: 0, cost_picodollars: '1234560000000000', infra_cost_usd: 2 },
  ]);
});

test.each([1, -1])('a call whose usage came on a second span counts once, in either order (%i)', async (order) => {
  const unknown = { 'gen_ai.usage.input_tokens': undefined, 'gen_ai.usage.output_tokens': undefined };
  const first = call({ ...unknown, 'spanledger.cost_usd': undefined, 'spanledger.event_types': ['model.invoke'] });
  const second = call({ 'spanledger.event_types': ['cost.record'], 'spanledger.duplicate_of': first.spanId });
  const { rows } = await cliJson(['report'], order > 0 ? line(first, second) : line(second, first));
  expect(rows).toMatchObject([{ calls: 1, calls_without_usage: 0, cost_usd: 0.01 }]);
});

test('spend without a tenant has its own row', async () => {
  const tracing = startTracing({ prices, multiTenant: true });
  const recorder = createRecorder({ framework: 'test' });
  recorder.modelCall({ model: 'mine', usage });
  withOrg('globex', () => recorder.modelCall({ model: 'mine', usage }));
  const input = lineOf(await tracing.exported());
  const { rows, without_tenant } = await cliJson(['report'], input);
  expect(rows).toMatchObject([
    { org: 'globex', cost_usd: 0.003, invalid_spans: 0 },
    { org: null, calls: 1, cost_usd: 0.003, invalid_spans: 1 },
  ]);
  expect(without_tenant).toMatchObject([{ cost_usd: 0.003 }]);
  expect((await cli(['report', '--by', 'day'], input)).out).toMatch(/of which no tenant .* 0\.003 /);
});

test('judge spend and invalid spans stay out of the agents’ dollars', async () => {
  const input = line(call(), call({ 'spanledger.purpose': 'evaluation' }), call({ 'gen_ai.usage.input_tokens': -1 }));
  expect((await cliJson(['report'], input)).rows).toMatchObject([
    { purpose: 'agent', calls: 1, cost_usd: 0.01, invalid_spans: 1 },
    { purpose: 'evaluation', calls: 1, cost_usd: 0.01 },
  ]);
});

test('dollars add up exactly, whatever the order and however often a span is repeated', async () => {
  const amounts = fc.array(fc.integer({ min: 0, max: 1e14 }), { minLength: 1, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(amounts, async (picodollars) => {
      const spans = picodollars.map((amount) => call({ 'spanledger.cost_usd': amount / 1e12 }));
      const { totals } = await cliJson(['report'], line(...spans) + line(...spans.toReversed()));
      expect(totals[0].calls).toBe(spans.length);
      expect(totals[0].cost_picodollars).toBe(String(picodollars.reduce((sum, amount) => sum + BigInt(amount), 0n)));
    }),
    { seed: 7, numRuns: 10, endOnFailure: true },
  );
});

const times = ['2026-02-28T23:59:59.999Z', '2026-03-01T00:00:00Z', '2026-03-31T23:59:59.999Z', '2026-04-01T00:00:00Z'];

test.each([
  [
    ['--from', '2026-03-01', '--to', '2026-03-31'],
    ['2026-03-01', '2026-03-31'],
  ],
  [['--from', '2026-03-01', '--to', '2026-03-01'], ['2026-03-01']],
  [['--to', '2026-03-01T00:00:00'], ['2026-02-28']],
  [['--from', '2026-04-01T02:00:00+02:00'], ['2026-04-01']],
])('the period %j holds the UTC days %j', async (args, days) => {
  const input = line(...times.map((time) => call({}, { time })));
  expect((await cliJson(['report', '--by', 'day', ...args], input)).rows.map((row) => row.day)).toEqual(days);
});

test.each([
  [['--from', '01/02/2026'], '2026-03-31'],
  [['--to', '2026-02-30'], '2026-03-31'],
  [['--from', '2026-03-02', '--to', '2026-03-01'], '--from must be before --to'],
  [['--by', 'tenant'], 'org, agent, model, provider, conversation, day, label.KEY'],
  [['--format', 'xml'], 'table, json, csv'],
  [['no-such-file.jsonl'], 'no-such-file.jsonl'],
])('%j is refused with its cause', async (args, cause) => {
  expect(await cli(['report', ...args])).toEqual({ status: 2, out: '', err: expect.stringContaining(cause) });
});

test('--prices changes only the models that it names, and warns of those that it never met', async () => {
  const file = tempFile('\ufeff{ // agreed in March\r\n"mine": {"input": 2, "output": 10},\r\n"typo": "gpt-4o",\r\n}');
  const input = line(call(), call({ 'gen_ai.request.model': 'mine' }));
  const { rows, err } = await cliJson(['report', '--by', 'model', '--prices', file], input);
  expect(rows.map((row) => row.cost_usd)).toEqual([0.01, 0.0003]);
  expect(err).toMatch(/matched no call: "typo"\n$/);
});

test.each([
  ['{"mine": {"input": "2", "output": 1}}', 'prices["mine"].input must be a non-negative number'],
  ['{"mine": "no-such-model"}', 'is not in the price table'],
  ['{\n"mine": }', 'line 2, column 9: not valid JSON'],
  ['{"mine": "gpt-4o",\n"mine": "gpt-4o-mini"}', 'line 2: "mine" is given twice'],
  ['', 'not valid JSON'],
  ['[]', 'must be an object'],
])('the prices file %s is refused', async (content, cause) => {
  const result = await cli(['report', '--prices', tempFile(content, 'prices.json')], line(call()));
  expect(result).toMatchObject({ status: 2, out: '' });
  expect(result.err).toContain('prices.json: ');
  expect(result.err).toContain(cause);
});

test('names stay text in the table, CSV and JSON', async () => {
  const names = ['=cmd|calc', '\u001b]0;x\u0007\u009b2J\u202e', 'a,"b"\nc'];
  const input = line(...names.map((name) => call({ 'spanledger.org_id': name })));
  const [table, csv, json] = await Promise.all(
    ['table', 'csv', 'json'].map(async (format) => (await cli(['report', '--format', format], input)).out),
  );
  for (const out of [table, csv, json]) expect(out.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(table).toContain('=cmd\\|calc');
  expect(csv).toContain("\n'=cmd|calc,agent,1,100,0,10,110,0.01,0,0,0,0,");
  expect(csv).toContain('\n"a,""b""\\u000ac",');
  expect(JSON.parse(json).rows.map((row) => row.org)).toEqual(names.toSorted());
});

test('a tenant that matches no span gets a warning, so that a typo is no empty bill', async () => {
  for (const command of ['report', 'events']) {
    const { status, err } = await cli([command, '--org', 'acme', '--org', 'Acme'], line(call()));
    expect([status, err]).toEqual([0, 'warning: --org "Acme" matched no span\n']);
  }
});

test('a total of tokens without its parts leaves input and output unavailable', async () => {
  const { totals } = await reportOf({}, (recorder) =>
    recorder.emit('cost.record', { cost: { tokens: 500, api_cost_usd: 1 } }),
  );
  expect(totals).toMatchObject([{ input_tokens: 'unavailable', output_tokens: 'unavailable', total_tokens: 500 }]);
});

test('spend splits by provider, conversation and label', async () => {
  const tagged = {
    'gen_ai.provider.name': 'openai',
    'gen_ai.conversation.id': 'c1',
    "spanledger.label.Plan/'a'": 'pro',
  };
  const { rows } = await cliJson(
    ['report', '--by', "Provider,conversation,label.Plan/'a'"],
    line(call(tagged), call(tagged), call()),
  );
  expect(rows).toMatchObject([
    { provider: 'openai', conversation: 'c1', "label.Plan/'a'": 'pro', calls: 2 },
    { conversation: null, "label.Plan/'a'": null, calls: 1 },
  ]);
});

test('latency is by nearest rank, and leaves out calls of unknown length', async () => {
  const end = Date.parse('2026-03-01T12:00:00Z');
  const timed = Array.from({ length: 100 }, (_, index) => call({}, { startTimeUnixNano: `${end - index - 1}000000` }));
  const { totals } = await cliJson(['report'], line(...timed, call(), call()));
  expect(totals).toMatchObject([{ calls: 102, latency_p50_ms: 50, latency_p95_ms: 95, latency_p99_ms: 99 }]);
});

test('an estimate is in no total and gets no markup, and further counts have columns', async () => {
  const partial = { 'spanledger.cost_usd': undefined, 'spanledger.estimate_usd': 5, 'spanledger.usage.gap': 'partial' };
  const input = line(call({ 'spanledger.usage.web_searches': 3 }), call(partial));
  expect((await cliJson(['report', '--markup', '12.5'], input)).totals).toMatchObject([
    {
      cost_usd: 0.01,
      estimate_usd: 5,
      markup_usd: 0.00125,
      billed_usd: 0.01125,
      calls_with_partial_usage: 1,
      web_searches: 3,
    },
  ]);
  const { out } = await cli(['report'], input);
  expect(out).toMatch(/Estimate USD \| Web searches \|\n/);
  expect(out).not.toMatch(/Markup|Reasoning/);
});
