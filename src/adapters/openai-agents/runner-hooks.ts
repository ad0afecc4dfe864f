import { getCurrentSpan, getDefaultModel, type Runner, type SpanData, type Tool } from '@openai/agents';
import type { Item } from '../../core/genai/formats/responses-items.js';
import { shared } from '../../tracer/runtime/globals.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AnyAgent } from './agent-graph.js';
import { isAgentTool } from './compat.js';
import type { AgentHints } from './hints.js';
import { sharedTranslator } from './shared-translator.js';
import { signals } from './signals.js';

const heard = shared('openai-agents.runners', () => new WeakSet<Runner>());

/**
 * Listens to a `Runner`'s lifecycle events. They show what spans leave out when `traceIncludeSensitiveData` is off or
 * the model is a custom one: the model's name, what was handed over, and whether the run paused. Only a runner from
 * a second copy of the SDK needs this; the others are heard by themselves.
 */
export function traceRunner<R extends Runner>(runner: R): R {
  if (heard.has(runner)) return runner;
  const note = (agent: AnyAgent, news?: Partial<AgentHints>): void =>
    guarded('An agent', () => {
      const hints = sharedTranslator().hints.agents;
      const data = currentData('agent');
      if (data) hints.set(data, Object.assign(hints.get(data) ?? describe(agent, runner), news));
    });
  const noteTool = (tool: Tool, call: object, output?: string): void =>
    guarded('A tool call', () => {
      const data = currentData('function');
      const hints = { isAgent: isAgentTool(tool), input: (call as Item).arguments, output };
      if (data) sharedTranslator().hints.tools.set(data, hints);
    });
  runner.on('agent_start', (_context, agent, input) => note(agent, { input: input as Item[] | undefined }));
  // A resumed agent does not start again.
  runner.on('agent_tool_start', (_context, agent) => note(agent));
  runner.on('agent_tool_end', (_context, _agent, tool, output, { toolCall }) => noteTool(tool, toolCall, output));
  runner.on('agent_end', (_context, agent, output) => {
    const { ofRun } = signals.getStore() ?? {};
    if (ofRun) ofRun.answered = true;
    note(agent, { output });
  });
  heard.add(runner);
  return runner;
}

function currentData(type: SpanData['type']): SpanData | undefined {
  let span = getCurrentSpan() ?? undefined;
  while (span && span.spanData.type !== type) span = span.previousSpan;
  return span?.spanData;
}

function describe({ model, instructions, handoffDescription, tools }: AnyAgent, { config }: Runner): AgentHints {
  const chosen = model || config.model || getDefaultModel();
  return {
    model: typeof chosen === 'string' ? chosen : undefined,
    instructions: typeof instructions === 'string' ? instructions : undefined,
    handoffDescription,
    toolGuardrails: tools
      .flatMap((tool) =>
        tool.type === 'function' ? [tool.inputGuardrails ?? [], tool.outputGuardrails ?? []].flat() : [],
      )
      .map(({ name }) => name),
    withheld: !config.traceIncludeSensitiveData,
  };
}
