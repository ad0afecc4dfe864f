import { type RunStatus, Spanledger } from '../../core/events/attributes.js';
import { isObject } from '../../core/json/json.js';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { startStep } from '../../tracer/recorder/step-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { endingOf, parentCommandOf, readOutput } from './control-flow.js';
import { type GraphRun, type NodeRun, type RunStart, startOf } from './frame.js';
import { isMessage, standIn } from './json-form.js';
import { messageLikesOf } from './messages.js';

/** One attempt at one node. Its graph decides when the span is closed. */
export class NodeFrame implements NodeRun {
  readonly kind = 'node';
  readonly activity: Activity;
  readonly graph: GraphRun | undefined;
  readonly node = this;
  readonly name: string;
  readonly input: unknown;
  readonly #namespace: unknown;
  // A node may push onto the list that it was given.
  readonly #historyLength: number;
  #ending: Ending = {};

  constructor(start: RunStart, input: unknown) {
    const { name, metadata, parent } = start;
    this.name = name;
    this.input = input;
    this.graph = parent?.graph;
    this.#namespace = metadata?.langgraph_checkpoint_ns;
    this.#historyLength = messageLikesOf(input).length;
    this.graph?.nodeStarts(name, input, metadata);
    this.activity = parent
      ? startStep(parent.activity, { name })
      : startStep(start.source, { ...startOf(start), name });
    this.graph?.running.add(this);
    this.activity.onInterrupt(() => this.#ending.endMillis && this.close());
  }

  get history(): readonly unknown[] {
    return messageLikesOf(this.input).slice(0, this.#historyLength);
  }

  added(update: unknown): readonly unknown[] {
    const messages = messageLikesOf(update);
    const history = messageLikesOf(this.input);
    let known = 0;
    while (known < this.#historyLength && sameMessage(messages[known], history[known])) known++;
    return known > 0 ? messages.slice(known) : messages;
  }

  end(output: unknown): void {
    this.#finish({});
    const result = readOutput(output);
    if (this.activity.content) {
      const updates = result.updates.map((update) =>
        isObject(update) && Array.isArray(update.messages) ? { ...update, messages: this.added(update) } : update,
      );
      if (updates.length > 0)
        this.activity.setContent(Spanledger.output, updates.length > 1 ? updates : updates[0], standIn);
    }
    if (this.graph) this.graph.nodeSucceeded(this, result);
    else this.close();
  }

  fail(error: unknown): void {
    const command = parentCommandOf(error);
    if (command && command.graph === this.#namespace) {
      this.end(command);
      return;
    }
    this.#finish(endingOf(error));
    if (this.graph && this.#ending.error) this.graph.nodeFailed(this);
    else this.close();
  }

  close(status?: RunStatus): void {
    this.activity.end(status ? { ...this.#ending, status } : this.#ending);
  }

  #finish(ending: Ending): void {
    this.#ending = { status: ending.status, error: ending.error, endMillis: nowMillis() };
    this.graph?.running.delete(this);
  }
}

function sameMessage(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  return isMessage(one) && isMessage(other) && !!one.id && one.id === other.id && one.content === other.content;
}
