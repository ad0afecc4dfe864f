import type { AbstractAgent, Message } from '@ag-ui/client';
import type { Json } from '../../core/json/json.js';
import { freezeLike } from './state/freeze.js';
import type { Thread, ThreadLink } from './thread.js';

/** Keeps one agent's state equal to the bus of the thread that it is on. */
export class AgentLink implements ThreadLink {
  readonly agent: AbstractAgent;
  readonly detach: () => void;
  thread: Thread | undefined;
  /** True while the agent is being given a snapshot, which it echoes to its subscribers. */
  pulling = false;
  /** The snapshot that the agent's state equals. */
  #mirrored: unknown;
  #lastOrgId: string | undefined;
  #seededIds = new Set<string>();

  constructor(agent: AbstractAgent, detach: () => void) {
    this.agent = agent;
    this.detach = detach;
  }

  /** Moves the agent to a thread. A thread that has a state gives it to the agent; a new one takes the agent's. */
  join(thread: Thread): void {
    const otherTenant = this.#changesTenant(thread);
    this.takeSeededMessages(thread);
    this.#enter(thread);
    if (thread.written || otherTenant) this.pullState();
    else this.pushState(thread, this.agent.state);
  }

  /** Before a move: puts the thread's seeded messages in front of the agent's own. */
  takeSeededMessages(thread: Thread): void {
    if (!thread.seededMessages && !(this.#seededIds.size > 0 && this.#changesTenant(thread))) return;
    const seed = thread.seededMessages ?? [];
    const replaced = new Set([...this.#seededIds, ...seed.map(({ id }) => id)]);
    const own = this.agent.messages.filter(({ id }) => !replaced.has(id));
    this.seedMessages(seed, own);
  }

  leave(): void {
    this.thread?.links.delete(this);
    this.thread = this.#mirrored = undefined;
  }

  seedMessages(seed: Message[], own: Message[] = []): void {
    this.#seededIds = new Set(seed.map(({ id }) => id));
    this.agent.setMessages([...seed, ...own]);
  }

  /** Commits the agent's state. Without a tag it is only an echo unless it differs. */
  pushState(thread: Thread, state: unknown, tag?: string): Json {
    const { bus } = thread;
    const next = freezeLike(state, bus.agentState as Json);
    this.#enter(thread);
    this.#mirrored = next;
    if (tag !== undefined || next !== bus.agentState) bus.setAgentState(next, tag);
    return next;
  }

  /** Gives the agent the bus's state, unless it has it. */
  pullState(): void {
    const { thread, agent } = this;
    if (!thread || thread.bus.agentState === this.#mirrored) return;
    if (agent.threadId !== thread.key.threadId) {
      this.leave();
      return;
    }
    this.#mirrored = thread.bus.agentState;
    this.pulling = true;
    try {
      agent.setState(this.#mirrored);
    } finally {
      this.pulling = false;
    }
  }

  /** For an agent whose client has since overwritten what it was given. */
  pullStateAgain(): void {
    this.#mirrored = undefined;
    this.pullState();
  }

  /** What one tenant's thread put into the agent must not be sent for another. */
  #changesTenant(thread: Thread): boolean {
    return this.#lastOrgId !== undefined && this.#lastOrgId !== thread.key.orgId;
  }

  #enter(thread: Thread): void {
    if (thread === this.thread) return;
    this.leave();
    this.#lastOrgId = thread.key.orgId;
    if (thread.closed) return;
    this.thread = thread;
    thread.links.add(this);
  }
}
