import type { TurnUsageData } from '@openai/agents';
import type { RunStatus } from '../../core/events/attributes.js';
import { unlessEmpty } from '../../core/genai/formats/fields.js';
import type { Usage } from '../../core/genai/usage.js';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import type { AgentVisit } from './agent-visit.js';
import type { ToolCall } from './tool-call.js';
import { less, totalOf } from './totals.js';

/** One model call and the tools that it asked for. Its total stands in where the model's span shows no usage. */
export class Turn {
  readonly tools: ToolCall[] = [];
  usage: Usage | undefined;
  readonly visit: AgentVisit;
  readonly #startMillis = nowMillis();
  readonly #resumed: boolean;
  #calls = 0;
  #held: { activity: ModelSpan; response: ModelResponse } | undefined;
  #settled = false;
  #inDoubt = false;

  constructor(visit: AgentVisit, first: boolean) {
    this.visit = visit;
    this.#resumed = first && visit.progress.step === 'resuming';
    if (!first) visit.progress.nextTurn();
  }

  /** The turn that a resume finishes made its model call before the pause. */
  get ownRequests(): number {
    return this.#calls || (this.#resumed || !this.usage ? 0 : 1);
  }

  /** Ends a model's span, or holds it until the turn's total is known. */
  endCall(activity: ModelSpan, response: ModelResponse): void {
    this.#calls++;
    this.release();
    if (response.usage) this.#settled = true;
    if (this.#settled) activity.end(response);
    else this.#held = { activity, response: { ...response, endMillis: nowMillis() } };
  }

  release(usage?: Usage): void {
    this.#held?.activity.end({ ...this.#held.response, usage });
    this.#held = undefined;
  }

  end(usage: TurnUsageData | undefined): void {
    const { progress, handoff } = this.visit;
    this.usage = usage && totalOf(usage);
    const unseen = this.#calls === 0 && this.ownRequests > 0;
    if (unseen) this.visit.configure();
    // A finished call always gives its turn a total, if only of zeros.
    const finished = usage || this.#resumed;
    progress.turnEnded(
      unseen ? 'unseen' : finished ? 'seen' : 'unfinished',
      unlessEmpty(this.usage ?? {}) !== undefined,
    );
    if (progress.step === 'calling') this.#mark('cancelled');
    this.#inDoubt = progress.replyInDoubt && !handoff;
    if (!this.#inDoubt && !(usage && this.tools.some(({ runs }) => runs.length > 0))) this.settle(0);
  }

  /** Only what the agent does next shows whether a reply in doubt had arrived. */
  resolveDoubt(agentStatus?: RunStatus): void {
    if (!this.#inDoubt) return;
    if (agentStatus !== 'succeeded') this.#mark(agentStatus);
    this.settle(0);
  }

  #mark(status: RunStatus | undefined): void {
    if (this.#held && !this.#held.response.error) this.#held.response.status ??= status;
  }

  /** Takes out nested runs that made up to `nestedRequests` requests, and returns how many they made. */
  settle(nestedRequests: number): number {
    let own = this.usage;
    let taken = 0;
    for (const { usage } of this.tools.flatMap(({ hints, runs }) => (hints?.isAgent === false ? [] : runs))) {
      const rest = own && usage && taken + usage.requests <= nestedRequests && less(own, totalOf(usage));
      if (!rest) continue;
      own = rest;
      taken += usage.requests;
    }
    if (this.#settled) return taken;
    this.#settled = true;
    const usage = own && unlessEmpty(own);
    if (this.#held) {
      this.release(usage);
    } else if (usage) {
      // The model opened no span, so how long it took is unknown.
      const start = { model: this.visit.hints?.model, startMillis: this.#startMillis };
      new ModelSpan(this.visit.activity, start).end({ usage, endMillis: this.#startMillis });
    }
    return taken;
  }
}
