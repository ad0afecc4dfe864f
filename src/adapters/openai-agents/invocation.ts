import type { TaskUsageData } from '@openai/agents';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { type Placement, placeHere } from '../../tracer/recorder/activity.js';
import { recordHandoff } from '../../tracer/recorder/handoff.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import type { AgentVisit } from './agent-visit.js';
import type { Failure } from './failure.js';
import type { Item } from './items.js';
import type { Scope } from './scope.js';
import type { ToolCall } from './tool-call.js';
import type { Turn } from './turn.js';
import { less, usageOfTurn } from './usage.js';
import type { Workflow } from './workflow.js';

interface PendingHandoff {
  from: AgentVisit;
  to: string;
  reason: string | undefined;
  startMillis: number;
}

/** One call of `run`: the agents that it passes through, and the handoffs between them. */
export class Invocation {
  readonly workflow: Workflow;
  readonly around: Scope;
  readonly parent: Activity;
  /** Set where the application has put a span of its own between the parent and this run. */
  readonly placement: Placement | undefined;
  /** The tool that started this run. */
  readonly tool: ToolCall | undefined;
  readonly outermost: boolean;
  readonly visits: AgentVisit[] = [];
  readonly turns: Turn[] = [];
  /** Set if this is a graph runner's own run, which is never streamed. */
  watched: { input: Item[] | undefined } | undefined;
  /** It waits for the next agent's first model call, which shows what was handed over. */
  handoff: PendingHandoff | undefined;
  ending: Ending & { output?: unknown } = {};
  usage: TaskUsageData | undefined;

  constructor(around: Scope) {
    this.workflow = around.workflow;
    this.around = around;
    this.parent = around.activity;
    this.tool = around.tool;
    this.outermost = !around.invocation;
    const here = placeHere(true);
    const inside = here.parent?.run === this.parent.run && here.parent.openedAt >= this.parent.openedAt;
    this.placement = inside ? here : undefined;
    around.tool?.runs.push(this);
    if (around.tool) around.turn?.nested.push(this);
  }

  /** Without a context, the handoff is hashed by its route. */
  recordHandoff(context?: unknown, hashOnly?: boolean): void {
    if (!this.handoff) return;
    const { from, to, reason, startMillis } = this.handoff;
    this.handoff = undefined;
    const basis = context === undefined ? 'route' : 'context';
    recordHandoff(from.activity, { from: from.name, to, reason, context, hashOnly, startMillis }, basis);
  }

  end(error?: Failure, usage?: TaskUsageData): void {
    this.usage = usage;
    if (error && !this.ending.error) this.ending = { error };
    else if (this.handoff) this.ending = { status: 'cancelled' };
    this.recordHandoff();
    if (usage) this.#settleUsage(usage);
    if (this.outermost) this.workflow.ending = this.ending;
  }

  /**
   * A turn's usage includes that of an agent used as a tool, but not that of a `run` which a plain tool makes. Their
   * spans look alike; only the task's count of requests tells them apart.
   */
  #settleUsage(usage: TaskUsageData): void {
    let nestedRequests = usage.requests;
    let outsideTurns = usageOfTurn(usage);
    for (const turn of this.turns) {
      nestedRequests -= turn.ownRequests;
      if (turn.usage) outsideTurns = less(outsideTurns, turn.usage) ?? outsideTurns;
    }
    for (const turn of this.turns) nestedRequests -= turn.settle(nestedRequests);
    // A session's compaction is paid for after the last turn.
    if (outsideTurns.inputTokens > 0) {
      new ModelSpan(this.visits.at(-1)?.activity ?? this.parent).end({ usage: outsideTurns, endMillis: 0 });
    }
  }
}
