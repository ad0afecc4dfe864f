import type { AgentSpanData } from '@openai/agents';
import { Spanledger } from '../../core/events/attributes.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { startStep } from '../../tracer/recorder/step-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { looksStreamed } from './compat.js';
import { failureOf } from './failure.js';
import type { Hints } from './hints.js';
import { Invocation } from './invocation.js';
import { startModelCall } from './model-call.js';
import { signalsOfTask } from './other-copies.js';
import type { Finish, Scope, SdkSpan } from './scope.js';
import { ToolCall } from './tool-call.js';

interface Surroundings {
  parent: Scope;
  hints: Hints;
  /** Whether the SDK calls this processor first, and so at once. */
  onTime: boolean;
}

/** Starts recording one of the SDK's spans, and says how to finish. Types not named here only pass on their parent. */
export function openScope(scope: Scope, span: SdkSpan, around: Surroundings): Finish | undefined {
  const { parent, hints, onTime } = around;
  const data = span.spanData;
  const { visit, turn } = parent;
  switch (data.type) {
    case 'task': {
      const invocation = enter(scope, parent);
      // Behind another processor, the run may have answered already.
      if (onTime) invocation.signals ??= signalsOfTask(data);
      return ({ error }) => invocation.end(failureOf(error), data.usage);
    }
    case 'agent':
      return openAgent(scope, span, data, around);
    case 'turn':
      scope.turn = visit && parent.invocation?.startTurn(visit);
      return () => scope.turn?.end(data.usage);
    case 'response':
    case 'generation': {
      if (visit && !parent.tool && onTime) {
        visit.progress.mayStream = looksStreamed(span, parent.invocation?.signals?.streamed);
      }
      // A model that a tool calls by itself is not the agent's.
      const call = parent.tool ? startModelCall(parent.activity) : startModelCall(parent.activity, visit, turn);
      scope.activity = call.activity;
      return ({ error }) => call.end(data, failureOf(error), parent.invocation?.ofOtherCopy);
    }
    case 'speech':
    case 'transcription': {
      // These spans hold no usage, but speech is often billed by the character.
      const call = new ModelSpan(parent.activity);
      scope.activity = call;
      return ({ error }) => {
        const characters = data.type === 'speech' && !error && data.input ? [...data.input].length : undefined;
        call.setRequest({ model: data.model });
        call.end({ usage: characters ? { characters } : undefined, error: failureOf(error) });
      };
    }
    case 'function': {
      const call = new ToolCall(parent.activity, data.name, parent.tool ? undefined : visit?.progress);
      turn?.tools.push(call);
      scope.tool = call;
      scope.activity = call.activity;
      return ({ error }) => call.end(data, failureOf(error), hints.tools.get(data));
    }
    case 'handoff':
      return ({ error }) => {
        // The SDK also marks the span when it takes the first of several handoffs.
        if (data.to_agent && (!error || error.data?.requested_agents)) visit?.handOff(data.to_agent);
      };
    case 'guardrail': {
      const startMillis = nowMillis();
      const stage = visit?.progress.calledModel ? 'output' : undefined;
      // Clearing these keeps a model that the guardrail calls from passing for the agent's.
      scope.visit = scope.turn = undefined;
      return ({ error }) => {
        const { name, triggered } = data;
        const check = { name, triggered, stage, startMillis, endMillis: nowMillis(), error: failureOf(error) } as const;
        if (triggered && visit && !visit.activity.ended) visit.tripped.push(check);
        else recordGuardrail(parent.activity, check);
      };
    }
    case 'custom': {
      const step = startStep(parent.activity, { name: data.name });
      scope.activity = step;
      return ({ error }) => {
        step.setContent(Spanledger.output, data.data);
        step.end({ error: failureOf(error) });
      };
    }
    default:
      return undefined;
  }
}

function enter(scope: Scope, { workflow, activity, tool, invocation: outer }: Scope, known?: Invocation): Invocation {
  scope.invocation = known ?? new Invocation(workflow, activity, tool, !outer);
  scope.visit = scope.turn = scope.tool = undefined;
  return scope.invocation;
}

function openAgent(scope: Scope, span: SdkSpan, data: AgentSpanData, { parent, hints }: Surroundings): Finish {
  const task = parent.span?.spanData.type === 'task' ? parent.invocation : undefined;
  const continued = parent.handingOver?.visits.at(-1)?.handoff?.to === data.name ? parent.handingOver : undefined;
  if (!continued) parent.handingOver?.end();
  const invocation = enter(scope, parent, task ?? continued);
  parent.handingOver = undefined;
  const visit = invocation.startVisit(span, data, hints);
  scope.visit = visit;
  scope.activity = visit.activity;
  return ({ error }) => {
    invocation.endVisit(visit, error, task ? undefined : Boolean(scope.suspended));
    if (task) return;
    if (visit.handoff) parent.handingOver = invocation;
    else invocation.end();
  };
}
