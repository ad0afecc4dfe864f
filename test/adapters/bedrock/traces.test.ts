import { InvokeInlineAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AgentScript, chunk, oneToolRun, SONNET } from '../../../examples/bedrock/scripted-service.mjs';
import { startTracing, textOf } from '../../support/tracing.js';
import { inTime, invoke, ORDER, open, outcomeOf, payloads } from './helpers.js';

const MARKER = 'zq-private-7731';
const costs = (tracing) => payloads(tracing, 'cost.record').map(({ cost }) => cost);
const without = (events, keys) =>
  JSON.parse(JSON.stringify(events, (key, value) => (keys.includes(key) ? undefined : value)));

describe('model calls', () => {
  test('are recorded in every phase, with provider, settings and latency', async () => {
    const tracing = startTracing();
    const agent = new AgentScript('A');
    const phases = ['preProcessingTrace', 'routingClassifierTrace', 'orchestrationTrace', 'postProcessingTrace'];
    await invoke(phases.flatMap((phase) => agent.model({ phase, millis: 640 })));
    const parameters = { framework: 'bedrock_agents', temperature: 0, top_p: 1, max_tokens: 2048 };
    const model = { provider: 'aws_bedrock', name: SONNET, version: 'unavailable', parameters };
    const call = { model, prompt_tokens: 100, completion_tokens: 10, total_tokens: 110, latency_ms: 640 };
    expect(payloads(tracing, 'model.invoke')).toEqual(Array(4).fill(call));
  });

  test('count once when pre-processing is reported again as post-processing', async () => {
    const tracing = startTracing();
    const call = new AgentScript('A').model({ phase: 'preProcessingTrace' });
    const again = JSON.parse(
      JSON.stringify(call).replaceAll('preProcessing', 'postProcessing').replaceAll('-0"', '-post-0"'),
    );
    await invoke([...call, ...again, chunk('Sorry')]);
    expect([tracing.ofType('model.invoke').length, costs(tracing).length]).toEqual([1, 1]);
  });

  test('are priced under a regional profile, and under an application profile once it is mapped', async () => {
    const profile = (id) => `arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/${id}`;
    const tracing = startTracing({ prices: { [profile('mapped')]: { input: 2, output: 10 } } });
    const agent = new AgentScript('A');
    await invoke([`eu.${SONNET}`, profile('unmapped'), profile('mapped')].flatMap((model) => agent.model({ model })));
    expect(costs(tracing).map((cost) => cost.api_cost_usd)).toEqual([
      expect.any(Number),
      'unavailable',
      expect.closeTo(0.0003, 12),
    ]);
  });

  test.each([
    { input_tokens: 500, cache_read_input_tokens: 11_500, cache_creation_input_tokens: null },
    { inputTokens: 500, cacheReadInputTokens: 11_500, cacheWriteInputTokens: null },
  ])("include the cached tokens that only the model's reply tells of", async (usage) => {
    const tracing = startTracing({ prices: { [SONNET]: { input: 3, output: 15, cachedInput: 0.3 } } });
    await invoke(new AgentScript('A').model({ tokens: [500, 0], reply: JSON.stringify({ usage }) }));
    expect(costs(tracing)).toMatchObject([{ prompt_tokens: 12_000, api_cost_usd: expect.closeTo(0.00495, 12) }]);
  });

  test.each([
    {
      content: [
        { type: 'text', text: 'Looking.' },
        { type: 'tool_use', text: null, id: 't1', name: 'lookup', input: { id: 7 } },
      ],
    },
    {
      output: {
        message: {
          content: [
            { text: 'Looking.' },
            { text: null, toolUse: { toolUseId: 't1', name: 'lookup', input: { id: 7 } } },
          ],
        },
      },
    },
  ])('hold their prompt and reply as messages', async (reply) => {
    const tracing = startTracing({ captureContent: true });
    await invoke(new AgentScript('A').model({ prompt: 'Order 7?', reply: JSON.stringify(reply) }));
    const [call] = payloads(tracing, 'model.invoke');
    expect(call.input_messages.map(({ role, parts }) => [role, parts[0].content])).toEqual([
      ['system', 'Answer with your tools.'],
      ['user', 'Order 7?'],
    ]);
    expect(call.output_message.parts).toEqual([
      { type: 'text', content: 'Looking.' },
      { type: 'tool_call', id: 't1', name: 'lookup', arguments: { id: 7 } },
    ]);
  });
});

describe('tools', () => {
  test('of each kind are services, timed by the service', async () => {
    const tracing = startTracing({ captureContent: true });
    const agent = new AgentScript('A');
    const requestBody = { content: { 'application/json': [{ name: 'reason', value: 'late' }] } };
    const code = { codeInterpreterInvocationInput: { code: '1/0' } };
    await invoke([
      ...agent.action({ name: 'lookup', input: { id: '7' }, result: '{"late":true}', millis: 10 }),
      ...agent.action({ verb: 'post', apiPath: '/refunds', requestBody, result: 'done', millis: 20 }),
      ...agent.knowledgeBase({ id: 'DOCS', query: 'refunds', passages: ['30 days'], millis: 30 }),
      ...agent.tool(
        'ACTION_GROUP_CODE_INTERPRETER',
        code,
        ['codeInterpreterInvocationOutput', { executionError: 'by zero' }],
        40,
      ),
      chunk('Done'),
    ]);
    const calls = payloads(tracing, 'tool.call');
    expect(
      calls.map((call) => [
        call.tool.name,
        call.input.tool_type,
        call.input.arguments,
        call.output.result,
        call.latency_ms,
      ]),
    ).toEqual([
      ['lookup', 'action_group_function', { id: '7' }, { late: true }, 10],
      ['POST /refunds', 'action_group_api', { requestBody: { reason: 'late' } }, 'done', 20],
      ['DOCS', 'knowledge_base', { text: 'refunds' }, [{ content: { text: '30 days' } }], 30],
      ['code_interpreter', 'code_interpreter', { code: '1/0' }, { executionError: 'by zero' }, 40],
    ]);
    expect(calls.map((call) => [call.tool.integration, call.error])).toEqual([
      ...Array(3).fill(['service', undefined]),
      ['service', 'by zero'],
    ]);
    expect(outcomeOf(tracing).run_status).toBe('succeeded');
  });

  test('of one step get their own results', async () => {
    const tracing = startTracing({ captureContent: true });
    const agent = new AgentScript('A');
    const [ask, answer] = agent.action({ name: 'lookup', result: 'late' });
    await invoke([ask, ...agent.knowledgeBase({ id: 'DOCS', query: 'q', passages: [] }), answer]);
    expect(payloads(tracing, 'tool.call').map((call) => [call.tool.name, call.output.result])).toEqual([
      ['DOCS', []],
      ['lookup', 'late'],
    ]);
  });

  test('that ask for a reprompt have failed', async () => {
    const tracing = startTracing();
    const agent = new AgentScript('A');
    const observation = {
      traceId: agent.traceId,
      type: 'REPROMPT',
      repromptResponse: { source: 'ACTION_GROUP', text: 'No id' },
    };
    await invoke([agent.action({ name: 'lookup' })[0], agent.event({ orchestrationTrace: { observation } })]);
    expect(payloads(tracing, 'tool.call').map((call) => call.error)).toEqual(['Reprompt']);
  });

  test('keep their arguments as they were, whatever the caller does to the event', async () => {
    const tracing = startTracing({ captureContent: true });
    for await (const event of await open(oneToolRun(ORDER), { enableTrace: true })) {
      const action = event.trace?.trace.orchestrationTrace.invocationInput?.actionGroupInvocationInput;
      if (action) action.parameters[0].value = 'changed';
    }
    expect(payloads(tracing, 'tool.call')[0].input.arguments).toEqual({ query: ORDER.query });
  });

  test('that return a data URI record its type, size and hash', async () => {
    const tracing = startTracing({ captureContent: true });
    const result = `data:image/png;base64,${Buffer.alloc(7_500_000).toString('base64')}`;
    await invoke(new AgentScript('A').action({ name: 'chart', result }));
    expect(payloads(tracing, 'tool.call')[0].output.result).toMatchObject({ type: 'image/png', size: 7_500_000 });
  });
});

describe('endings', () => {
  test('return of control pauses the run, and the request that resumes it adds no second call', async () => {
    const tracing = startTracing({ captureContent: true });
    const agent = new AgentScript('A');
    const [ask, answer] = agent.action({ name: 'refund', executionType: 'RETURN_CONTROL', invocationId: 'inv-1' });
    const invocationInputs = [{ functionInvocationInput: { actionGroup: 'orders', function: 'refund' } }];
    await invoke([...agent.model(), ask, { returnControl: { invocationId: 'inv-1', invocationInputs } }]);
    const results = [{ functionResult: { actionGroup: 'orders', responseBody: { TEXT: { body: 'done' } } } }];
    await invoke([answer, ...agent.model(), chunk('Refunded')], {
      sessionState: { invocationId: 'inv-1', returnControlInvocationResults: results },
    });
    expect(payloads(tracing, 'agent.output').map(({ content }) => content.metadata)).toMatchObject([
      { run_status: 'paused', run_id: 'inv-1', session_id: 'chat-1' },
      { run_status: 'succeeded', run_id: 'inv-1', session_id: 'chat-1' },
    ]);
    expect(tracing.ofType('tool.call').map((event) => event.metadata)).toMatchObject([
      { run_status: 'paused', tool_call_id: 'inv-1' },
    ]);
    expect(payloads(tracing, 'agent.input')[1].content.metadata.raw_input).toEqual(results);
    expect((await tracing.exported()).filter((span) => span.status.code === 2)).toEqual([]);
  });

  test('a failure trace fails the run and its open call, though the stream ends normally', async () => {
    const tracing = startTracing({ captureContent: true });
    const agent = new AgentScript('A');
    await invoke([agent.model()[0], agent.event({ failureTrace: { failureCode: 424, failureReason: 'No Lambda' } })]);
    expect(outcomeOf(tracing)).toMatchObject({ run_status: 'failed', failure_code: 424, error: 'No Lambda' });
    expect(tracing.ofType('model.invoke')[0].metadata).toEqual({ run_status: 'failed', error: 'No Lambda' });
  });

  test('only a guardrail that intervened is a violation', async () => {
    const tracing = startTracing({ captureContent: true });
    const agent = new AgentScript('A');
    const assessment = { wordPolicy: { customWords: [{ match: 'rival', action: 'BLOCKED' }] } };
    await invoke([agent.guardrail(), agent.guardrail({ stage: 'output', assessment }), chunk('Blocked')]);
    expect(payloads(tracing, 'policy.violation').map(({ violation }) => violation)).toMatchObject([
      {
        type: 'policy_constraint',
        root_cause: expect.stringContaining('on output'),
        details: { output: { outputAssessments: [assessment] } },
      },
    ]);
    expect(outcomeOf(tracing).run_status).toBe('succeeded');
  });
});

describe('configuration', () => {
  test('comes once for an agent and alias', async () => {
    const tracing = startTracing();
    for (const agentAliasId of ['LIVE', 'LIVE', 'BETA', 'LIVE']) await invoke([chunk('Hi')], { agentAliasId });
    expect(payloads(tracing, 'environment.config')).toEqual(
      ['LIVE', 'BETA'].map((alias) => ({
        environment: {
          type: 'cloud',
          region: 'us-east-1',
          attributes: { agent_id: 'SUPPORT001', agent_alias_id: alias, enable_trace: true },
        },
      })),
    );
  });

  test("of an inline agent is its request's, without session attributes", async () => {
    const tracing = startTracing({ captureContent: true });
    const request = {
      agentId: undefined,
      agentAliasId: undefined,
      agentName: 'Concierge',
      foundationModel: SONNET,
      instruction: 'Be brief.',
      actionGroups: [{ actionGroupName: 'orders', functionSchema: { functions: [{ name: 'lookup' }] } }],
      collaboratorConfigurations: [{ collaboratorName: 'Billing', collaboratorInstruction: 'Bills' }],
      inlineSessionState: { sessionAttributes: { Authorization: MARKER } },
    };
    await invoke(oneToolRun(ORDER), request, InvokeInlineAgentCommand);
    expect(payloads(tracing, 'environment.config')[0].environment.attributes).toEqual({
      agent_id: 'INLINE_AGENT',
      enable_trace: true,
      model: SONNET,
      tools: ['lookup'],
      handoffs: ['Billing'],
      instructions: 'Be brief.',
    });
    expect(tracing.ofType('cost.record').map((event) => event.agent_name)).toEqual(['Concierge', 'Concierge']);
    expect(textOf(await tracing.exported())).not.toContain(MARKER);
  });
});

describe('time', () => {
  test.each([-3e10, -2000, 0, 3e10])(
    'with the service %i ms off, steps keep its times and events their order',
    async (skew) => {
      const tracing = startTracing();
      const startMillis = Date.now() + skew;
      await invoke(oneToolRun(ORDER, new AgentScript('A', { startMillis })));
      const events = inTime(tracing.events).filter((event) => !/config|cost/.test(event.event_type));
      const millis = events.map((event) => Number(BigInt(event.timestamp_ns) / 1_000_000n) - startMillis);
      expect(events.map((event) => event.event_type)).toEqual([
        'agent.input',
        'model.invoke',
        'tool.call',
        'model.invoke',
        'agent.output',
      ]);
      expect(millis.slice(0, 4)).toEqual([0, 800, 1000, 1800]);
      expect(millis[4]).toBeLessThan(60_000);
      expect(tracing.ofType('environment.config')[0].timestamp_ns).toBe(events[0].timestamp_ns);
    },
  );

  test('that the service does not give is unknown', async () => {
    const tracing = startTracing();
    await invoke(without(oneToolRun(ORDER), ['startTime', 'endTime', 'eventTime']));
    const calls = [...payloads(tracing, 'model.invoke'), ...payloads(tracing, 'tool.call')];
    expect(calls.map((call) => call.latency_ms)).toEqual([undefined, undefined, undefined]);
  });
});

describe('bad input', () => {
  test('unknown and empty traces are passed over', async () => {
    const tracing = startTracing();
    const agent = new AgentScript('A');
    const empties = ['invocationInput', 'observation', 'somethingNew'];
    const odd = [{}, { futureTrace: { a: 1 } }, ...empties.map((member) => ({ orchestrationTrace: { [member]: {} } }))];
    const { error } = await invoke([
      ...odd.map((trace) => agent.event(trace)),
      { trace: {} },
      { future: {} },
      ...oneToolRun(ORDER, agent),
    ]);
    expect([error, tracing.problems, costs(tracing).length]).toEqual([undefined, [], 2]);
  });

  test('with any events missing or repeated, usage is that of the output halves that came', async () => {
    const tracing = startTracing();
    const agent = new AgentScript('A');
    const helper = { name: 'Helper', id: 'B', input: 'Help', answer: 'Done' };
    const run = [...agent.collaborator(helper, (script) => script.model()), ...oneToolRun(ORDER, agent)];
    const count = (events, member) => new Set(events.filter((event) => JSON.stringify(event).includes(member))).size;
    const copies = fc.array(fc.nat(2), { minLength: run.length, maxLength: run.length });
    await fc.assert(
      fc.asyncProperty(copies, async (times) => {
        tracing.events.length = 0;
        const events = run.flatMap((event, index) => Array(times[index]).fill(event));
        expect((await invoke(events)).error).toBeUndefined();
        expect(costs(tracing)).toHaveLength(count(events, 'modelInvocationOutput'));
        expect(tracing.ofType('tool.call')).toHaveLength(count(events, 'actionGroupInvocationInput'));
        expect(tracing.ofType('agent.handoff')).toHaveLength(count(events, 'agentCollaboratorInvocationInput'));
      }),
      { seed: 4, numRuns: 100 },
    );
    expect([tracing.problems, tracing.processor.stats().openRuns]).toEqual([[], 0]);
  });
});

test('with content off, nothing said in any kind of trace is recorded', async () => {
  const tracing = startTracing();
  const agent = new AgentScript('A');
  await invoke(
    [
      agent.guardrail({ assessment: { wordPolicy: { customWords: [{ match: MARKER }] } } }),
      agent.event({ customOrchestrationTrace: { event: { text: MARKER } } }),
      ...agent.collaborator({ name: 'Helper', id: 'B', input: MARKER, answer: MARKER }, (script) => [
        ...script.knowledgeBase({ id: 'DOCS', query: MARKER, passages: [MARKER] }),
        ...script.tool('ACTION_GROUP_CODE_INTERPRETER', { codeInterpreterInvocationInput: { code: MARKER } }, [
          'codeInterpreterInvocationOutput',
          { executionError: MARKER },
        ]),
      ]),
      agent.event({ failureTrace: { failureReason: MARKER } }),
    ],
    { foundationModel: SONNET, instruction: MARKER, inputText: MARKER },
    InvokeInlineAgentCommand,
  );
  expect(tracing.ofType('tool.call')).toHaveLength(2);
  expect(textOf([...(await tracing.exported()), ...tracing.originals()])).not.toContain(MARKER);
});
