import type { ModelInvocationInput, OrchestrationModelInvocationOutput } from '@aws-sdk/client-bedrock-agent-runtime';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { billingOf, promptMessages, replyMessages } from './model-text.js';
import { Repeats } from './repeats.js';
import type { Interval, Timeline } from './timeline.js';
import { recordUnseenCalls } from './unseen-calls.js';

interface Call {
  model?: string;
  settings?: object;
  prompt?: string;
  promptLength?: number;
  askedAt?: number;
  /** When the agent acted on the answer. Older streams have no output trace, and only this shows that the call ended. */
  actedAt?: number;
  rationale?: string;
  state: 'open' | 'unanswered' | 'answered';
}

/** An agent's model calls. A span is made from both traces of a call, since only the second has its times and identity. */
export class ModelCalls {
  readonly #agent: Activity;
  readonly #timeline: Timeline;
  /** The latest call of each step. */
  readonly #calls = new Map<string | undefined, Call>();
  readonly #repeats = new Repeats();
  /** Stands for the calls after the stream was left. If a second loop reads on, the next call takes its place. */
  #unseen: ModelSpan | undefined;

  constructor(agent: Activity, timeline: Timeline) {
    this.#agent = agent;
    this.#timeline = timeline;
  }

  /** Whether a call has given no sign of having ended. */
  get awaited(): boolean {
    return [...this.#calls.values()].some(({ state, actedAt }) => state === 'open' && actedAt === undefined);
  }

  ask({ traceId, foundationModel, inferenceConfiguration, text }: ModelInvocationInput, at: number | undefined): void {
    const earlier = this.#calls.get(traceId);
    if (earlier && earlier.askedAt === at && earlier.promptLength === text?.length) return;
    if (earlier) this.#endUnanswered(earlier, { status: 'incomplete' });
    this.#calls.set(traceId, {
      model: foundationModel,
      settings: { ...inferenceConfiguration },
      prompt: this.#agent.run.content && text,
      promptLength: text?.length,
      askedAt: at,
      state: 'open',
    });
  }

  answer({ traceId, metadata, rawResponse }: OrchestrationModelInvocationOutput, at: number | undefined): void {
    const call = this.#calls.get(traceId) ?? { state: 'open' };
    const id = metadata?.clientRequestId;
    // When pre-processing rejects an input, the service reports the same call again as post-processing.
    const repeated = id ? this.#repeats.has(id) : call.state === 'answered';
    call.state = 'answered';
    this.#calls.set(traceId, call);
    if (repeated) return;
    const reply = rawResponse?.content;
    const interval = this.#timeline.interval(metadata, at, call.askedAt);
    this.#record(call, interval, reply, { id, ...billingOf(metadata?.usage, reply) });
  }

  actOn(traceId: string | undefined, at: number | undefined, rationale?: string): void {
    const call = this.#calls.get(traceId);
    if (call?.state !== 'open') return;
    call.actedAt ??= at ?? this.#timeline.now();
    call.rationale ??= rationale;
  }

  goOnUnseen(ending: Ending): void {
    this.#unseen = recordUnseenCalls(this.#agent, ending, this.#timeline.now());
  }

  /** Records the calls whose output trace has not come. */
  end(ending: Ending): void {
    for (const call of this.#calls.values()) this.#endUnanswered(call, ending);
  }

  #endUnanswered(call: Call, ending: Ending): void {
    if (call.state !== 'open') return;
    call.state = 'unanswered';
    const moment = this.#timeline.interval(undefined, call.actedAt ?? call.askedAt);
    this.#record(call, moment, call.rationale, call.actedAt === undefined ? ending : {});
  }

  #record(call: Call, { startMillis, endMillis }: Interval, reply: string | undefined, response: ModelResponse): void {
    const { model, settings } = call;
    const span = this.#unseen ?? new ModelSpan(this.#agent, { startMillis, model, settings, provider: 'aws_bedrock' });
    this.#unseen?.setRequest({ model });
    this.#unseen = undefined;
    if (span.content) span.setRequest({ input: promptMessages(call.prompt) });
    call.prompt = undefined;
    span.end({ ...response, endMillis, output: span.content && replyMessages(reply) });
  }
}
