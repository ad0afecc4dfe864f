import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { cli, cliJson, line, parseLines } from '../../cli/helpers.js';
import { hex, modelSpan, runSpan, serveEmpty, span } from '../../server/support.js';

const REAL = new URL('../../../../shared/traces/vercel-ai-bedrock.jsonl', import.meta.url).pathname;
if (!existsSync(REAL)) console.warn('Skipping the real trace: ../shared/traces is absent.');

/** 1,000 tokens in and 100 out of gpt-5, at 1.25 and 10 dollars a million. */
const USD = 0.00225;
const genAi = {
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': 'openai',
  'gen_ai.request.model': 'gpt-5',
  'gen_ai.usage.input_tokens': 1000,
  'gen_ai.usage.output_tokens': 100,
};
const openInference = {
  'openinference.span.kind': 'LLM',
  'llm.provider': 'openai',
  'llm.model_name': 'gpt-5',
  'llm.token_count.prompt': 1000,
  'llm.token_count.completion': 100,
};

async function serveWith(options) {
  const served = await serveEmpty(options);
  onTestFinished(served.stop);
  return served;
}

/** Each call as its tenant and dollars, by `report` and by `events`. */
async function bills(args, input) {
  const { rows } = await cliJson(['report', ...args], input);
  const events = parseLines((await cli(['events', '--type', 'cost.record', ...args], input)).out);
  return [
    rows.map(({ org, calls, cost_usd }) => `${org} ${calls} ${cost_usd}`),
    events.map(({ org_id, payload }) => `${org_id} 1 ${payload.cost.api_cost_usd}`).sort(),
  ];
}

test('the tenant is that of the resource, else of the run above, else the default', async () => {
  const resource = { attributes: [{ key: 'spanledger.org_id', value: { stringValue: 'globex' } }] };
  const onResource = JSON.stringify({
    resourceSpans: [{ resource, scopeSpans: [{ spans: [span({ id: 1, ...genAi })] }] }],
  });
  const others = line(
    span({ trace: 2, id: 2, parent: 1, ...genAi }),
    span({ trace: 3, id: 1, ...openInference }),
    runSpan({ trace: 2, id: 1 }),
  );
  const expected = ['acme', 'globex', 'initech'].map((org) => `${org} 1 ${USD}`);
  expect(await bills(['--org-default', 'initech'], `${onResource}\n${others}`)).toEqual([expected, expected]);
});

test.each([1, -1])(
  'of a raw copy and ours, ours counts; a span around another is one call (order %i)',
  async (order) => {
    const ours = modelSpan({ id: 1, usd: 7, 'spanledger.event_types': 'cost.record' });
    const nested = [
      span({ trace: 2, id: 1, end: 20, ...openInference }),
      span({ trace: 2, id: 2, parent: 1, ...genAi }),
    ];
    const spans = [span({ id: 1, ...genAi }), ours, ...nested];
    if (order < 0) spans.reverse();
    const { post, store, get, dataDir } = await serveWith({ orgDefault: 'initech' });
    for (const each of spans) {
      await post(each);
      await store().upkeep();
    }
    const expected = ['acme 1 7', `initech 1 ${USD}`];
    expect(await bills([dataDir])).toEqual([expected, expected]);
    expect((await get('costs')).total).toMatchObject({ calls: 2, usd: 7 + USD });
    const { types } = await get('run/events', { traceId: hex(2, 32) });
    expect(Object.fromEntries(types)).toEqual({ 'cost.record': 1, 'model.invoke': 1 });
  },
);

test.skipIf(!existsSync(REAL))(
  "a real file of the AI SDK's has its 17 calls, also when stored without content",
  async () => {
    const { url, dataDir } = await serveWith({ keepContentDays: 0 });
    for (const body of readFileSync(REAL, 'utf8').trimEnd().split('\n')) {
      await fetch(`${url}/v1/traces`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    }
    const { totals } = await cliJson(['report', REAL]);
    expect(totals).toMatchObject([{ calls: 17, input_tokens: 8440, output_tokens: 1004, invalid_spans: 0 }]);
    expect((await cliJson(['report', dataDir])).totals).toEqual(totals);
    expect(parseLines((await cli(['events', REAL, '--org-default', 'a', '--type', 'model.invoke'])).out)).toHaveLength(
      17,
    );
  },
);
