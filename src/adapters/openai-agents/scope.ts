import type { Span, SpanData } from '@openai/agents';
import type { Activity } from '../../tracer/recorder/activity.js';
import { type Place, Roster } from '../../tracer/runtime/roster.js';
import type { AgentVisit } from './agent-visit.js';
import type { Invocation } from './invocation.js';
import type { ToolCall } from './tool-call.js';
import type { Turn } from './turn.js';
import type { Workflow } from './workflow.js';

export type SdkSpan = Span<SpanData>;

/** Records a span once it has ended, which is when the SDK has filled in its data. */
export type Finish = (span: SdkSpan) => void;

/** One of the SDK's traces or spans, and what lies around it. Tasks and turns have no activity of their own. */
export class Scope {
  readonly workflow: Workflow;
  readonly parent: Scope | undefined;
  readonly span: SdkSpan | undefined;
  activity: Activity;
  invocation: Invocation | undefined;
  visit: AgentVisit | undefined;
  turn: Turn | undefined;
  tool: ToolCall | undefined;
  finish: Finish | undefined;
  finished = false;
  /** Finished by us, because the SDK leaves the span open for a later resume. */
  suspended = false;
  /** The unfinished scopes directly below, in order of starting. */
  children: Roster<Scope> | undefined;
  /** Without task spans: the run whose next agent is about to start here. */
  handingOver: Invocation | undefined;
  #amongSiblings: Place<Scope> | undefined;
  #inWorkflow: Place<Scope> | undefined;

  constructor(workflow: Workflow, parent?: Scope, span?: SdkSpan) {
    this.workflow = workflow;
    this.parent = parent;
    this.span = span;
    this.activity = parent?.activity ?? workflow.activity;
    if (!parent) return;
    this.invocation = parent.invocation;
    this.visit = parent.visit;
    this.turn = parent.turn;
    this.tool = parent.tool;
    parent.children ??= new Roster();
    this.#amongSiblings = parent.children.add(this);
    this.#inWorkflow = workflow.scopes.add(this);
  }

  /** Takes it off the lists of what is unfinished. */
  leave(): void {
    this.parent?.children?.remove(this.#amongSiblings);
    this.workflow.scopes.remove(this.#inWorkflow);
  }
}
