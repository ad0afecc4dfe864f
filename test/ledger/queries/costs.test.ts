import { expect, test } from 'vitest';
import { cli } from '../../cli/helpers.js';
import { modelSpan, runSpan, scoreSpan, serve } from '../../server/support.js';

const DAY = 86_400_000;
const noUsage = { 'gen_ai.usage.input_tokens': undefined, 'gen_ai.usage.output_tokens': undefined };

async function serveSpend() {
  const served = await serve();
  await served.post(
    runSpan({ id: 1 }),
    modelSpan({ id: 2, parent: 1, usd: 0.1 }),
    modelSpan({ id: 3, parent: 1, usd: 0.2, start: DAY }),
    modelSpan({ id: 4, parent: 1, model: 'llama', agent: 'Local' }),
    modelSpan({ id: 5, parent: 1, model: 'quiet', ...noUsage }),
    modelSpan({ id: 6, parent: 1, usd: 4, 'spanledger.purpose': 'evaluation' }),
    modelSpan({ trace: 2, id: 1, usd: 8, 'spanledger.org_id': undefined }),
    scoreSpan({ id: 7, parent: 1, score: 0.5 }),
    scoreSpan({ id: 8, parent: 1, score: 1, start: DAY }),
    scoreSpan({ id: 9, parent: 1 }),
    scoreSpan({ id: 10, parent: 1, node: 'Local' }),
  );
  return served;
}

const dollarsBy = (groups) => groups.map(({ name, totals }) => [name, totals.usd]);

test('unknown cost is absent, and judges and spend without a tenant are shown apart', async () => {
  const { total, judges, withoutTenant, invalidSpans, by } = await (await serveSpend()).get('costs');
  expect(total).toMatchObject({ calls: 5, tokens: 440, usd: 8.3, unpricedCalls: 1, callsWithoutUsage: 1 });
  expect([judges.usd, withoutTenant.usd, invalidSpans]).toEqual([4, 8, 1]);
  expect(dollarsBy(by.org)).toEqual([
    ['acme', 0.3],
    [undefined, 8],
  ]);
  expect(dollarsBy(by.model)).toEqual([
    ['gpt-4o', 8.3],
    ['llama', undefined],
    ['quiet', undefined],
  ]);
  expect(dollarsBy(by.agent)).toEqual([
    ['Local', undefined],
    ['Planner', 8.3],
  ]);
  expect(dollarsBy(by.day)).toEqual([
    ['2026-03-01', 8.1],
    ['2026-03-02', 0.2],
  ]);
  expect(by.model.map(({ totals }) => totals.tokens)).toEqual([330, 110, undefined]);
});

test("a run's cost leaves out its judges", async () => {
  const { items } = await (await serveSpend()).get('runs', { org: 'acme' });
  expect(items).toMatchObject([{ spend: { usd: 0.3 }, judgeSpend: { usd: 4 } }]);
});

test('a failed judge is counted, and is no score of 0', async () => {
  const { scores } = await (await serveSpend()).get('costs');
  expect(scores).toEqual([
    { judge: 'tone', node: 'Local', scored: 0, failed: 1, histogram: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0] },
    {
      judge: 'tone',
      node: 'Planner',
      mean: 0.75,
      lowest: 0.5,
      scored: 2,
      failed: 1,
      histogram: [0, 0, 0, 0, 0, 1, 0, 0, 0, 1],
    },
  ]);
});

test('the tenant and the days filter both spend and scores', async () => {
  const { get } = await serveSpend();
  expect(await get('costs', { from: '2026-03-02' })).toMatchObject({ total: { usd: 0.2 }, scores: [{ mean: 1 }] });
  expect(await get('costs', { org: 'acme', to: '2026-03-01' })).toMatchObject({
    total: { usd: 0.1 },
    scores: [{}, { mean: 0.5 }],
  });
  expect(await get('costs', { org: 'globex' })).toMatchObject({ total: { calls: 0 }, scores: [] });
});

test('a judge without a tenant is not in the spend without a tenant', async () => {
  const { post, get } = await serve();
  const own = { 'spanledger.org_id': undefined };
  await post(
    modelSpan({ id: 1, usd: 1, ...own }),
    modelSpan({ trace: 2, id: 1, usd: 2, ...own, 'spanledger.purpose': 'evaluation' }),
  );
  expect(await get('costs')).toMatchObject({ withoutTenant: { usd: 1 }, judges: { usd: 2 } });
});

test('latency is given by nearest rank', async () => {
  const { post, get } = await serve();
  await post(...Array.from({ length: 100 }, (_, index) => modelSpan({ trace: index + 1, id: 1, end: index + 1 })));
  expect(await get('costs/latency')).toEqual({ models: [{ name: 'gpt-4o', percentiles: [50, 95, 99] }] });
});

test('the download is the file that report writes', async () => {
  const { request, dataDir } = await serveSpend();
  const csv = await (await request('/api/costs.csv', { by: 'model', org: 'acme' })).text();
  expect(csv).toContain('gpt-4o,agent,2,200');
  expect(csv).toBe((await cli(['report', dataDir, '--by', 'model', '--org', 'acme', '--format', 'csv'])).out);
});
