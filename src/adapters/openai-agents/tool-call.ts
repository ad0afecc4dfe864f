import type { FunctionSpanData } from '@openai/agents';
import { parseArguments } from '../../core/genai/parts.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import type { AgentVisit } from './agent-visit.js';
import type { Failure } from './failure.js';
import type { ToolHints } from './hints.js';
import type { Invocation } from './invocation.js';
import { type Item, toolInputOf, toolNameOf, toolOutputOf } from './items.js';

const TRIPWIRE = /^Tool (input|output) guardrail triggered: (.*)$/s;

/** A function span: a function, an MCP server's tool or an agent used as a tool. */
export class ToolCall {
  readonly activity: ToolSpan;
  /** The runs that the tool started. */
  readonly runs: Invocation[] = [];
  data: FunctionSpanData | undefined;
  hints: ToolHints | undefined;
  tripwireRecorded = false;
  readonly #visit: AgentVisit | undefined;

  constructor(parent: Activity, name: string, visit: AgentVisit | undefined) {
    this.activity = new ToolSpan(parent, { name });
    this.#visit = visit;
  }

  end(data: FunctionSpanData, error: Failure | undefined, hints: ToolHints | undefined): void {
    this.data = data;
    this.hints = hints;
    const { activity, runs } = this;
    const paused = runs.at(-1)?.ending.status === 'paused' && !data.output;
    // Both are empty when the SDK withholds them.
    const output = paused || !(data.output || (data.input && !error)) ? undefined : data.output;
    const callId = this.#visit?.toolEnded(data.name, data.input, output, paused);
    const input = activity.content && data.input ? parseArguments(data.input) : undefined;
    if (data.mcp_data) activity.setRequest({ type: 'mcp', integration: 'service', callId, input });
    else if (runs.length > 0) activity.setRequest({ type: 'agent', integration: 'agent', callId, input });
    else activity.setRequest({ callId, input });
    if (error?.name.endsWith('GuardrailTripwireTriggered')) this.#recordTripwire(error);
    activity.end({ output: activity.content && structured(output), error, status: paused ? 'paused' : undefined });
  }

  /** A tool guardrail has no span; the error that it raises names it. */
  #recordTripwire({ message }: Failure): void {
    const [, side, name] = TRIPWIRE.exec(message) ?? [];
    if (name === undefined || this.tripwireRecorded || this.runs.some((run) => run.ending.error)) return;
    recordGuardrail(this.activity, { name, triggered: true, stage: side === 'input' ? 'tool_input' : 'tool_output' });
  }
}

/** The SDK serialises a tool's result; parsed again, its fields are there for `redact`. */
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
