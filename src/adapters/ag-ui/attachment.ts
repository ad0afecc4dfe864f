import type { AbstractAgent, AGUIEvent, AgentStateMutation, AgentSubscriber, RunAgentInput } from '@ag-ui/client';
import { toJson } from '../../core/json/snapshot.js';
import { currentTenant } from '../../tracer/context/ambient.js';
import { within } from '../../tracer/recorder/recorder.js';
import { callSafely } from '../../tracer/runtime/call-safely.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { AgentLink } from './agent-link.js';
import { afterClone, aroundRun, beforeMethod, reportUnknownInput, subscribeFirst, wrapFetch } from './compat.js';
import { reportObserverFailure } from './state/state-bus.js';
import { Stream } from './stream.js';
import { resolveKey, type ThreadKey } from './thread-key.js';
import type { Threads } from './threads.js';
import { withTraceparent } from './traceparent.js';

export interface AttachOptions {
  /** The `scope` of this agent's thread keys. */
  scope?: string;
  /** Whether a run's total usage is recorded. It gives way by itself to the server's own record. Default: true. */
  recordUsage?: boolean;
}

export type EventObserver = ((key: ThreadKey, event: AGUIEvent) => unknown) | undefined;

const attachments = new WeakMap<AgentSubscriber, Attachment>();

/** One runtime's subscription to one agent. Clones of the agent inherit the subscriber, and are followed too. */
export class Attachment {
  readonly #agent: AbstractAgent;
  readonly #threads: Threads;
  readonly #eventObserver: EventObserver;
  readonly #recordUsage: boolean;
  /** As it was at `attach`; its tenant serves for runs outside any `withOrg`. */
  readonly #key: ThreadKey;
  readonly #links = new WeakMap<AbstractAgent, AgentLink>();
  readonly #streams = new WeakMap<RunAgentInput, Stream>();
  readonly #undo: (() => void)[] = [];
  #stopWaiting: (() => void) | undefined;
  /** The streams whose run spans are open. */
  readonly #live = new Set<Stream>();
  /** How many of each agent's streams about to start come from `connectAgent`. */
  readonly #connects = new WeakMap<AbstractAgent, number>();
  #detached = false;

  static of(agent: AbstractAgent, threads: Threads, observer: EventObserver, options: AttachOptions) {
    for (const subscriber of agent.subscribers ?? []) {
      const known = attachments.get(subscriber);
      if (!known || known.#threads !== threads) continue;
      if (known.#agent === agent) return known;
      // A clone that is attached in its own right gives up the subscriber that it inherited.
      known.#links.get(agent)?.leave();
      agent.subscribers = agent.subscribers.filter((other) => other !== subscriber);
    }
    return new Attachment(agent, threads, observer, options);
  }

  private constructor(agent: AbstractAgent, threads: Threads, observer: EventObserver, options: AttachOptions) {
    this.#agent = agent;
    this.#threads = threads;
    this.#eventObserver = observer;
    this.#recordUsage = options.recordUsage ?? true;
    this.#key = resolveKey({ threadId: agent.threadId, scope: options.scope });
    if (threads.disposed) return;
    const subscriber = this.#subscriber();
    attachments.set(subscriber, this);
    this.#undo.push(
      subscribeFirst(agent, subscriber),
      ...this.#wrap(agent),
      wrapFetch(agent, (send) => withTraceparent(send, this.#live)),
    );
    this.#stopWaiting = threads.joinWhenOpen(this.#key, this.#linkOf(agent));
  }

  /** A run under way is still recorded to its end, but no longer observed. */
  readonly detach = (): void => {
    this.#detached = true;
    this.#stopWaiting?.();
    this.#links.get(this.#agent)?.leave();
    for (const undo of this.#undo.splice(0)) undo();
  };

  streamOf(input: RunAgentInput): Stream | undefined {
    return this.#streams.get(input);
  }

  /** Nobody detaches a clone, so its wrappers stay; they do nothing once this attachment has no runs. */
  #wrap(agent: AbstractAgent): (() => void)[] {
    const cancel = (): void => {
      for (const stream of this.#live) if (stream.agent === agent) stream.cancelled = true;
    };
    return [
      beforeMethod(agent, 'abortRun', cancel),
      beforeMethod(agent, 'detachActiveRun', cancel),
      beforeMethod(agent, 'connectAgent', () => this.#connects.set(agent, (this.#connects.get(agent) ?? 0) + 1)),
      aroundRun(agent, this.#withinRun),
      afterClone(agent, (clone) => this.#wrap(clone)),
    ];
  }

  /** Puts what an in-process agent records under its run, so that the run's total does not count it again. */
  readonly #withinRun = <T>({ runId }: RunAgentInput, work: () => T): T => {
    const run = [...this.#live].findLast(({ input }) => input.runId === runId)?.runSpan;
    return run ? within(run, work) : work();
  };

  get #active(): boolean {
    return !this.#detached && !this.#threads.disposed;
  }

  #subscriber(): AgentSubscriber {
    const what = 'An AG-UI run';
    return {
      onRunInitialized: ({ agent, input }) => guarded(what, () => this.#start(agent, input)),
      onEvent: ({ input, event }) => guarded(what, () => this.#see(input, event as AGUIEvent)),
      onStateDeltaEvent: ({ input, event }) =>
        this.#active ? this.#streams.get(input)?.catchUp(event.delta) : undefined,
      onStateChanged: ({ agent, input, state }) => guarded(what, () => this.#commit(agent, input, state)),
      onRunFailed: ({ input, error }) => guarded(what, () => this.#streams.get(input)?.close(error)),
      onRunFinalized: ({ agent, input }) =>
        guarded(what, () => {
          this.#streams.get(input)?.close();
          this.#release(agent);
        }),
    };
  }

  #start(agent: AbstractAgent, input: RunAgentInput): AgentStateMutation | undefined {
    if (!this.#active) return undefined;
    const { state, messages } = agent;
    const link = this.#linkOf(agent);
    this.#stopWaiting?.();
    const thread = this.#threads.open(this.#keyOf(input.threadId, this.#key.orgId));
    // The application may have assigned to the agent's state, of which no subscriber hears.
    if (link.thread === thread) link.pushState(thread, state);
    else link.join(thread);
    thread.seededMessages = undefined;
    const awaited = this.#connects.get(agent) ?? 0;
    const connects = awaited > 0;
    if (connects) this.#connects.set(agent, awaited - 1);
    const stream = new Stream({ agent, input, thread, connects, recordUsage: this.#recordUsage, live: this.#live });
    this.#streams.set(input, stream);
    // The input was put together before this hook, so what joining changed has to be handed back.
    return {
      state: agent.state === state ? undefined : agent.state,
      messages: agent.messages === messages ? undefined : agent.messages,
    };
  }

  #see(input: RunAgentInput, event: AGUIEvent): void {
    const stream = this.#streams.get(input);
    if (!stream && this.#active) reportUnknownInput();
    const observer = this.#eventObserver;
    if (stream && observer && this.#active) {
      callSafely(() => observer(stream.thread.key, toJson(event) as unknown as AGUIEvent), reportObserverFailure);
    }
    stream?.see(event);
  }

  #commit(agent: AbstractAgent, input: RunAgentInput | undefined, state: unknown): void {
    const link = this.#linkOf(agent);
    if (!this.#active || link.pulling) return;
    if (input) {
      this.#streams.get(input)?.commit(link, state);
      return;
    }
    this.#stopWaiting?.();
    const key = this.#keyOf(agent.threadId, link.thread?.key.orgId ?? this.#key.orgId);
    const thread = this.#threads.open(key);
    if (link.thread !== thread) link.takeSeededMessages(thread);
    link.pushState(thread, state);
    this.#release(agent);
  }

  #keyOf(threadId: string, fallbackOrgId: string | undefined): ThreadKey {
    return resolveKey({ threadId, orgId: currentTenant()?.orgId ?? fallbackOrgId, scope: this.#key.scope });
  }

  #linkOf(agent: AbstractAgent): AgentLink {
    const link = this.#links.get(agent) ?? new AgentLink(agent, this.detach);
    this.#links.set(agent, link);
    return link;
  }

  /** Nobody detaches a clone, so its thread holds on to it only while it runs. */
  #release(agent: AbstractAgent): void {
    if (agent !== this.#agent && !agent.isRunning) this.#links.get(agent)?.leave();
  }
}
