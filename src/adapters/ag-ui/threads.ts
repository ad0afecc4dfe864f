import type { Source } from '../../tracer/recorder/source.js';
import type { AgentLink } from './agent-link.js';
import type { StateObserver } from './state/state-bus.js';
import { Thread } from './thread.js';
import { idOf, type ThreadKey } from './thread-key.js';

type ObserverFor = (key: ThreadKey) => StateObserver<unknown>;

/** A runtime's open threads. Its methods take resolved keys. */
export class Threads {
  disposed = false;
  readonly #source: Source;
  readonly #observerFor: ObserverFor | undefined;
  readonly #open = new Map<string, Thread>();
  /** Attaching opens no thread, since the tenant may be known only when the agent runs. */
  readonly #waiting = new Map<string, Set<AgentLink>>();

  constructor(source: Source, observerFor: ObserverFor | undefined) {
    this.#source = source;
    this.#observerFor = observerFor;
  }

  find(key: ThreadKey): Thread | undefined {
    return this.#open.get(idOf(key));
  }

  open(key: ThreadKey): Thread {
    const id = idOf(key);
    let thread = this.#open.get(id);
    if (thread) return thread;
    thread = new Thread(key, this.#source, () => this.#open.delete(id));
    this.#open.set(id, thread);
    if (this.disposed) thread.bus.dispose();
    if (this.#observerFor) thread.bus.addObserver(this.#observerFor(key));
    const waiting = this.#waiting.get(id) ?? [];
    this.#waiting.delete(id);
    for (const link of waiting) if (link.agent.threadId === key.threadId) link.join(thread);
    return thread;
  }

  /** Joins the link to its thread now, or when that is opened. Returns a function that calls the wait off. */
  joinWhenOpen(key: ThreadKey, link: AgentLink): (() => void) | undefined {
    const id = idOf(key);
    const thread = this.#open.get(id);
    if (thread) {
      link.join(thread);
      return undefined;
    }
    const waiting = (this.#waiting.get(id) ?? new Set()).add(link);
    this.#waiting.set(id, waiting);
    return () => {
      waiting.delete(link);
      if (waiting.size === 0 && this.#waiting.get(id) === waiting) this.#waiting.delete(id);
    };
  }

  close(key: ThreadKey): void {
    this.find(key)?.bus.dispose();
    this.#waiting.delete(idOf(key));
  }

  dispose(): void {
    this.disposed = true;
    for (const links of this.#waiting.values()) for (const link of links) link.detach();
    for (const thread of this.#open.values()) {
      for (const link of thread.links) link.detach();
      for (const run of [...thread.runs]) {
        run.interrupt();
        run.endDescendants({ status: 'incomplete' });
        run.end({ status: 'incomplete' });
      }
      thread.bus.dispose();
    }
  }
}
