import type { AgentSpanData, SpanError } from '@openai/agents';
import QuickLRU from 'quick-lru';
import { GenAi, type RunStatus, Spanledger } from '../../core/events/attributes.js';
import type { Message } from '../../core/genai/messages.js';
import { isObject, parseOrKeep } from '../../core/json/json.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { type GuardrailCheck, recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import type { Exchange, RequestedCall } from './exchange.js';
import { failureOf } from './failure.js';
import type { AgentHints } from './hints.js';
import type { Invocation } from './invocation.js';
import { type Item, itemMessages, lastUserText } from './items.js';
import type { SdkSpan } from './scope.js';
import { type ExitTrail, exitOf, exitTrail } from './turn-exit.js';
import { type TurnUsage, unlessZero } from './usage.js';

/** The last thing that an agent did. `hidden` is a model call whose answer the SDK does not show. */
type Progress = 'nothing' | 'resuming' | 'calling' | 'hidden' | 'answered';

// The calls that paused agents wait for: a resume's spans do not show whether it left some undecided.
const awaitingApproval = new QuickLRU<string, RequestedCall[]>({ maxSize: 1000 });

/** One agent's stretch of a run. Its span has no input, output or outcome, so they are read from its model calls. */
export class AgentVisit {
  readonly name: string;
  readonly invocation: Invocation;
  readonly activity: AgentSpan;
  /** Recorded at the end, when the run's error shows which stage they guarded. */
  readonly tripped: GuardrailCheck[] = [];
  calledModel = false;
  mayStream = true;
  /** The history that the agent started from. */
  input: Item[] | undefined;
  lastText: string | undefined;
  status: RunStatus | undefined;
  readonly #data: AgentSpanData;
  readonly #findHints: () => AgentHints | undefined;
  #progress: Progress;
  #turns = 0;
  #configured = false;
  #unanswered: RequestedCall[] = [];
  /** Whether `#unanswered` began as the whole list of the model's calls. */
  #callsKnown = false;
  #toolOutput: unknown;
  #toolRan = false;
  #toolPaused = false;
  #turnHadTokens = false;
  #trail: ExitTrail | undefined;

  constructor(invocation: Invocation, span: SdkSpan, findHints: () => AgentHints | undefined) {
    this.#data = span.spanData as AgentSpanData;
    this.#findHints = findHints;
    this.name = this.#data.name;
    this.invocation = invocation;
    const { parent, placement, visits } = invocation;
    // A new agent's span lists its tools only later; a restored one has them from the start.
    this.#progress = visits.length === 0 && this.#data.tools?.length ? 'resuming' : 'nothing';
    if (this.#progress === 'resuming') {
      this.#unanswered = [...(awaitingApproval.get(this.#pauseKey) ?? [])];
      this.#callsKnown = this.#unanswered.length > 0;
    }
    this.activity = new AgentSpan(placement?.context === parent.context || !placement ? parent : parent.source, {
      name: this.name,
      placement,
      sourceTraceId: span.traceId,
      sourceSpanId: span.spanId,
    });
    this.activity.onInterrupt(() => {
      this.#recordHeld();
      for (const turn of invocation.turns) turn.release();
    });
    visits.push(this);
  }

  get hints(): AgentHints | undefined {
    return this.#findHints();
  }

  /** Whether the agent has stopped short of an answer. */
  get halted(): boolean {
    return this.#progress === 'hidden' || (this.calledModel && this.#outcome() !== 'succeeded');
  }

  get #pauseKey(): string {
    const { traceId, tenant } = this.invocation.workflow;
    return `${traceId}\0${tenant}\0${this.name}`;
  }

  /** Returns whether this is the turn that a resume finishes. */
  startTurn(): boolean {
    if (this.#turns++ === 0) return this.#progress === 'resuming';
    this.#toolRan = false;
    if (this.calledModel) this.#progress = 'calling';
    return false;
  }

  callStarted(): void {
    this.calledModel = true;
    this.#progress = 'calling';
  }

  /** `messages` are the exchange's history, already converted if content is on. */
  callEnded(exchange: Exchange, finished: boolean, messages: Message[] | undefined): void {
    if (exchange.history) this.#setInput(exchange.history, messages);
    if (!finished) return;
    this.#advance(exchange.reply ? 'answered' : 'hidden', exchange.calls);
    this.lastText = exchange.text || this.lastText;
    this.#configure(exchange.model ?? exchange.servedModel, exchange.instructions);
  }

  /** A model that opens no span has answered. */
  unseenCallEnded(): void {
    this.#progress = 'hidden';
    this.#callsKnown = false;
    this.#configure();
  }

  /** Returns how the turn's model call ended, if its answer may not have arrived. */
  turnEnded(span: SdkSpan, usage: TurnUsage | undefined, resumed: boolean): RunStatus | undefined {
    // A finished call always gives its turn a total, if only of zeros.
    if (!usage && !resumed) this.#progress = 'calling';
    this.#turnHadTokens = unlessZero(usage) !== undefined;
    const plain = this.#progress === 'answered' && !(this.#toolRan && this.mayStream);
    this.#trail = plain ? undefined : exitTrail(span);
    if (this.#progress === 'calling') return 'cancelled';
    if (this.#turnHadTokens || this.#toolRan || this.invocation.handoff?.from === this) return undefined;
    // The SDK passes off an aborted Chat Completions stream as an answer without usage.
    return this.#trail && exitOf(this.#trail) === 'stream loop' ? this.#outcome() : undefined;
  }

  /** Returns the id of the model's request for this call. */
  toolEnded(name: string, input: string, output: unknown, paused: boolean): string | undefined {
    this.#toolOutput ??= output;
    this.#toolRan = true;
    this.#toolPaused ||= paused;
    const calls = this.#unanswered;
    let index = calls.findIndex((call) => call.name === name && call.arguments === input);
    if (index < 0) index = calls.findIndex((call) => name === call.name || name.endsWith(`.${call.name}`));
    // A shell or patch tool can have any name.
    if (index < 0) index = calls.findIndex((call) => call.arguments === undefined);
    const id = calls[index]?.id;
    if (index >= 0 && !paused) calls.splice(index, 1);
    return id;
  }

  handOff(to: string): void {
    this.#recordHeld();
    const text = this.#unanswered[0]?.arguments;
    const given = text?.includes('"reason"') ? parseOrKeep(text) : undefined;
    const reason = isObject(given) && typeof given.reason === 'string' ? given.reason : undefined;
    this.invocation.handoff = { from: this, to, reason, startMillis: nowMillis() };
  }

  /** `leftOpen` is known only without task spans: the SDK then ends an agent's span only if it has finished. */
  end(spanError: SpanError | null, leftOpen: boolean | undefined): void {
    // A run that really fails overwrites this error, so an error handler has answered.
    const handled = spanError?.message === 'Max turns exceeded';
    const error = handled ? undefined : failureOf(spanError);
    const handedOff = this.invocation.handoff?.from === this;
    this.status = error ? undefined : handedOff || handled ? 'succeeded' : this.#outcome(leftOpen);
    if (this.status === 'paused') awaitingApproval.set(this.#pauseKey, this.#unanswered);
    let output: unknown;
    if (this.status === 'succeeded' && !this.hints?.withheld) {
      const byTool = handedOff ? undefined : this.#toolOutput;
      output = this.hints?.output ?? (handled ? undefined : (byTool ?? this.lastText));
    }
    this.#recordHeld(error?.name.startsWith('OutputGuardrail'));
    this.invocation.ending = { status: this.status, error, output };
    this.activity.end(this.invocation.ending);
  }

  /** The SDK marks neither a pause nor a cancelled stream. Where the signs fit two endings, it is `incomplete`. */
  #outcome(leftOpen?: boolean): RunStatus {
    const { hints } = this;
    if (leftOpen === false || hints?.output !== undefined) return 'succeeded';
    const exit = this.#trail && exitOf(this.#trail);
    if (exit === 'answer') return 'succeeded';
    if (this.#progress === 'calling') return 'cancelled';
    if (this.#toolPaused || this.#unanswered.length > 0) return 'paused';
    const streamed = exit ? exit === 'stream loop' : this.mayStream && !this.invocation.watched;
    const resuming = this.#progress === 'resuming';
    // The turn that a resume finishes goes back to the loop even if it has the answer.
    const noAnswer = leftOpen || hints !== undefined || (exit !== undefined && !resuming);
    const nothingAwaited = this.#callsKnown || !this.#data.tools?.length;
    if (nothingAwaited) {
      if (noAnswer) return 'cancelled';
      return this.#toolRan && streamed ? 'incomplete' : 'succeeded';
    }
    if (resuming && !this.#toolRan) return 'paused';
    const mayBeCancelled = streamed && (this.#toolRan || !this.#turnHadTokens);
    return noAnswer && !mayBeCancelled ? 'paused' : 'incomplete';
  }

  #advance(progress: Progress, calls: RequestedCall[]): void {
    this.#progress = progress;
    this.#unanswered = calls;
    this.#callsKnown = progress === 'answered';
    this.#toolOutput = undefined;
    this.#toolRan = this.#toolPaused = false;
  }

  #setInput(history: Item[], messages?: Message[]): void {
    if (this.input) return;
    this.input = history;
    const { invocation, activity } = this;
    const withheld = this.hints?.withheld;
    if (invocation.handoff?.from !== this) invocation.recordHandoff(history, withheld);
    if (!activity.content || withheld) return;
    activity.setMessages(GenAi.inputMessages, messages ?? itemMessages(history));
    if (invocation.outermost)
      invocation.workflow.offerInput((run) => run.setContent(Spanledger.input, lastUserText(history)));
  }

  #configure(model?: string, instructions?: string): void {
    if (this.#configured) return;
    this.#configured = true;
    const { hints, activity } = this;
    const content = activity.content && !hints?.withheld;
    activity.configure({
      attributes: {
        model: model ?? hints?.model,
        tools: this.#data.tools,
        handoffs: this.#data.handoffs,
        instructions: content ? (instructions ?? hints?.instructions) : undefined,
        handoff_description: (content && hints?.handoffDescription) || undefined,
      },
    });
  }

  #recordHeld(outputGuarded = false): void {
    const { invocation, hints } = this;
    // A guardrail can block a run before its agent starts.
    const input = hints?.input ?? (invocation.visits[0] === this ? invocation.watched?.input : undefined);
    if (input) this.#setInput(input);
    if (invocation.handoff?.from !== this) invocation.recordHandoff();
    for (const check of this.tripped.splice(0)) {
      recordGuardrail(this.activity, { ...check, stage: check.stage ?? (outputGuarded ? 'output' : 'input') });
    }
  }
}
