import type { AgentSpanData, Span, SpanData, SpanError, TaskUsageData } from '@openai/agents';
import type { Usage } from '../../core/genai/usage.js';
import { type Activity, type Placement, placeHere } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { AgentProgress } from './agent-progress.js';
import { AgentVisit } from './agent-visit.js';
import type { Failure } from './failure.js';
import type { Hints } from './hints.js';
import { hearOtherCopies } from './other-copies.js';
import { claimRunSignals } from './signals.js';
import type { ToolCall } from './tool-call.js';
import { less, totalOf } from './totals.js';
import { Turn } from './turn.js';
import type { RunEnding, Workflow } from './workflow.js';

/** One call of `run`: the agents that it passes through, and their turns. */
export class Invocation {
  readonly visits: AgentVisit[] = [];
  signals = claimRunSignals(this);
  readonly ofOtherCopy = this.signals === undefined;
  /** Those that have a span of their own. */
  readonly compactions: Usage[] = [];
  /** The tool that started this run. */
  readonly tool: ToolCall | undefined;
  ending: RunEnding = {};
  usage: TaskUsageData | undefined;
  readonly #workflow: Workflow;
  readonly #parent: Activity;
  readonly #outermost: boolean;
  /** Set where the application has put a span of its own between the parent and this run. */
  readonly #placement: Placement | undefined;
  readonly #turns: Turn[] = [];

  constructor(workflow: Workflow, parent: Activity, tool: ToolCall | undefined, outermost: boolean) {
    this.#workflow = workflow;
    this.#parent = parent;
    this.tool = tool;
    this.#outermost = outermost;
    const here = placeHere(true);
    this.#placement = here.parent?.run === parent.run && here.parent.openedAt >= parent.openedAt ? here : undefined;
    tool?.runs.push(this);
    if (this.ofOtherCopy) hearOtherCopies();
  }

  startVisit({ traceId, spanId }: Span<SpanData>, data: AgentSpanData, hints: Hints): AgentVisit {
    const placement = this.#placement;
    const owner = !placement || placement.context === this.#parent.context ? this.#parent : this.#parent.source;
    const previous = this.visits.at(-1);
    const visit = new AgentVisit({
      data,
      activity: new AgentSpan(owner, { name: data.name, placement, sourceTraceId: traceId, sourceSpanId: spanId }),
      progress: new AgentProgress(data, !previous, `${traceId}\0${this.#workflow.tenant}\0${data.name}`, this.signals),
      findHints: () => hints.agents.get(data),
      previous,
      workflow: this.#outermost ? this.#workflow : undefined,
      given: previous ? undefined : this.signals?.input,
    });
    visit.activity.onInterrupt(() => {
      visit.recordHeld();
      for (const turn of this.#turns) turn.release();
    });
    this.visits.push(visit);
    return visit;
  }

  /** A run's result does not say which call a tool guardrail checked. */
  agentWithGuardrail(name: string): Activity | undefined {
    return (this.visits.findLast(({ hints }) => hints?.toolGuardrails.includes(name)) ?? this.visits.at(-1))?.activity;
  }

  startTurn(visit: AgentVisit): Turn {
    const last = this.#turns.at(-1);
    last?.resolveDoubt();
    const turn = new Turn(visit, last?.visit !== visit);
    this.#turns.push(turn);
    return turn;
  }

  endVisit(visit: AgentVisit, error: SpanError | null, leftOpen: boolean | undefined): void {
    this.ending = visit.conclude(error, leftOpen);
    this.#turns.at(-1)?.resolveDoubt(visit.status);
    visit.activity.end(this.ending);
  }

  end(error?: Failure, usage?: TaskUsageData): void {
    this.usage = usage;
    if (error && !this.ending.error) this.ending = { error };
    else if (this.visits.at(-1)?.handoff) this.ending = { status: 'cancelled' };
    for (const visit of this.visits) visit.recordHandoff();
    if (usage) this.#settleUsage(usage);
    if (this.#outermost) this.#workflow.ending = this.ending;
  }

  /**
   * A turn's usage includes that of an agent used as a tool, but not that of a `run` which a plain tool makes. Their
   * spans look alike; only the task's count of requests tells them apart.
   */
  #settleUsage(usage: TaskUsageData): void {
    let nestedRequests = usage.requests;
    let outsideTurns = totalOf(usage);
    for (const turn of this.#turns) {
      nestedRequests -= turn.ownRequests;
      if (turn.usage) outsideTurns = less(outsideTurns, turn.usage) ?? outsideTurns;
    }
    for (const turn of this.#turns) nestedRequests -= turn.settle(nestedRequests);
    for (const known of this.compactions) outsideTurns = less(outsideTurns, known) ?? outsideTurns;
    // What is left was spent by the compaction of a session of another kind.
    if (outsideTurns.inputTokens) {
      new ModelSpan(this.visits.at(-1)?.activity ?? this.#parent).end({ usage: outsideTurns, endMillis: 0 });
    }
  }
}
