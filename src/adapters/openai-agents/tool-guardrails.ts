import type { ToolGuardrailFunctionOutput, ToolInputGuardrailResult, ToolOutputGuardrailResult } from '@openai/agents';
import type { Activity } from '../../tracer/recorder/activity.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { shared } from '../../tracer/runtime/globals.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { sharedTranslator } from './shared-translator.js';

export type ToolGuardrailResult = ToolInputGuardrailResult | ToolOutputGuardrailResult;

interface ToolGuardrail {
  name: string;
  run(data: never): Promise<ToolGuardrailFunctionOutput>;
}

const recorded = shared('openai-agents.verdicts', () => new WeakSet<object>());

/** Returns a tool guardrail that records its verdicts. The SDK gives one no span, and shows only those that throw. */
export function traceToolGuardrail<Guardrail extends ToolGuardrail>(guardrail: Guardrail): Guardrail {
  async function run(data: never): Promise<ToolGuardrailFunctionOutput> {
    const startMillis = nowMillis();
    const verdict = await guardrail.run(data);
    guarded('A tool guardrail', () => {
      const scope = sharedTranslator().currentScope();
      if (!scope) return;
      const { behavior = { type: 'allow' }, outputInfo: output } = verdict;
      const stage = 'output' in (data as object) ? 'tool_output' : 'tool_input';
      const triggered = behavior.type !== 'allow';
      recordGuardrail(scope.activity, { name: guardrail.name, triggered, stage, output, startMillis });
      recorded.add(behavior);
      if (scope.tool && behavior.type === 'throwException') scope.tool.tripwireRecorded = true;
    });
    return verdict;
  }
  return { ...guardrail, run };
}

/** Records a rejection that only a run's result shows. */
export function recordRejection(agent: Activity, { guardrail, output }: ToolGuardrailResult): void {
  if (output.behavior.type !== 'rejectContent' || recorded.has(output.behavior)) return;
  recordGuardrail(agent, { name: guardrail.name, triggered: true, stage: guardrail.type, output: output.outputInfo });
}
