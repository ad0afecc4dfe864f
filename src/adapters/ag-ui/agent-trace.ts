import { type Message, textMessage } from '../../core/genai/messages.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { startStep } from '../../tracer/recorder/step-span.js';

/** The run's own agent or one of its sub-agents: its span, its open steps and what it has said. */
export class AgentTrace {
  readonly span: AgentSpan;
  readonly #steps = new Map<string, Activity>();
  /** By message id. Empty while content is off. */
  readonly #said = new Map<string, { role: string; text: string }>();

  constructor(span: AgentSpan) {
    this.span = span;
  }

  /** The span that new work goes under. */
  get innermost(): Activity {
    return [...this.#steps.values()].at(-1) ?? this.span;
  }

  /** Steps may overlap in any way, so they are siblings. */
  startStep(name: string): void {
    this.#steps.set(name, startStep(this.span, { name }));
  }

  endStep(name: string): void {
    this.#steps.get(name)?.end();
    this.#steps.delete(name);
  }

  startMessage(id: string, role = 'assistant'): void {
    if (this.span.content && !this.#said.has(id)) this.#said.set(id, { role, text: '' });
  }

  say(id: string, delta: string): void {
    const message = this.#said.get(id);
    if (message) message.text += delta;
  }

  /** Puts the streamed text on the span, or else `fallback`. */
  recordOutput(fallback: Message[] = []): void {
    const streamed = [...this.#said.values()].flatMap(({ role, text }) => (text ? [textMessage(role, text)] : []));
    const messages = streamed.length > 0 ? streamed : fallback;
    if (messages.length > 0) this.span.setOutputMessages(messages);
  }
}
