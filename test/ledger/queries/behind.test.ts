import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BINS } from '../../../src/ledger/queries/score-bins.js';
import { BEHIND, bin, group } from '../../../src/ui/filter/behind.js';
import { modelSpan, runSpan, scoreSpan, serveEmpty } from '../../server/support.js';

const DAY = 86_400_000;
const oneOf = (...values) => fc.constantFrom(...values);

// Names that begin alike, and spans whose day, agent, conversation and label are not their run's.
const place = {
  start: oneOf(0, DAY, 2 * DAY),
  agent: oneOf('A', 'AB'),
  'gen_ai.conversation.id': oneOf('t-1', 't-12', undefined),
  'spanledger.label.user': oneOf('u1', 'u12', undefined),
};
const call = fc.record({
  ...place,
  model: oneOf('gpt-4', 'gpt-4o', "o'clock"),
  usd: oneOf(0.25, 3, 0.000007, undefined),
  'gen_ai.provider.name': oneOf('openai', 'azure'),
  'spanledger.estimate_usd': oneOf(0.5, undefined),
  // As our processor leaves a span, so that the store does not price it.
  'spanledger.event_types': oneOf('cost.record'),
  'spanledger.purpose': oneOf(undefined, undefined, 'evaluation'),
});
const score = fc.record({
  ...place,
  judge: oneOf('j', 'jj'),
  node: oneOf('n', 'nn'),
  score: oneOf(0, 0.29, 0.3, 0.7, 1, undefined),
});
const run = fc.record({
  org: oneOf('acme', 'acme-2', undefined),
  root: fc.record({ ...place, status: oneOf('succeeded', 'failed'), 'error.type': oneOf('Timeout', undefined) }),
  calls: fc.array(call, { maxLength: 6 }),
  scores: fc.array(score, { maxLength: 3 }),
});
const RUNS = fc.sample(run, { seed: 18, numRuns: 80 });

const FILTERS = {
  from: oneOf('2026-03-01', '2026-03-02'),
  to: oneOf('2026-03-02', '2026-03-03'),
  org: oneOf('acme'),
  agent: oneOf('A'),
  model: oneOf('gpt-4'),
  provider: oneOf('azure'),
  'label.user': oneOf('u1'),
  conversation: oneOf('t-1'),
  status: oneOf('failed'),
  errorType: oneOf('Timeout'),
  judge: oneOf('j'),
  node: oneOf('n'),
  minScore: oneOf('0.25'),
  maxScore: oneOf('0.7'),
};
const filter = fc
  .subarray(Object.keys(FILTERS), { maxLength: 3 })
  .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, FILTERS[name]]))));

const served = {};
beforeAll(async () => {
  Object.assign(served, await serveEmpty());
  const spans = RUNS.flatMap(({ org, root, calls, scores }, index) => {
    const own = { trace: index + 1, 'spanledger.org_id': org };
    return [
      runSpan({ ...own, ...root, id: 1 }),
      ...calls.map((each, n) => modelSpan({ ...own, ...each, id: 10 + n, parent: 1, start: each.start + 20 * n })),
      ...scores.map((each, n) => scoreSpan({ ...own, ...each, id: 30 + n, parent: 1 })),
    ];
  });
  await served.post(...spans);
});
afterAll(() => served.stop());

async function sharesAt(link, page = 1) {
  const query = Object.fromEntries(Object.entries({ ...link, page }).filter(([, value]) => value));
  const { items, total, pageSize } = await served.get('runs', query);
  const rest = page * pageSize < total ? await sharesAt(link, page + 1) : [];
  return [...items.map(({ share }) => share), ...rest];
}

const sum = (values) => values.reduce((all, value = 0) => all + value, 0);
const spent = (field) => (share) => share.spend[field] ?? 0;
const scored = (field) => (share) => sum(share.scores.map((each) => each[field]));

/** Each figure of the page: its value, its link, and a run's part of it. */
async function figuresOf(asked) {
  const { total, judges, withoutTenant, invalidSpans, by, scores } = await served.get('costs', asked);
  const { groups } = await served.get('costs/label', { ...asked, key: 'user' });
  const ofSpend = (totals, own) => [
    ['calls', 'usd'].map((field) => [totals[field], { ...BEHIND.cost, ...own }, spent(field), 'calls']),
    [[totals.tokens, { ...BEHIND.tokens, ...own }, spent('tokens'), 'calls']],
    [[totals.estimateUsd, { ...BEHIND.estimates, ...own }, spent('estimateUsd')]],
  ];
  const rows = Object.entries({ ...by, 'label.user': groups }).flatMap(([dimension, list]) =>
    list.flatMap(({ name, totals }) => ofSpend(totals, group(dimension, name)).flat()),
  );
  const ofScores = scores.flatMap(({ judge, node, histogram, ...row }) => [
    [row.scored, { ...BEHIND.scores, judge, node }, scored('scored')],
    [row.failed, { ...BEHIND.judgeFailures, judge, node }, scored('failed')],
    ...BINS.map((range, n) => [
      histogram[n],
      { ...BEHIND.scores, judge, node, ...bin(range, asked) },
      scored('scored'),
    ]),
  ]);
  const tiles = [
    ...ofSpend(total, {}).flat(),
    [total.unpricedCalls, BEHIND.unpriced, spent('unpricedCalls')],
    [judges.usd, BEHIND.judgeSpend, spent('usd'), 'calls'],
    [withoutTenant.usd, { ...BEHIND.cost, ...group('org', undefined) }, spent('usd'), 'calls'],
    [invalidSpans, BEHIND.invalid, spent('invalidSpans')],
    [sum(scores.map((row) => row.scored)), BEHIND.scores, scored('scored')],
  ];
  // The page has no link for a figure of nothing.
  return [tiles, rows, ofScores].map((figures) => figures.filter(([value]) => value > 0));
}

test('the runs behind any figure add up to it, and each has a part in it', async () => {
  let checked = 0;
  const picks = fc.array(fc.nat(), { minLength: 2, maxLength: 2 });
  const property = fc.asyncProperty(filter, picks, async (asked, numbers) => {
    const kinds = (await figuresOf(asked)).filter((figures) => figures.length > 0);
    for (const figure of kinds.flatMap((figures) => numbers.map((number) => figures[number % figures.length]))) {
      const [value, link, partOf, counted] = figure;
      const shares = await sharesAt({ ...asked, ...link });
      expect(sum(shares.map(partOf)), JSON.stringify(link)).toBeCloseTo(value, 9);
      expect(shares.map(counted ? spent(counted) : partOf)).not.toContain(0);
      checked++;
    }
  });
  await fc.assert(property, { seed: 18, numRuns: 25, endOnFailure: true });
  expect(checked).toBeGreaterThan(100);
}, 180_000);

test("a model's figure is that of the calls that were sent, and its dearest run comes first", async () => {
  const isCounted = (each) => each.model === 'gpt-4' && each.start === DAY && !each['spanledger.purpose'];
  const expected = RUNS.filter(({ org, calls }) => org === 'acme' && calls.some(isCounted))
    .map(({ calls }) => sum(calls.filter(isCounted).map(({ usd }) => usd)))
    .sort((a, b) => b - a);
  const shares = await sharesAt({
    org: 'acme',
    ...group('day', '2026-03-02'),
    ...group('model', 'gpt-4'),
    ...BEHIND.cost,
  });
  expect(expected.length).toBeGreaterThan(2);
  expect(shares.map(spent('usd'))).toEqual(expected.map((usd) => expect.closeTo(usd, 9)));
});

test('the worst score comes first', async () => {
  const lowest = (await sharesAt(BEHIND.scores)).map(({ scores }) => Math.min(...scores.map((each) => each.lowest)));
  expect([lowest[0], lowest]).toEqual([0, lowest.toSorted()]);
});
