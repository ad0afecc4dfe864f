import type { FunctionSpanData, TaskUsageData } from '@openai/agents';
import { type Item, toolInputOf, toolNameOf, toolOutputOf } from '../../core/genai/formats/responses-items.js';
import { parseArguments } from '../../core/genai/parts.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import type { AgentProgress } from './agent-progress.js';
import { trippedToolGuardrail } from './compat.js';
import type { Failure } from './failure.js';
import type { ToolHints } from './hints.js';
import type { RunEnding } from './workflow.js';

/** A function span: a function, an MCP server's tool or an agent used as a tool. */
export class ToolCall {
  readonly activity: ToolSpan;
  /** The runs that the tool started. */
  readonly runs: { ending: RunEnding; usage: TaskUsageData | undefined }[] = [];
  data: FunctionSpanData | undefined;
  hints: ToolHints | undefined;
  tripwireRecorded = false;
  readonly #progress: AgentProgress | undefined;

  constructor(parent: Activity, name: string, progress: AgentProgress | undefined) {
    this.activity = new ToolSpan(parent, { name });
    this.#progress = progress;
  }

  end(data: FunctionSpanData, error: Failure | undefined, hints: ToolHints | undefined): void {
    this.data = data;
    this.hints = hints;
    const { activity, runs } = this;
    const paused = runs.at(-1)?.ending.status === 'paused' && !data.output;
    // Both are empty when the SDK withholds them.
    const output = paused || !(data.output || (data.input && !error)) ? undefined : data.output;
    const callId = this.#progress?.toolEnded(data.name, data.input, output, paused);
    const input = activity.content && data.input ? parseArguments(data.input) : undefined;
    if (data.mcp_data) activity.setRequest({ type: 'mcp', integration: 'service', callId, input });
    else if (runs.length > 0) activity.setRequest({ type: 'agent', integration: 'agent', callId, input });
    else activity.setRequest({ callId, input });
    const tripped =
      error && !this.tripwireRecorded && !runs.some((run) => run.ending.error) && trippedToolGuardrail(error);
    if (tripped) recordGuardrail(activity, { ...tripped, triggered: true });
    activity.end({ output: activity.content && structured(output), error, status: paused ? 'paused' : undefined });
  }
}

/** The SDK serialises a tool's result; it is recorded as the value that it was. */
function structured(output: unknown): unknown {
  return typeof output === 'string' && (output[0] === '{' || output[0] === '[') ? parseArguments(output) : output;
}

/** A tool that the provider ran during a model call. How long it took is unknown. */
export function recordHostedTool(parent: Activity, item: Item): void {
  const type = item.type === 'mcp_call' ? 'mcp' : toolNameOf({ type: item.type });
  const activity = new ToolSpan(parent, { name: toolNameOf(item), type, integration: 'service', callId: item.id });
  if (activity.content) activity.setRequest({ input: parseArguments(toolInputOf(item)) });
  activity.end({
    output: activity.content && structured(toolOutputOf(item)),
    error: item.error ?? undefined,
    status: item.status === 'failed' ? 'failed' : undefined,
    endMillis: activity.startMillis,
  });
}
