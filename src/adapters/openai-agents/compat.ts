// What rests on behaviour that @openai/agents (0.19 and 0.20) does not publish, with the checks that it still holds.
import * as sdk from '@openai/agents';
import { shared } from '../../tracer/runtime/globals.js';
import { reportToAll } from '../../tracer/runtime/problems.js';
import type { Failure } from './failure.js';

export function reportChange(change: string): void {
  reportToAll('framework_changed', `This release of @openai/agents ${change}`);
}

// A minifier renames the class, but not the options that its constructor takes.
const isBatchClass = (type: unknown) => String(type).includes('exportTriggerRatio');
const batchClasses = shared('openai-agents.copies', () => new WeakSet<object>()).add(sdk.BatchTraceProcessor);

/**
 * Each copy of the SDK replaces all processors with its upload as it loads (agents/dist/index.mjs). That call is the
 * first to bring the copy's own `BatchTraceProcessor`, which tells it from the application's calls.
 */
export function isFromLoadingCopy(processors: sdk.TracingProcessor[]): boolean {
  if (!isBatchClass(sdk.BatchTraceProcessor)) reportChange('hides when a second copy loads and restarts the upload');
  const type = processors.length === 1 ? processors[0]?.constructor : undefined;
  if (!type || batchClasses.has(type) || !isBatchClass(type)) return false;
  batchClasses.add(type);
  return true;
}

/** The SDK makes a model call's span current before it starts it, unless the call is streamed. */
export function looksStreamed(span: object, known: boolean | undefined): boolean {
  const streamed = sdk.getCurrentSpan() !== span;
  if (known && !streamed) reportChange('hides which calls stream, so a cancelled stream can pass for a pause');
  return streamed;
}

/** A tool guardrail has no span; the error that it raises names it, after a class name that may be minified. */
export function trippedToolGuardrail({ name, message }: Failure) {
  const [, side, guardrail] = /^(?:[\w$]+: )?Tool (input|output) guardrail triggered: (.*)$/s.exec(message) ?? [];
  if (guardrail !== undefined)
    return { name: guardrail, stage: side === 'input' ? 'tool_input' : 'tool_output' } as const;
  if (/^Tool\w+TripwireTriggered$/.test(name)) reportChange('does not name a tripped tool guardrail');
  return undefined;
}

/** Undefined for a copied tool, or one from another copy of the SDK. */
export function agentBehind(tool: sdk.Tool): sdk.Agent | undefined {
  const agent = listedAgent(tool);
  if (!agent && !listedAgent(new sdk.Agent({ name: 'Probe' }).asTool({})))
    reportChange('hides the agent behind a tool, so node keys go unchecked');
  return agent;
}

/** The tool does not show its agent, but a `RunState` lists all agents to its tool tracker when it is serialised. */
function listedAgent(tool: sdk.Tool): sdk.Agent | undefined {
  const holder = new sdk.Agent({ name: 'Holder', tools: [tool] });
  let listed: sdk.Agent[] = [];
  try {
    const state = new sdk.RunState(new sdk.RunContext(), '', holder, 1);
    state._toolUseTracker.toJSON = (options) => {
      listed = [...(options?.agentIdentityKeys?.keys() ?? [])];
      return {};
    };
    state.toJSON();
  } catch {
    // The probe reports it.
  }
  return listed.find((agent) => agent !== holder);
}
