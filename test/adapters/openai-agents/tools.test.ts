import { run, ToolGuardrailFunctionOutputFactory as verdict } from '@openai/agents';
import { trace } from '@opentelemetry/api';
import { describe, expect, test } from 'vitest';
import { openAIAgentsRunner, traceToolGuardrail } from '../../../src/adapters/openai-agents/index.js';
import { withOrg } from '../../../src/index.js';
import { pathsOf, textOf } from '../../support/tracing.js';
import { agentWith, call, costing, finish, startTraced, toolWith } from './helpers.js';

const RUN = 'invoke_workflow Agent workflow > invoke_agent A';
const using = (tool, options = {}) =>
  agentWith('A', [call(tool.name, { id: 7 }), { text: 'ok' }], { tools: [tool], ...options });

test.each([false, true])('parallel tools keep their own spans and call ids (stream: %s)', async (stream) => {
  const traced = startTraced();
  const query = (name) =>
    toolWith(name, async () => {
      await new Promise(setImmediate);
      trace.getTracer('db').startSpan(`query ${name}`).end();
      return { rows: 1 };
    });
  const calls = ['x', 'y'].map((name) => ({ name, id: `call_${name}`, arguments: { name } }));
  await finish(run(agentWith('A', [{ calls }, { text: 'ok' }], { tools: [query('x'), query('y')] }), 'Hi', { stream }));
  expect(pathsOf(await traced.exported()).filter((path) => path.includes('query'))).toEqual([
    `${RUN} > execute_tool x > query x`,
    `${RUN} > execute_tool y > query y`,
  ]);
  expect(traced.ofType('tool.call')).toMatchObject(
    calls.map(({ name, id }) => ({
      metadata: { tool_call_id: id },
      payload: {
        tool: { name, integration: 'library' },
        input: { arguments: { name } },
        output: { result: { rows: 1 } },
      },
    })),
  );
});

test('a tool that throws is failed, and the run goes on', async () => {
  const traced = startTraced({ captureContent: false });
  await run(using(toolWith('find', () => Promise.reject(new TypeError('private words')))), 'Hi');
  expect(traced.payloads('tool.call')[0].error).toMatch(/Error$/);
  expect(traced.statuses()).toEqual(['A succeeded', 'Agent workflow succeeded']);
  expect(textOf(await traced.exported())).not.toContain('private words');
});

test('a result with a cycle, a BigInt and a throwing getter does not disturb the run', async () => {
  const traced = startTraced();
  const result = { big: 1n };
  Object.defineProperty(Object.assign(result, { self: result }), 'bad', {
    enumerable: true,
    get: () => JSON.parse(''),
  });
  expect((await run(using(toolWith('find', () => result)), 'Hi')).finalOutput).toBe('ok');
  expect(traced.payloads('tool.call')).toHaveLength(1);
  expect(traced.problems).toEqual([]);
});

test("a tool's result can be the agent's output", async () => {
  const traced = startTraced();
  await run(using(toolWith('find'), { toolUseBehavior: 'stop_on_first_tool' }), 'Hi');
  expect(traced.said('agent.output')[0]).toEqual(['A', 'done']);
  expect(traced.statuses()[0]).toBe('A succeeded');
});

test('hosted tools are services', async () => {
  const traced = startTraced();
  const image = Buffer.alloc(3000).toString('base64');
  const items = [
    { type: 'web_search_call', id: 'ws_1', status: 'completed', action: { type: 'search', query: 'rain' } },
    { type: 'mcp_call', id: 'mcp_1', server_label: 'wiki', name: 'read', arguments: '{"page":1}', error: 'Gone' },
    { type: 'image_generation_call', id: 'ig_1', status: 'completed', result: image },
  ];
  await run(agentWith('A', [{ items, ...call('find') }, { text: 'ok' }], { tools: [toolWith('find')] }), 'Hi');
  expect(traced.payloads('tool.call').slice(0, 3)).toMatchObject([
    { tool: { name: 'web_search', integration: 'service' }, input: { arguments: { query: 'rain' } } },
    {
      tool: { name: 'read', integration: 'service' },
      input: { tool_type: 'mcp', arguments: { page: 1 } },
      error: 'Gone',
    },
    { tool: { name: 'image_generation' }, output: { result: { size: 3000 } } },
  ]);
  expect(traced.payloads('tool.call')).toHaveLength(4);
  expect(textOf(await traced.exported())).not.toContain(image);
});

test("an MCP server's tool is a service", async () => {
  const traced = startTraced();
  const server = {
    name: 'files',
    cacheToolsList: false,
    listTools: async () => [{ name: 'read', inputSchema: { type: 'object', properties: {} } }],
    callTool: async () => [{ type: 'text', text: 'contents' }],
  };
  await run(agentWith('A', [call('read'), { text: 'ok' }], { mcpServers: [server] }), 'Hi');
  expect(traced.payloads('tool.call')).toMatchObject([
    { tool: { name: 'read', integration: 'service' }, input: { tool_type: 'mcp' } },
  ]);
  expect(traced.statuses()[0]).toBe('A succeeded');
});

test.each([true, false])(
  'an agent used as a tool nests, and is paid for once (task spans: %s)',
  async (includeTaskAndTurnSpans) => {
    const traced = startTraced();
    const inner = agentWith('Inner', [{ text: 'Bonjour', ...costing(7) }]);
    const outer = agentWith('A', [call('translate', { input: 'Hello' }), { text: 'ok' }], {
      tools: [inner.asTool({ toolName: 'translate' })],
    });
    await run(outer, 'Hi', { tracing: { includeTaskAndTurnSpans } });
    expect(pathsOf(await traced.exported())).toContain(
      `${RUN} > execute_tool translate > invoke_agent Inner > chat gpt-4o`,
    );
    expect(traced.payloads('tool.call')[0].tool.integration).toBe('agent');
    expect(traced.said('agent.input')).toEqual([
      ['Inner', 'Hello'],
      ['A', 'Hi'],
      ['Agent workflow', 'Hi'],
    ]);
    expect(traced.tokens()).toEqual(['A 100', 'A 100', 'Inner 7']);
  },
);

test('a run that a tool makes for another tenant is billed to that tenant', async () => {
  const traced = startTraced();
  const inner = agentWith('Inner', [{ text: 'ok' }]);
  await run(using(toolWith('ask', async () => (await withOrg('other', () => run(inner, 'Hi'))).finalOutput)), 'Hi');
  expect(traced.ofType('cost.record').map((event) => `${event.org_id} ${event.agent_name}`)).toEqual([
    'acme A',
    'other Inner',
    'acme A',
  ]);
  expect(traced.processor.stats().openRuns).toBe(0);
});

describe('guardrails', () => {
  const guardrail = (name, tripwireTriggered) => ({ name, execute: async () => ({ tripwireTriggered }) });
  const causes = (traced) => traced.payloads('policy.violation').map(({ violation }) => violation.root_cause);

  test.each([
    ['input', false],
    ['input', true],
    ['output', false],
    ['output', true],
  ])('only an %s guardrail that trips is a violation (stream: %s)', async (stage, stream) => {
    const traced = startTraced();
    const agent = agentWith('A', [{ text: 'ok' }], {
      [`${stage}Guardrails`]: [guardrail('fine', false), guardrail('pii', true)],
    });
    await expect(finish(run(agent, 'Hi', { stream }))).rejects.toThrow(/guardrail triggered/);
    expect(causes(traced)).toEqual([`Guardrail pii intervened on ${stage}`]);
    expect(pathsOf(await traced.exported())).toContain(`${RUN} > guardrail fine`);
    expect(traced.statuses()).toEqual(['A failed', 'Agent workflow failed']);
  });

  test("an agent that a guardrail runs is paid for, and is not the run's input or output", async () => {
    const traced = startTraced();
    const checker = agentWith('Checker', [{ text: 'safe', ...costing(7) }]);
    const execute = async () => ({ tripwireTriggered: (await run(checker, 'Check')).finalOutput !== 'safe' });
    await run(
      agentWith('A', [{ text: 'ok' }], { inputGuardrails: [{ name: 'check', runInParallel: false, execute }] }),
      'Hi',
    );
    expect(traced.tokens()).toEqual(['A 100', 'Checker 7']);
    expect([traced.said('agent.input').at(-1)[1], traced.said('agent.output').at(-1)[1]]).toEqual(['Hi', 'ok']);
  });

  const plain = (check) => check;
  const viaRunner = (agent, input) => openAIAgentsRunner(agent).run(input);
  describe.each(['input', 'output'])('on a tool’s %s', (side) => {
    test.each([
      ['throws', verdict.throwException, plain, run],
      ['throws, wrapped', verdict.throwException, traceToolGuardrail, run],
      ['rejects, wrapped', () => verdict.rejectContent('No'), traceToolGuardrail, run],
      ['rejects, under the graph runner', () => verdict.rejectContent('No'), plain, viaRunner],
      ['rejects, wrapped, under the graph runner', () => verdict.rejectContent('No'), traceToolGuardrail, viaRunner],
    ])('one that %s is one violation', async (_name, decide, wrap, start) => {
      const traced = startTraced();
      const checks = [
        wrap({ name: 'fine', run: async () => verdict.allow() }),
        wrap({ name: 'secrets', run: async () => decide() }),
      ];
      await start(using(toolWith('find', undefined, { [`${side}Guardrails`]: checks })), 'Hi').catch(() => {});
      expect(causes(traced)).toEqual([`Guardrail secrets intervened on tool ${side}`]);
      expect(traced.processor.stats().openRuns).toBe(0);
    });
  });
});
