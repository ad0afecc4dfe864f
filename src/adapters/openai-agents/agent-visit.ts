import type { SpanError } from '@openai/agents';
import { GenAi, type RunStatus } from '../../core/events/attributes.js';
import { type Item, itemMessages } from '../../core/genai/formats/responses-items.js';
import type { Message } from '../../core/genai/messages.js';
import { isObject, parseOrKeep } from '../../core/json/json.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { type GuardrailCheck, recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { recordHandoff } from '../../tracer/recorder/handoff.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import type { AgentProgress } from './agent-progress.js';
import { isHandledMaxTurns, isOutputTripwire } from './compat.js';
import type { Exchange } from './exchange.js';
import { failureOf } from './failure.js';
import type { AgentHints } from './hints.js';
import type { RunEnding, Workflow } from './workflow.js';

interface VisitStart {
  data: { name: string; tools?: string[]; handoffs?: string[] };
  activity: AgentSpan;
  progress: AgentProgress;
  findHints: () => AgentHints | undefined;
  previous: AgentVisit | undefined;
  /** Set unless the run is nested. */
  workflow: Workflow | undefined;
  /** What the run was given. A guardrail can block a run before its agent starts. */
  given: Item[] | undefined;
}

/** Records one agent's stretch of a run. Its span has no input or output, so they are read from its model calls. */
export class AgentVisit {
  readonly name: string;
  readonly activity: AgentSpan;
  readonly progress: AgentProgress;
  /** Recorded at the end, when the run's error shows which stage they guarded. */
  readonly tripped: GuardrailCheck[] = [];
  /** The history that the agent started from. */
  input: Item[] | undefined;
  lastText: string | undefined;
  status: RunStatus | undefined;
  /** It waits for the next agent's first model call, which shows what was handed over. */
  handoff: { to: string; reason: string | undefined; startMillis: number } | undefined;
  readonly #start: VisitStart;
  #configured = false;

  constructor(start: VisitStart) {
    this.#start = start;
    this.name = start.data.name;
    this.activity = start.activity;
    this.progress = start.progress;
  }

  get hints(): AgentHints | undefined {
    return this.#start.findHints();
  }

  /** Whether the agent has stopped short of an answer. */
  get halted(): boolean {
    return this.progress.step === 'hidden' || (this.progress.calledModel && this.#status() !== 'succeeded');
  }

  /** `messages` are the exchange's history, already converted if content is on. */
  callEnded(exchange: Exchange, finished: boolean, messages: Message[] | undefined): void {
    this.#setInput(exchange.history, messages);
    if (!finished) return;
    this.progress.callEnded(exchange.reply && exchange.calls);
    this.lastText = exchange.text || this.lastText;
    this.configure(exchange.model ?? exchange.told.model, exchange.instructions);
  }

  handOff(to: string): void {
    this.recordHeld();
    const text = this.progress.unanswered[0]?.arguments;
    const given = text?.includes('"reason"') ? parseOrKeep(text) : undefined;
    const reason = isObject(given) && typeof given.reason === 'string' ? given.reason : undefined;
    this.handoff = { to, reason, startMillis: nowMillis() };
  }

  /** Without a context, the handoff is hashed by its route. */
  recordHandoff(context?: Item[], hashOnly?: boolean): void {
    const { handoff, name: from } = this;
    this.handoff = undefined;
    if (handoff) recordHandoff(this.activity, { from, ...handoff, context, hashOnly }, context ? 'context' : 'route');
  }

  /** `leftOpen` is known only without task spans: the SDK then ends an agent's span only if it has finished. */
  conclude(spanError: SpanError | null, leftOpen: boolean | undefined): RunEnding {
    const { handoff, hints, progress } = this;
    const handled = isHandledMaxTurns(spanError);
    const error = handled ? undefined : failureOf(spanError);
    if (!error) this.status = handoff || handled ? 'succeeded' : this.#status(leftOpen);
    if (this.status === 'paused') progress.rememberPause();
    this.recordHeld(error && isOutputTripwire(error));
    if (this.status !== 'succeeded' || hints?.withheld) return { status: this.status, error };
    const shown = (handoff ? undefined : progress.toolOutput) ?? this.lastText;
    return { status: this.status, output: hints?.output ?? (handled ? undefined : shown) };
  }

  configure(model?: string, instructions?: string): void {
    if (this.#configured) return;
    this.#configured = true;
    const { hints, activity } = this;
    const content = activity.content && !hints?.withheld;
    activity.configure({
      attributes: {
        model: model ?? hints?.model,
        tools: this.#start.data.tools,
        handoffs: this.#start.data.handoffs,
        instructions: content ? (instructions ?? hints?.instructions) : undefined,
        handoff_description: (content && hints?.handoffDescription) || undefined,
      },
    });
  }

  recordHeld(outputGuarded = false): void {
    this.#setInput(this.hints?.input ?? this.#start.given);
    this.#start.previous?.recordHandoff();
    for (const check of this.tripped.splice(0)) {
      recordGuardrail(this.activity, { ...check, stage: check.stage ?? (outputGuarded ? 'output' : 'input') });
    }
  }

  #status(leftOpen?: boolean): RunStatus {
    if (leftOpen === false || this.hints?.output !== undefined) return 'succeeded';
    return this.progress.status(leftOpen || this.hints ? false : undefined);
  }

  #setInput(history: Item[] | undefined, messages?: Message[]): void {
    if (this.input || !history) return;
    this.input = history;
    const withheld = this.hints?.withheld;
    this.#start.previous?.recordHandoff(history, withheld);
    if (!this.activity.content || withheld) return;
    this.activity.setMessages(GenAi.inputMessages, messages ?? itemMessages(history));
    this.#start.workflow?.offerInput(history);
  }
}
