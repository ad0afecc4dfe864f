import type { AgentSpanData } from '@openai/agents';
import QuickLRU from 'quick-lru';
import type { RunStatus } from '../../core/events/attributes.js';
import { isRestored } from './compat.js';
import type { RequestedCall } from './exchange.js';
import type { RunSignals } from './signals.js';

/** The last thing that an agent did. `hidden` is a model call whose answer the SDK does not show. */
type Step = 'nothing' | 'resuming' | 'calling' | 'hidden' | 'answered';

// The calls that paused agents wait for: a resume's spans do not show whether it left some undecided.
const awaitingApproval = new QuickLRU<string, RequestedCall[]>({ maxSize: 1000 });

/** How far an agent has got, and so how it ended: the SDK marks neither a pause nor a cancelled stream. */
export class AgentProgress {
  step: Step;
  calledModel = false;
  mayStream = true;
  unanswered: RequestedCall[];
  toolOutput: unknown;
  readonly #data: AgentSpanData;
  readonly #pauseKey: string;
  readonly #signals: RunSignals | undefined;
  /** Whether `unanswered` began as the whole list of the model's calls. */
  #callsKnown: boolean;
  #toolRan = false;
  #toolPaused = false;
  #turnHadTokens = false;

  constructor(data: AgentSpanData, first: boolean, pauseKey: string, signals: RunSignals | undefined) {
    this.#data = data;
    this.#pauseKey = pauseKey;
    this.#signals = signals;
    this.step = first && isRestored(data) ? 'resuming' : 'nothing';
    this.unanswered = this.step === 'resuming' ? [...(awaitingApproval.get(pauseKey) ?? [])] : [];
    this.#callsKnown = this.unanswered.length > 0;
  }

  /** The SDK passes off an aborted Chat Completions stream as an answer without usage. */
  get replyInDoubt(): boolean {
    return this.step === 'hidden' && this.#streamed && !this.#turnHadTokens && !this.#toolRan;
  }

  get #streamed(): boolean {
    return this.#signals?.streamed ?? this.mayStream;
  }

  nextTurn(): void {
    this.#toolRan = false;
    if (this.calledModel) this.step = 'calling';
  }

  callStarted(): void {
    this.calledModel = true;
    this.step = 'calling';
  }

  /** `calls` is undefined if the reply is not shown. */
  callEnded(calls?: RequestedCall[]): void {
    this.step = calls ? 'answered' : 'hidden';
    this.unanswered = calls ?? [];
    this.#callsKnown = calls !== undefined;
    this.toolOutput = undefined;
    this.#toolRan = this.#toolPaused = false;
  }

  turnEnded(call: 'seen' | 'unseen' | 'unfinished', hadTokens: boolean): void {
    this.#turnHadTokens = hadTokens;
    if (call === 'seen') return;
    this.step = call === 'unseen' ? 'hidden' : 'calling';
    this.#callsKnown = false;
  }

  /** Returns the id of the model's request for this call. */
  toolEnded(name: string, input: string, output: unknown, paused: boolean): string | undefined {
    this.toolOutput ??= output;
    this.#toolRan = true;
    this.#toolPaused ||= paused;
    const calls = this.unanswered;
    const call =
      calls.find((asked) => asked.name === name && asked.arguments === input) ??
      calls.find((asked) => name === asked.name || name.endsWith(`.${asked.name}`)) ??
      // A shell or patch tool can have any name.
      calls.find((asked) => asked.arguments === undefined);
    if (call && !paused) calls.splice(calls.indexOf(call), 1);
    return call?.id;
  }

  rememberPause(): void {
    awaitingApproval.set(this.#pauseKey, this.unanswered);
  }

  /** `answered` is undefined where the caller cannot tell. Signs that fit two endings give `incomplete`. */
  status(answered: boolean | undefined): RunStatus {
    if (answered || this.#signals?.answered) return 'succeeded';
    if (this.step === 'calling') return 'cancelled';
    if (this.#toolPaused || this.unanswered.length > 0) return 'paused';
    const mayBeCancelled = this.#streamed && (this.#toolRan || this.replyInDoubt);
    const wholeReply = this.step === 'answered' && !mayBeCancelled;
    const noAnswer = answered === false || (this.#signals !== undefined && !wholeReply);
    if (this.#callsKnown || !this.#data.tools?.length) {
      if (noAnswer) return 'cancelled';
      return mayBeCancelled ? 'incomplete' : 'succeeded';
    }
    if (this.step === 'resuming' && !this.#toolRan) return 'paused';
    return noAnswer && !mayBeCancelled ? 'paused' : 'incomplete';
  }
}
