import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TABLE_VERSION } from '../../../src/core/pricing/table-version.js';
import { createRecorder, withOrg } from '../../../src/index.js';
import { call, cli, cliJson, line, lineOf, STORED } from '../../cli/helpers.js';
import { startTracing } from '../../support/tracing.js';
import { attribute, linesOf, orgOf, rawRunOf, runOf, set } from './support.js';

const isCall = (span) => attribute(span, 'spanledger.call.number');
const drop = (span, ...keys) => {
  span.attributes = span.attributes.filter(({ key }) => !keys.some((each) => key.includes(each)));
};

const EDITS = {
  'a cost divided by ten': ['costs', ([call]) => set(call, 'spanledger.cost_usd', 0.0003)],
  'a count of tokens changed': ['costs', ([call]) => set(call, 'gen_ai.usage.input_tokens', 100)],
  'the rates removed': ['costs', ([call]) => drop(call, 'price_rates', 'cost_basis')],
  'the cost removed': ['costs', ([call]) => drop(call, 'price_rates', 'cost_basis', 'cost_usd')],
  "a tenant's calls deleted": ['numbers', (spans) => spans.filter((span) => !isCall(span) || orgOf(span) !== 'acme')],
  'a call moved to another tenant': ['numbers', ([call]) => set(call, 'spanledger.org_id', 'globex')],
  'a call moved, without its number': [
    'tenants',
    ([call]) => {
      set(call, 'spanledger.org_id', 'globex');
      drop(call, 'spanledger.call.');
    },
  ],
  'half the lines removed': ['numbers', (spans) => spans.filter((_, index) => index % 2)],
  'a call copied under a new id': ['numbers', (spans) => [...spans, { ...spans[0], spanId: 'f'.repeat(16) }]],
  'a conflicting copy added': [
    'copies',
    (spans) => {
      const copy = structuredClone(spans[0]);
      set(copy, 'gen_ai.request.model', 'gpt-4o-mini');
      return [copy, ...spans];
    },
  ],
};

test.each(Object.entries(EDITS))('%s is caught without a key', async (_, [check, edit]) => {
  const spans = [...runOf('acme'), ...runOf('globex')];
  const result = await cliJson(['verify'], linesOf(edit(spans) ?? spans));
  expect(result.status).toBe(1);
  expect(result.checks[check].mismatched).toBeGreaterThan(0);
});

test('repeats, any order and raw spans raise no alarm, and the lack of seals is said', async () => {
  const spans = [...runOf('acme'), ...rawRunOf('acme')];
  const { status, checks } = await cliJson(['verify'], linesOf([...spans.toReversed(), ...spans]));
  expect(status).toBe(0);
  expect(checks).toMatchObject({
    costs: { verified: 2 },
    numbers: { verified: 2 },
    tenants: { verified: 2 },
    copies: { verified: 7 },
  });
  expect(Object.keys(checks.seals.reasons)[0]).toContain('no seals');
});

test("the processor's own output verifies, with another tenant's work inside a run", async () => {
  const { exported, processor } = startTracing();
  const recorder = createRecorder({ framework: 'manual' });
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const ask = () => recorder.modelCall({ provider: 'openai', model: 'gpt-4o', usage });
  await withOrg('acme', () =>
    recorder.agent({ name: 'Planner' }, async () => {
      ask();
      withOrg('globex', () => [ask(), recorder.toolCall({ name: 'search' })]);
    }),
  );
  await processor.flush();
  const { status, checks } = await cliJson(['verify'], lineOf(await exported()));
  expect(checks).toMatchObject({
    costs: { verified: 2 },
    numbers: { verified: 2 },
    tenants: { verified: 1, mismatched: 0 },
  });
  expect(status).toBe(0);
});

test("the first release's files verify as far as they can, and a newer price table does not fail them", async () => {
  const stored = readFileSync(STORED, 'utf8');
  const before = await cliJson(['verify'], stored);
  expect(before.checks.costs).toMatchObject({ mismatched: 0 });
  expect(before.checks.tenants).toMatchObject({ mismatched: 0 });
  expect((await cli(['verify'], stored)).out).toContain('unverifiable, as the call has no number');

  // A call as that release wrote it. gpt-4o lists at $2.50 and $10 a million.
  const costsOf = async (usd, table) => {
    const attributes = {
      'gen_ai.provider.name': 'openai',
      'spanledger.cost_usd': usd,
      'spanledger.price_table': table,
    };
    return (await cliJson(['verify'], line(call(attributes)))).checks.costs;
  };
  expect(await costsOf(0.00035, TABLE_VERSION)).toMatchObject({ verified: 1 });
  expect(await costsOf(0.000035, TABLE_VERSION)).toMatchObject({ mismatched: 1 });
  expect(await costsOf(0.000035, 'genai-prices@0.0.1')).toMatchObject({ mismatched: 0, unverifiable: 1 });
});
