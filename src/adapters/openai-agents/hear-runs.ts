import { RunResult, type RunState, type StreamedRunResult } from '@openai/agents';
import { inputItems } from '../../core/genai/formats/responses-items.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AnyAgent } from './agent-graph.js';
import { aroundRuns, checkAnswerHeard } from './compat.js';
import { traceRunner } from './runner-hooks.js';
import { type RunSignals, signals } from './signals.js';
import { recordRejection, type ToolGuardrailResult } from './tool-guardrails.js';

type State = RunState<unknown, AnyAgent>;

/** Hears the hooks and the result of every `Runner`, the private ones behind `run()` and `asTool` included. */
export function hearRuns(): void {
  aroundRuns(async (runner, [, input, options], proceed) => {
    traceRunner(runner);
    const fresh = typeof input === 'string' || Array.isArray(input);
    const shown = fresh && runner.config.traceIncludeSensitiveData ? inputItems(input) : undefined;
    const ofRun: RunSignals = { streamed: Boolean(options?.stream), input: shown, answered: false };
    const earlier = new Set(fresh ? [] : guarded('A run', () => toolChecks(input as State)));
    const settle = (state: State | undefined): void =>
      guarded('A tool guardrail', () => {
        for (const check of toolChecks(state)) {
          const agent = earlier.has(check) ? undefined : ofRun.run?.agentWithGuardrail(check.guardrail.name);
          if (agent) recordRejection(agent, check);
        }
      });

    const result = await signals.run({ ofRun }, proceed).catch((error) => {
      settle(error?.state);
      throw error;
    });
    if (ofRun.streamed) {
      const ended = (): void => settle(result.state);
      (result as StreamedRunResult<unknown, AnyAgent>).completed.then(ended, ended);
    } else {
      settle(result.state);
      checkAnswerHeard(ofRun.answered, result);
    }
    return result;
  });
}

/** A tool guardrail has no span, so only the run's state shows one that did not throw. */
function toolChecks(state: State | undefined): ToolGuardrailResult[] {
  const result = state && new RunResult(state);
  return [...(result?.toolInputGuardrailResults ?? []), ...(result?.toolOutputGuardrailResults ?? [])];
}
