import {
  Agent,
  createSpeechSpan,
  defineToolInputGuardrail,
  OpenAIChatCompletionsModel,
  OpenAIResponsesCompactionSession,
  OpenAIResponsesModel,
  Runner,
  run,
  ToolGuardrailFunctionOutputFactory,
  withTrace,
} from '@openai/agents';
import OpenAI from 'openai';
import { describe, expect, test, vi } from 'vitest';
import { httpReply } from '../../support/replies.js';
import { expectRightCosts, usageRows } from '../../support/usages.js';
import { SELLER_FAULTS } from '../seller-faults.js';
import { agentWith, call, finish, startTraced, toolWith } from './helpers.js';

const costsOf = (traced) => traced.payloads('cost.record').map(({ cost }) => cost.api_cost_usd);

function runOn(row, { stream, ...config }) {
  const fetch = vi.fn(async () => httpReply(row, { stream }));
  const client = new OpenAI({ apiKey: 'test', baseURL: `https://${row.host}/v1`, maxRetries: 0, fetch });
  const Model = row.api === 'chat' ? OpenAIChatCompletionsModel : OpenAIResponsesModel;
  const agent = new Agent({ name: 'A', model: new Model(client, row.request_model) });
  return finish(new Runner(config).run(agent, 'Hi', { stream })).then(() => fetch);
}

describe.each([{ stream: false }, { stream: true }])('stream: $stream', (mode) => {
  test.skipIf(usageRows.length === 0)(
    'real usage blocks get no wrong figure, and nearly all get one',
    async () => {
      const traced = startTraced({ captureContent: false });
      const results = [];
      for (const row of usageRows.filter(({ api }) => api === 'chat' || api === 'responses')) {
        await runOn(row, mode);
        results.push([row, costsOf(traced)[0]]);
        traced.events.length = 0;
      }
      console.log(mode, expectRightCosts(results, 0.95));
    },
    300_000,
  );

  describe.each([true, false])('sensitive data: %s', (traceIncludeSensitiveData) => {
    test.each(SELLER_FAULTS)('%s', async (_name, row, usd) => {
      const traced = startTraced();
      expect(await runOn(row, { ...mode, traceIncludeSensitiveData })).toHaveBeenCalledOnce();
      expect(costsOf(traced)).toEqual([usd]);
      const { attributes } = (await traced.exported()).find(({ name }) => name.startsWith('chat'));
      expect(attributes).toMatchObject({
        'server.address': row.host.split(':')[0],
        'gen_ai.request.model': row.request_model,
        'gen_ai.response.model': row.response_model ?? row.request_model,
        'gen_ai.response.id': expect.stringMatching(/^reply_/),
        'gen_ai.response.finish_reasons': [row.api === 'chat' ? 'stop' : 'completed'],
      });
      expect('gen_ai.response.time_to_first_chunk' in attributes).toBe(mode.stream);
      expect(traced.problems).toEqual([]);
    });
  });

  test("a tool guardrail's rejection shows under plain run()", async () => {
    const traced = startTraced();
    const closed = defineToolInputGuardrail({
      name: 'closed',
      run: async () => ToolGuardrailFunctionOutputFactory.rejectContent('No.'),
    });
    const tools = [toolWith('refund', undefined, { inputGuardrails: [closed] })];
    await finish(run(agentWith('A', [call('refund'), { text: 'ok' }], { tools }), 'Hi', mode));
    expect(traced.ofType('policy.violation').map(({ agent_name }) => agent_name)).toEqual(['A']);
  });

  test("a session's compaction is priced once, as its own model", async () => {
    const traced = startTraced();
    const usage = { input_tokens: 10_000, output_tokens: 1000, total_tokens: 11_000 };
    const fetch = async () => Response.json({ id: 'cmp_1', object: 'response.compaction', output: [], usage });
    const client = new OpenAI({ apiKey: 'test', baseURL: 'https://api.openai.com/v1', fetch });
    const session = new OpenAIResponsesCompactionSession({
      client,
      model: 'gpt-5',
      shouldTriggerCompaction: () => true,
    });
    await finish(run(agentWith('A', [{ text: 'ok' }]), 'Hi', { ...mode, session }));
    expect(costsOf(traced)).toEqual([0.00035, 0.0225]);
    await session.runCompaction({ force: true, compactionMode: 'input' });
    expect(costsOf(traced)).toEqual([0.00035, 0.0225, 0.0225]);
  });
});

test('a speech span is a call, counted in characters', async () => {
  const traced = startTraced();
  await withTrace('Voice', async () => {
    const span = createSpeechSpan({ data: { model: 'tts-1', input: 'Hello', output: { data: '', format: 'pcm' } } });
    span.start();
    span.end();
  });
  const { attributes } = (await traced.exported()).find(({ name }) => name.endsWith('tts-1'));
  expect(attributes['spanledger.usage.characters']).toBe(5);
});

test('a run that was evicted as idle is still billed, and shows how it ended', async () => {
  const traced = startTraced({ runIdleTimeoutMillis: 20 });
  const evicted = () => vi.waitUntil(() => traced.statuses().includes('Agent workflow incomplete'), 20_000);
  await run(agentWith('A', [call('wait'), { text: 'ok' }], { tools: [toolWith('wait', evicted)] }), 'Hi');
  expect(costsOf(traced)).toEqual([0.00035, 0.00035]);
  const late = (await traced.exported()).filter(({ name }) => name.startsWith('late_end'));
  expect(late.map(({ name, attributes }) => `${name} ${attributes['spanledger.run_status']}`)).toEqual([
    'late_end A succeeded',
    'late_end Agent workflow succeeded',
  ]);
});
