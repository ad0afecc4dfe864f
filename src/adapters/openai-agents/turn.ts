import type { TurnUsageData } from '@openai/agents';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import type { AgentVisit } from './agent-visit.js';
import type { Invocation } from './invocation.js';
import type { SdkSpan } from './scope.js';
import { less, type TurnUsage, unlessZero, usageOfTurn } from './usage.js';

/** One model call and the tools that it asked for. Its total stands in where the model's span shows no usage. */
export class Turn {
  /** The runs that this turn's tools started. */
  readonly nested: Invocation[] = [];
  usage: TurnUsage | undefined;
  readonly #visit: AgentVisit;
  readonly #startMillis = nowMillis();
  readonly #resumed: boolean;
  #calls = 0;
  #held: { activity: ModelSpan; response: ModelResponse } | undefined;
  #settled = false;

  constructor(visit: AgentVisit) {
    this.#visit = visit;
    this.#resumed = visit.startTurn();
    visit.invocation.turns.push(this);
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

  release(usage?: TurnUsage): void {
    this.#held?.activity.end({ ...this.#held.response, usage });
    this.#held = undefined;
  }

  end(span: SdkSpan, usage: TurnUsageData | undefined): void {
    this.usage = usage && usageOfTurn(usage);
    if (this.#calls === 0 && this.ownRequests > 0) this.#visit.unseenCallEnded();
    const status = this.#visit.turnEnded(span, this.usage, this.#resumed);
    if (this.#held && !this.#held.response.error) this.#held.response.status ??= status;
    if (!usage || this.nested.length === 0) this.settle(0);
  }

  /** Takes out nested runs that made up to `nestedRequests` requests, and returns how many they made. */
  settle(nestedRequests: number): number {
    let own = this.usage;
    let taken = 0;
    for (const { usage, tool } of this.nested) {
      if (tool?.hints?.isAgent === false) continue;
      const rest = own && usage && taken + usage.requests <= nestedRequests && less(own, usageOfTurn(usage));
      if (!rest) continue;
      own = rest;
      taken += usage.requests;
    }
    if (this.#settled) return taken;
    this.#settled = true;
    const usage = unlessZero(own);
    if (this.#held) {
      this.release(usage);
    } else if (usage) {
      // The model opened no span, so how long it took is unknown.
      const start = { model: this.#visit.hints?.model, startMillis: this.#startMillis };
      new ModelSpan(this.#visit.activity, start).end({ usage, endMillis: this.#startMillis });
    }
    return taken;
  }
}
