import type { AgentSpanData, Span, SpanData, SpanError, TaskUsageData } from '@openai/agents';
import { type Activity, type Placement, placeHere } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { AgentProgress } from './agent-progress.js';
import { AgentVisit } from './agent-visit.js';
import type { Failure } from './failure.js';
import type { Hints } from './hints.js';
import type { Item } from './items.js';
import { takeSignals } from './run-signals.js';
import type { ToolCall } from './tool-call.js';
import { Turn } from './turn.js';
import { less, usageOfTurn } from './usage.js';
import type { RunEnding, Workflow } from './workflow.js';

/** One call of `run`: the agents that it passes through, and their turns. */
export class Invocation {
  readonly visits: AgentVisit[] = [];
  readonly signals = takeSignals();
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
  }

  /** `given` is the input of a graph runner's own run. */
  startVisit({ traceId, spanId }: Span<SpanData>, data: AgentSpanData, hints: Hints, given?: Item[]): AgentVisit {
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
      given: previous ? undefined : given,
    });
    visit.activity.onInterrupt(() => {
      visit.recordHeld();
      for (const turn of this.#turns) turn.release();
    });
    this.visits.push(visit);
    return visit;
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
    let outsideTurns = usageOfTurn(usage);
    for (const turn of this.#turns) {
      nestedRequests -= turn.ownRequests;
      if (turn.usage) outsideTurns = less(outsideTurns, turn.usage) ?? outsideTurns;
    }
    for (const turn of this.#turns) nestedRequests -= turn.settle(nestedRequests);
    // A session's compaction is paid for after the last turn.
    if (outsideTurns.inputTokens > 0) {
      new ModelSpan(this.visits.at(-1)?.activity ?? this.#parent).end({ usage: outsideTurns, endMillis: 0 });
    }
  }
}
