import type { Json, JsonObject } from '../../../core/json/json.js';
import { callSafely } from '../../../tracer/runtime/call-safely.js';
import { reportToAll } from '../../../tracer/runtime/problems.js';
import { freezeLike } from './freeze.js';

export type StateObserver<State = JsonObject> = (tag: string | undefined, snapshot: Readonly<State>) => unknown;

interface Registration<State> {
  observer: StateObserver<State> | undefined;
}

interface Commit<State> {
  tag: string | undefined;
  snapshot: State;
  /** Those registered when the commit was made. */
  audience: readonly Registration<State>[];
}

const MAX_NESTED_WRITES = 10_000;

export function reportObserverFailure(error: unknown): void {
  reportToAll('observer_failed', 'An observer threw', error);
}

/** Holds one JSON state as frozen snapshots, and tells its observers of every commit, all in one order. */
export class StateBus<State = JsonObject> {
  #state: State;
  // Replaced, never changed, so that each commit can keep the list it was made with.
  #registrations: readonly Registration<State>[] = [];
  readonly #undelivered: Commit<State>[] = [];
  #disposed = false;

  constructor(initial: State = {} as State) {
    this.#state = freezeLike(initial) as State;
  }

  /** The latest snapshot: deeply frozen, and sharing its unchanged subtrees with the one before. */
  get agentState(): Readonly<State> {
    return this.#state;
  }

  /** Commits a copy of `next`, changed or not, and then calls the observers. */
  setAgentState(next: Readonly<State>, tag?: string): void {
    if (this.#disposed) return;
    if (next === undefined || typeof next === 'function' || next instanceof Promise) {
      throw new TypeError('The next state must be a JSON value; an update function must return it, without awaiting');
    }
    if (this.#undelivered.length > MAX_NESTED_WRITES) {
      throw new RangeError(`Observers answered one commit with ${MAX_NESTED_WRITES} writes, so they are in a loop`);
    }
    this.#state = freezeLike(next, this.#state as Json) as State;
    const waiting = this.#undelivered.push({ tag, snapshot: this.#state, audience: this.#registrations });
    if (waiting === 1) this.#deliver();
  }

  /** Commits what `change` returns for the current snapshot. If it throws, nothing is committed. */
  update(change: (state: Readonly<State>) => Readonly<State>, tag?: string): void {
    if (!this.#disposed) this.setAgentState(change(this.#state), tag);
  }

  /** Calls `observer` after each later commit. Returns a function that removes it. */
  addObserver(observer: StateObserver<State>): () => void {
    if (typeof observer !== 'function') throw new TypeError('observer must be a function');
    const registration: Registration<State> = { observer };
    if (!this.#disposed) this.#registrations = [...this.#registrations, registration];
    return () => {
      registration.observer = undefined;
      this.#registrations = this.#registrations.filter((other) => other !== registration);
    };
  }

  /** Makes later writes and registrations do nothing. The last snapshot stays readable. */
  dispose(): void {
    this.#disposed = true;
    this.#registrations = [];
  }

  #deliver(): void {
    // An observer's own writes join this list while it is being read.
    for (const { tag, snapshot, audience } of this.#undelivered) {
      for (const { observer } of audience) callSafely(() => observer?.(tag, snapshot), reportObserverFailure);
    }
    this.#undelivered.length = 0;
  }
}
