// What rests on more than the subscriber hooks of @ag-ui/client (1.0.5, dist/index.mjs). Only one agent is touched.
import type { AbstractAgent, AgentSubscriber, HttpAgent, RunAgentInput } from '@ag-ui/client';
import { shared } from '../../tracer/runtime/globals.js';
import { reportToAll } from '../../tracer/runtime/problems.js';

type Method = (...args: never[]) => unknown;
type Undo = () => void;

/** For each wrapper that was undone while a later one still called it, the way to take it off. */
const pendingRemovals = shared('ag-ui.wrappers', () => new WeakMap<Method, Undo>());

function reportChange(what: string): void {
  reportToAll('framework_changed', `@ag-ui/client has changed: ${what}`);
}

/** `subscribe` appends, and an earlier subscriber's `stopPropagation` would hide events. */
export function subscribeFirst(agent: AbstractAgent, subscriber: AgentSubscriber): Undo {
  // A copy, since `subscribe` adds in place to a list that may be being read.
  agent.subscribers &&= [...agent.subscribers];
  const { unsubscribe } = agent.subscribe(subscriber);
  if (agent.subscribers?.at(-1) === subscriber) agent.subscribers = [subscriber, ...agent.subscribers.slice(0, -1)];
  else reportChange('subscribers are not kept in agent.subscribers, so another may hide events');
  return unsubscribe;
}

/** The hooks of one call are matched by their `input`, which the client passes as one object. */
export function reportUnknownInput(): void {
  reportChange("an event's input is not the one that its run began with, so the event is not recorded");
}

/** Calls `listener` before each call of a method of which no subscriber is told. */
export function beforeMethod(agent: AbstractAgent, name: keyof AbstractAgent, listener: () => void): Undo {
  return wrapMethod(agent, name, (method: Method) => {
    return function (this: unknown, ...args) {
      listener();
      return method.apply(this, args);
    };
  });
}

/** A clone inherits its original's subscribers, but not its wrappers. */
export function afterClone(agent: AbstractAgent, listener: (clone: AbstractAgent) => void): Undo {
  return wrapMethod(agent, 'clone', (clone: AbstractAgent['clone']) => {
    return function (this: unknown) {
      const copy = clone.call(this);
      listener(copy);
      return copy;
    };
  });
}

/** No hook can add a header to one request. An agent that is not an `HttpAgent` is left alone. */
export function wrapFetch(agent: AbstractAgent, wrap: (send: HttpAgent['fetch']) => HttpAgent['fetch']): Undo {
  return 'requestInit' in agent || typeof Object(agent).fetch === 'function'
    ? wrapMethod(agent, 'fetch', wrap)
    : () => {};
}

/** No hook runs around an in-process agent's work, which starts in `run` or when its observable is subscribed to. */
export function aroundRun(agent: AbstractAgent, around: <T>(input: RunAgentInput, work: () => T) => T): Undo {
  if ('requestInit' in agent) return () => {};
  return wrapMethod(agent, 'run', (run: AbstractAgent['run']) => {
    return function (this: unknown, input) {
      const events = around(input, () => run.call(this, input));
      const Events = events.constructor as new (subscribe: (observer: never) => unknown) => typeof events;
      // A subject's constructor takes no function, and its work is started by others.
      if ('next' in events) return events;
      return new Events((observer) => around(input, () => events.subscribe(observer)));
    };
  });
}

/** Wrappers may be undone in any order. */
function wrapMethod<Wrapped extends Method>(agent: object, name: string, wrap: (method: Wrapped) => Wrapped): Undo {
  const current = (): Wrapped => Reflect.get(agent, name);
  if (typeof current() !== 'function') {
    reportChange(`an agent has no ${name} method, so its runs may have the wrong status or no traceparent`);
    return () => {};
  }
  const own = Object.getOwnPropertyDescriptor(agent, name);
  const value = wrap(current());
  Object.defineProperty(agent, name, { value, configurable: true, writable: true });
  const remove = (): void => {
    if (own) Object.defineProperty(agent, name, own);
    else Reflect.deleteProperty(agent, name);
    pendingRemovals.get(current())?.();
  };
  return () => (current() === value ? remove() : void pendingRemovals.set(value, remove));
}
