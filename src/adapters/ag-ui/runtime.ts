import type { AbstractAgent, AGUIEvent, Message } from '@ag-ui/client';
import type { JsonObject } from '../../core/json/json.js';
import { checkOptions, Rule } from '../../core/options.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { Attachment, type AttachOptions, type EventObserver } from './attachment.js';
import type { StateBus } from './state/state-bus.js';
import type { RunTraceIds } from './thread.js';
import { resolveKey, type ThreadKey } from './thread-key.js';
import { Threads } from './threads.js';

export interface AgentRuntimeOptions<State = JsonObject> extends AdapterOptions {
  /** Gets every commit of every thread. */
  busObserver?: (key: Readonly<ThreadKey>, tag: string | undefined, snapshot: Readonly<State>) => unknown;
  /** Gets a copy of every event of every attached agent, before the commit that the event causes. */
  eventObserver?: (key: Readonly<ThreadKey>, event: AGUIEvent) => unknown;
}

/** Keeps one `StateBus` for each AG-UI thread, and records the commits and the runs of the agents attached to it. */
export class AgentRuntime<State = JsonObject> {
  readonly #threads: Threads;
  readonly #eventObserver: EventObserver;

  constructor(options: AgentRuntimeOptions<State> = {}) {
    const rules = { busObserver: Rule.function, eventObserver: Rule.function, ...ADAPTER_OPTIONS };
    checkOptions('AgentRuntime', options, rules);
    const { busObserver, eventObserver, tracerProvider } = options;
    this.#eventObserver = eventObserver;
    this.#threads = new Threads(
      new Source({ framework: 'ag_ui', tracerProvider }),
      busObserver && ((key) => (tag, snapshot) => busObserver(key, tag, snapshot as State)),
    );
  }

  /** Traces the agent's runs and keeps its state equal to its thread's. Returns a function that detaches it. */
  attach(agent: AbstractAgent, options: AttachOptions = {}): () => void {
    if (typeof agent?.subscribe !== 'function') throw new TypeError('attach takes an agent from @ag-ui/client');
    checkOptions('attach', options, { scope: Rule.string, recordUsage: Rule.boolean });
    return Attachment.of(agent, this.#threads, this.#eventObserver, options).detach;
  }

  /** The thread's bus, made on first use. */
  bus(key: ThreadKey): StateBus<State> {
    return this.#threads.open(resolveKey(key)).bus as StateBus<unknown> as StateBus<State>;
  }

  /** Sets the state that the thread's next run sends, in a commit tagged `seed.initial`. */
  seedThreadState(key: ThreadKey, state: State): void {
    this.bus(key).setAgentState(state, 'seed.initial');
  }

  /** Sets the messages that the thread's next run sends, and its state in a commit tagged `seed.history`. */
  seedThreadHistory(key: ThreadKey, history: { messages: readonly Message[]; state?: State }): void {
    if (!Array.isArray(history?.messages)) throw new TypeError('seedThreadHistory takes { messages: [], state? }');
    const messages = structuredClone(history.messages) as Message[];
    const thread = this.#threads.open(resolveKey(key));
    thread.seededMessages = messages;
    for (const link of thread.links) {
      if (link.agent.threadId === thread.key.threadId) link.seedMessages(messages);
      else link.leave();
    }
    if (history.state !== undefined) this.bus(key).setAgentState(history.state, 'seed.history');
  }

  /** Where one of an open thread's last 1,000 runs was recorded. */
  traceOf(key: ThreadKey, runId: string): RunTraceIds | undefined {
    return this.#threads.find(resolveKey(key))?.traceOf(runId);
  }

  /** Disposes the thread's bus and forgets the thread. A run under way is still recorded to its end. */
  closeThread(key: ThreadKey): void {
    this.#threads.close(resolveKey(key));
  }

  /** Detaches every agent, ends open runs as `incomplete` and closes every thread. */
  dispose(): void {
    this.#threads.dispose();
  }
}
