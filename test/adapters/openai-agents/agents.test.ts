import { handoff, Runner, run, withCustomSpan, withTrace } from '@openai/agents';
import { trace } from '@opentelemetry/api';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { hashContext, withOrg } from '../../../src/index.js';
import { pathsOf, textOf } from '../../support/tracing.js';
import { agentWith, call, finish, MODES, startTraced, toolWith } from './helpers.js';

describe.each(MODES)('$api API (stream: $stream)', ({ api, stream }) => {
  test.each([true, false])(
    'each agent has its own input and output (task spans: %s)',
    async (includeTaskAndTurnSpans) => {
      const traced = startTraced();
      const billing = agentWith('Billing', [{ text: 'Refunded.' }], { api });
      const triage = agentWith('Triage', [call('transfer_to_Billing', {}, { text: 'Over to Billing.' })], {
        api,
        handoffs: [billing],
      });
      const runner = new Runner({ workflowName: 'Desk', groupId: 'thread-1', tracing: { includeTaskAndTurnSpans } });
      await finish(runner.run(triage, 'Refund me', { stream }));
      expect(traced.said('agent.input')).toEqual([
        ['Triage', 'Refund me'],
        ['Billing', 'Over to Billing.'],
        ['Desk', 'Refund me'],
      ]);
      expect(traced.said('agent.output')).toEqual([
        ['Triage', 'Over to Billing.'],
        ['Billing', 'Refunded.'],
        ['Desk', 'Refunded.'],
      ]);
      expect(traced.payloads('agent.input').at(-1).content).toMatchObject({
        role: 'agent',
        metadata: { event_subtype: 'trace_start' },
      });
      expect(traced.payloads('agent.output').at(-1).content.metadata.event_subtype).toBe('trace_end');
      expect(new Set(traced.events.map((event) => event.conversation_id))).toEqual(new Set(['thread-1']));
      expect(pathsOf(await traced.exported()).filter((path) => !path.endsWith('environment.config'))).toEqual([
        'invoke_workflow Desk',
        'invoke_workflow Desk > invoke_agent Billing',
        'invoke_workflow Desk > invoke_agent Billing > chat gpt-4o',
        'invoke_workflow Desk > invoke_agent Triage',
        'invoke_workflow Desk > invoke_agent Triage > chat gpt-4o',
        'invoke_workflow Desk > invoke_agent Triage > handoff Triage → Billing',
      ]);
      expect(traced.problems).toEqual([]);
    },
  );

  test.each([true, false])(
    'a handoff hashes the history that its filter left (content: %s)',
    async (captureContent) => {
      const traced = startTraced({ captureContent });
      const billing = agentWith('Billing', [{ text: 'ok' }], { api, instructions: 'Be exact.' });
      const kept = [{ role: 'user', content: 'Only this' }];
      const inputFilter = () => ({ inputHistory: kept, preHandoffItems: [], newItems: [] });
      const toBilling = handoff(billing, { inputFilter, inputType: z.object({ reason: z.string() }), onHandoff() {} });
      const triage = agentWith('Triage', [call('transfer_to_Billing', { reason: 'money' })], {
        api,
        handoffs: [toBilling],
      });
      await finish(run(triage, 'Dropped', { stream }));
      const [{ payload, metadata }] = traced.ofType('agent.handoff');
      expect(payload).toEqual({
        from_agent: 'Triage',
        to_agent: 'Billing',
        handoff_context_hash: hashContext(kept),
        context_privacy_level: captureContent ? 'cleartext' : 'hashed',
      });
      expect(metadata).toEqual({
        hash_basis: 'context',
        route_hash: hashContext('money::Triage::Billing'),
        ...(captureContent && { reason: 'money', context: kept }),
      });
    },
  );

  test('cached and reasoning tokens are counted, and cached ones priced lower', async () => {
    const traced = startTraced({ prices: { 'gpt-4o': { input: 2, cachedInput: 1, output: 10 } } });
    const usage = { input: 12_000, cached: 11_500, output: 30, reasoning: 20 };
    await finish(run(agentWith('A', [{ text: 'ok', usage }], { api }), 'Hi', { stream }));
    const [{ payload, metadata }] = traced.ofType('cost.record');
    expect(payload.cost).toEqual({
      tokens: 12_030,
      prompt_tokens: 12_000,
      completion_tokens: 30,
      api_cost_usd: 0.0128,
    });
    expect(metadata).toMatchObject({ cached_tokens: 11_500, reasoning_tokens: 20, provider: 'openai' });
  });

  test('a reply without usage gives no cost record', async () => {
    const traced = startTraced();
    await finish(run(agentWith('A', [{ text: 'ok', usage: null }], { api }), 'Hi', { stream }));
    expect(traced.payloads('model.invoke').map((payload) => payload.prompt_tokens)).toEqual([undefined]);
    expect(traced.tokens()).toEqual([]);
    expect(traced.statuses()).toEqual(['A succeeded', 'Agent workflow succeeded']);
  });

  test('a model call has its messages and sampling settings, and no key', async () => {
    const traced = startTraced();
    const providerData = { extra_headers: { Authorization: 'Bearer sk-secret' } };
    const agent = agentWith('A', [call('find', { id: 7 }), { text: 'Found.' }], {
      api,
      instructions: 'Be brief.',
      tools: [toolWith('find')],
      modelSettings: { temperature: 0.2, providerData },
    });
    await finish(
      new Runner({ traceMetadata: { apiKey: 'sk-secret' }, tracing: { apiKey: 'sk-secret' } }).run(agent, 'Hi', {
        stream,
      }),
    );
    const id = traced.ofType('tool.call')[0].metadata.tool_call_id;
    expect(traced.payloads('model.invoke')[1]).toMatchObject({
      model: { provider: 'openai', name: 'gpt-4o', parameters: { temperature: 0.2 } },
      input_messages: [
        { role: 'system', parts: [{ type: 'text', content: 'Be brief.' }] },
        { role: 'user', parts: [{ type: 'text', content: 'Hi' }] },
        { role: 'assistant', parts: [{ type: 'tool_call', id, name: 'find', arguments: { id: 7 } }] },
        { role: 'tool', parts: [{ type: 'tool_call_response', id, response: 'done' }] },
      ],
      output_message: { role: 'assistant', parts: [{ type: 'text', content: 'Found.' }] },
    });
    expect(textOf(await traced.exported())).not.toContain('sk-secret');
  });

  test('configuration comes once per tenant and agent, and again when it changes', async () => {
    const traced = startTraced({ multiTenant: true });
    const agent = agentWith('A', () => ({ text: 'ok' }), { api, instructions: 'One', tools: [toolWith('find')] });
    for (const orgId of ['a', 'a', 'b']) await withOrg(orgId, () => finish(run(agent, 'Hi', { stream })));
    agent.instructions = 'Two';
    await withOrg('a', () => finish(run(agent, 'Hi', { stream })));
    const attributes = (instructions) => ({ model: 'gpt-4o', tools: ['find'], handoffs: [], instructions });
    expect(
      traced.ofType('environment.config').map((event) => [event.org_id, event.payload.environment.attributes]),
    ).toEqual([
      ['a', attributes('One')],
      ['b', attributes('One')],
      ['a', attributes('Two')],
    ]);
  });
});

test('a handoff to an agent whose first call fails is still hashed by its history', async () => {
  const traced = startTraced();
  const billing = agentWith('Billing', [{ error: 'Down' }]);
  const handoffs = [billing];
  await expect(run(agentWith('Triage', [call('transfer_to_Billing')], { handoffs }), 'Hi')).rejects.toThrow('Down');
  expect(traced.ofType('agent.handoff').map(({ metadata }) => metadata.hash_basis)).toEqual(['context']);
  expect(traced.statuses()).toEqual(['Triage succeeded', 'Billing failed', 'Agent workflow failed']);
});

test('a large image is recorded as its type, size and hash', async () => {
  const traced = startTraced();
  const image = `data:image/png;base64,${Buffer.alloc(10_000_000).toString('base64')}`;
  await run(agentWith('A', [{ text: 'Black.' }]), [{ role: 'user', content: [{ type: 'input_image', image }] }]);
  const text = textOf(await traced.exported());
  expect(text).toContain('10000000');
  expect(text.length).toBeLessThan(20_000);
});

describe('withTrace', () => {
  test('holds several runs, and outlives one that fails', async () => {
    const traced = startTraced();
    await withTrace('Batch', async () => {
      await run(agentWith('First', [{ error: 'Down' }]), 'One').catch(() => {});
      await new Promise(setImmediate);
      await trace
        .getTracer('app')
        .startActiveSpan('retry', (span) =>
          run(agentWith('Second', [{ text: 'Two' }]), 'Go').finally(() => span.end()),
        );
      await withCustomSpan(async () => {}, { data: { name: 'save', data: {} } });
    });
    expect(traced.statuses()).toEqual(['First failed', 'Second succeeded', 'Batch succeeded']);
    expect(pathsOf(await traced.exported())).toEqual(
      expect.arrayContaining([
        'invoke_workflow Batch > retry > invoke_agent Second',
        'invoke_workflow Batch > step save',
      ]),
    );
  });

  test('is recorded as failed by the time that its caller catches the error of a run', async () => {
    const traced = startTraced();
    try {
      await withTrace('Batch', () => run(agentWith('A', [{ error: 'Down' }]), 'Hi'));
    } catch {
      expect(traced.statuses()).toEqual(['A failed', 'Batch failed']);
    }
    expect.assertions(1);
  });

  test("fails when the application's own code throws", async () => {
    const traced = startTraced();
    const work = async () => {
      await run(agentWith('A', [{ text: 'ok' }]), 'Hi');
      throw new Error('Mine');
    };
    await expect(withTrace('Batch', work)).rejects.toThrow('Mine');
    await vi.waitFor(() => expect(traced.statuses()).toEqual(['A succeeded', 'Batch failed']), 10_000);
  });

  test('keeps the parent, tenant and usage of a stream that ends after it', async () => {
    const traced = startTraced({ multiTenant: true });
    let answer = (_reply) => {};
    const agent = agentWith('A', [new Promise((resolve) => (answer = resolve))]);
    const [result] = await withOrg('late', () =>
      withTrace('Batch', async () => [await run(agent, 'Hi', { stream: true })]),
    );
    answer({ text: 'ok' });
    await withOrg('other', () => finish(result));
    expect(pathsOf(await traced.exported())).toContain('invoke_workflow Batch > invoke_agent A > chat gpt-4o');
    expect(traced.tokens()).toEqual(['A 100']);
    expect(new Set(traced.events.map((event) => event.org_id))).toEqual(new Set(['late']));
    expect(traced.processor.stats().openRuns).toBe(0);
  });

  test.each([
    ['inside one trace', (work) => withTrace('Batch', () => work(new Runner()))],
    ['with one trace id', (work) => work(new Runner({ traceId: 'trace_shared' }))],
  ])('bills each tenant for its own runs %s', async (_name, around) => {
    const traced = startTraced();
    const runFor = (runner, orgId) => withOrg(orgId, () => runner.run(agentWith(orgId, [{ text: 'ok' }]), 'Hi'));
    await around((runner) => Promise.all(['a', 'b', 'a'].map((orgId) => runFor(runner, orgId))));
    expect(
      traced
        .ofType('cost.record')
        .map((event) => event.org_id + event.agent_name)
        .sort(),
    ).toEqual(['aa', 'aa', 'bb']);
    expect(traced.processor.stats().openRuns).toBe(0);
  });
});
