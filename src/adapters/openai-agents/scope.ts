import type { Span, SpanData } from '@openai/agents';
import type { Activity } from '../../tracer/recorder/activity.js';
import type { AgentVisit } from './agent-visit.js';
import type { Invocation } from './invocation.js';
import type { ToolCall } from './tool-call.js';
import type { Turn } from './turn.js';
import type { Workflow } from './workflow.js';

export type SdkSpan = Span<SpanData>;

/** Records a span once it has ended, which is when the SDK has filled in its data. */
export type Finish = (span: SdkSpan) => void;

/** One of the SDK's traces or spans, and what lies around it. Tasks and turns have no activity of their own. */
export interface Scope {
  readonly workflow: Workflow;
  /** The workflow's unfinished scopes, by span id. */
  readonly open: Map<string, Scope>;
  readonly parent?: Scope;
  readonly span?: SdkSpan;
  activity: Activity;
  invocation?: Invocation;
  visit?: AgentVisit;
  turn?: Turn;
  tool?: ToolCall;
  finish?: Finish;
  finished?: boolean;
  /** Finished by us, because the SDK leaves the span open for a later resume. */
  suspended?: boolean;
  /** The unfinished scopes directly below, in order of starting. */
  children?: Set<Scope>;
  /** Without task spans: the run whose next agent is about to start here. */
  handingOver?: Invocation;
}

export function scopeBelow(parent: Scope, span: SdkSpan): Scope {
  const { workflow, open, activity, invocation, visit, turn, tool } = parent;
  const scope = { workflow, open, parent, span, activity, invocation, visit, turn, tool };
  parent.children = (parent.children ?? new Set()).add(scope);
  open.set(span.spanId, scope);
  return scope;
}
