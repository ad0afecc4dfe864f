import { type AgentSpanData, getCurrentSpan } from '@openai/agents';
import { Spanledger } from '../../core/events/attributes.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { startStep } from '../../tracer/recorder/step-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { AgentVisit } from './agent-visit.js';
import { failureOf } from './failure.js';
import type { Hints } from './hints.js';
import { Invocation } from './invocation.js';
import { ModelCall } from './model-call.js';
import type { Finish, Scope, SdkSpan } from './scope.js';
import { ToolCall } from './tool-call.js';
import { Turn } from './turn.js';

/** Starts recording one of the SDK's spans, and says how to finish. Types not named here only pass on their parent. */
export function openScope(
  scope: Scope,
  parent: Scope,
  span: SdkSpan,
  hints: Hints,
  onTime: boolean,
): Finish | undefined {
  const data = span.spanData;
  const { visit, turn } = parent;
  switch (data.type) {
    case 'task': {
      const invocation = new Invocation(parent);
      enter(scope, invocation);
      return ({ error }) => invocation.end(failureOf(error), data.usage);
    }
    case 'agent':
      return openAgent(scope, parent, data, hints);
    case 'turn': {
      if (!visit) return undefined;
      const opened = new Turn(visit);
      scope.turn = opened;
      return (ended) => opened.end(ended, data.usage);
    }
    case 'response':
    case 'generation': {
      // The SDK makes a call's span current before it starts it, unless the call is streamed.
      if (visit && !parent.tool) visit.mayStream = !onTime || getCurrentSpan() !== span;
      // A model that a tool calls by itself is not the agent's.
      const call = parent.tool ? new ModelCall(parent.activity) : new ModelCall(parent.activity, visit, turn);
      scope.activity = call.activity;
      return ({ error }) => call.end(data, failureOf(error));
    }
    case 'function': {
      const call = new ToolCall(parent.activity, data.name, parent.tool ? undefined : visit);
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
      const stage = visit?.calledModel ? 'output' : undefined;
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

function enter(scope: Scope, invocation: Invocation): void {
  scope.invocation = invocation;
  scope.visit = scope.turn = scope.tool = undefined;
}

function openAgent(scope: Scope, parent: Scope, data: AgentSpanData, hints: Hints): Finish {
  const task = parent.span?.spanData.type === 'task' ? parent.invocation : undefined;
  const continued = parent.handingOver?.handoff?.to === data.name ? parent.handingOver : undefined;
  if (!continued) parent.handingOver?.end();
  const invocation = task ?? continued ?? new Invocation(parent);
  parent.handingOver = undefined;
  const visit = new AgentVisit(invocation, scope.span as SdkSpan, () => hints.agents.get(data));
  enter(scope, invocation);
  scope.visit = visit;
  scope.activity = visit.activity;
  return ({ error }) => {
    visit.end(error, task ? undefined : scope.suspended);
    if (task) return;
    if (invocation.handoff) parent.handingOver = invocation;
    else invocation.end();
  };
}
