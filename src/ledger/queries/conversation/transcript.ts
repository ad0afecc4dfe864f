import type { Branch } from '../runs/tree.js';
import type { Turn, TurnPlace } from '../shapes.js';
import { hasWords, keyOf, type Message } from './messages.js';
import { ToolCalls, type ToolTurn } from './tool-calls.js';

/** Where and when something was told. */
export interface Telling {
  branch: Branch;
  place: TurnPlace;
}

/** Frameworks repeat a message at each level and in each history. Here it stands once for each time it was said. */
export class Transcript {
  /** Of the current run. */
  turns: Turn[] = [];
  readonly tools = new ToolCalls();
  /** How often each message and each call without an id has been shown, in all runs. */
  readonly #shown = new Map<string, number>();
  /** The questions to which no model has replied yet. */
  readonly #open = new Map<string, Turn>();
  /** The first turn that an input has added since the last reply. */
  #inputStart: Turn | undefined;
  /** The agents that were given each question, and the spans that gave each answer or error. */
  readonly #tellers = new Map<string, Branch[]>();

  startRun(): void {
    this.turns = [];
    this.#closeInput();
    this.#tellers.clear();
    this.tools.startRun();
  }

  /** Adds what is new in an agent's or a model's input. */
  input(messages: Message[], { branch, place }: Telling): void {
    const counts = new Map<string, number>();
    const isNew = (key: string, reserved = 0): boolean =>
      increase(counts, key) > (this.#shown.get(key) ?? 0) - reserved;
    const lastQuestion = messages.findLastIndex(({ role }) => role === 'user');
    const lastKey = lastQuestion < 0 ? undefined : keyOf(messages[lastQuestion] as Message);
    const added: Turn[] = [];
    let lastCall: ToolTurn | undefined;
    for (const [index, message] of messages.entries()) {
      const key = keyOf(message);
      const asks = index === messages.length - 1 && index === lastQuestion;
      const instructs = message.role === 'system' || message.role === 'developer';
      const earlier = !instructs && index !== lastQuestion;
      // The open question stands for the last one, and not for the same words earlier in the history.
      const reserved = Number(index < lastQuestion && key === lastKey && this.#open.has(key));
      if (hasWords(message) && (isNew(key, reserved) || (asks && this.#asksAgain(key, branch)))) {
        added.push(this.#show(message, { ...place, earlier }));
        if (asks) this.#open.set(key, added.at(-1) as Turn);
        // A model's prompt goes before the history that its agent was given.
        if (index === 0 && instructs) this.#insert(added.splice(0), this.#inputStart);
      } else if (index === lastQuestion) {
        // An agent is often given the question alone, and its model the history that leads up to it.
        this.#insert(added.splice(0), this.#open.get(key));
      }
      if (asks && branch.outline.kind !== 'model' && !branch.outline.workflow) this.#noteTeller(key, branch);
      for (const call of message.calls) {
        const isKnown = this.tools.known(call) || (!call.id && !isNew(callKey(call)));
        lastCall = isKnown ? undefined : this.#showCall(call, { ...place, earlier: true });
        if (lastCall) added.push(lastCall);
      }
      for (const result of message.results) this.tools.answered(result, lastCall);
    }
    this.#inputStart ??= added[0];
    this.#insert(added);
  }

  /** A model's reply is always new. */
  reply(messages: Message[], { branch, place }: Telling, model: string): void {
    if (messages.length > 0) this.#closeInput();
    for (const message of messages) {
      if (hasWords(message)) this.turns.push(this.#show(message, place, model));
      this.#noteTeller(keyOf(message), branch);
      for (const call of message.calls) this.turns.push(this.#showCall(call, place));
    }
  }

  /** An agent's output is new only as far as nothing inside the agent has said it. */
  output(messages: Message[], { branch, place }: Telling): void {
    const added: Turn[] = [];
    for (const message of messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1)) {
      const key = keyOf(message);
      if (hasWords(message) && !this.#wasToldInside(key, branch)) added.push(this.#show(message, place));
      for (const call of message.calls) {
        const known = this.tools.known(call);
        if (known) this.#insert(added.splice(0), known);
        else if (call.id || !this.#shown.has(callKey(call))) added.push(this.#showCall(call, place));
      }
      for (const result of message.results) this.tools.answered(result, undefined);
    }
    for (const message of messages) this.#noteTeller(keyOf(message), branch);
    if (messages.length > 0) this.#closeInput();
    this.#insert(added);
  }

  /** An error rises through the spans above it, and is shown where it began. */
  error(text: string | undefined, { branch, place }: Telling): void {
    if (!text) return;
    if (!this.#wasToldInside(text, branch)) this.turns.push({ ...place, type: 'error', text });
    this.#noteTeller(text, branch);
  }

  /** The same words after a reply are a new question, unless they are what an agent above is still working on. */
  #asksAgain(key: string, { index }: Branch): boolean {
    return !this.#open.has(key) && !this.#tellers.get(key)?.some((agent) => agent.index < index && index <= agent.last);
  }

  #closeInput(): void {
    this.#open.clear();
    this.#inputStart = undefined;
  }

  #wasToldInside(key: string, { index, last }: Branch): boolean {
    return this.#tellers.get(key)?.findLast((teller) => index < teller.index && teller.index <= last) !== undefined;
  }

  #noteTeller(key: string, branch: Branch): void {
    if (!this.#tellers.get(key)?.push(branch)) this.#tellers.set(key, [branch]);
  }

  #show(message: Message, place: TurnPlace, model?: string): Turn {
    const { role, text, attachments } = message;
    increase(this.#shown, keyOf(message));
    return { ...place, type: 'message', role, text, attachments, model };
  }

  #showCall(call: Message['calls'][number], place: TurnPlace): ToolTurn {
    if (!call.id) increase(this.#shown, callKey(call));
    return this.tools.asked(call, place);
  }

  #insert(turns: Turn[], before?: Turn): void {
    const index = before ? this.turns.lastIndexOf(before) : -1;
    for (const turn of turns.concat(index < 0 ? [] : this.turns.splice(index))) this.turns.push(turn);
  }
}

const callKey = ({ name, value }: Message['calls'][number]): string => JSON.stringify([name, value]);

function increase(counts: Map<string, number>, key: string): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}
