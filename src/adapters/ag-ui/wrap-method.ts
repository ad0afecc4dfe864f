import type { AbstractAgent } from '@ag-ui/client';

type Method = (...args: unknown[]) => unknown;

/** Calls `before` whenever a method of this one agent is called. Returns a function that puts the method back. */
export function wrapMethod(
  agent: AbstractAgent,
  name: 'abortRun' | 'detachActiveRun' | 'connectAgent',
  before: () => void,
): () => void {
  const method = agent[name] as Method;
  const own = Object.getOwnPropertyDescriptor(agent, name);
  const value: Method = function (this: unknown, ...args) {
    before();
    return method.apply(this, args);
  };
  Object.defineProperty(agent, name, { value, configurable: true, writable: true });
  return () => {
    if (agent[name] !== value) return;
    if (own) Object.defineProperty(agent, name, own);
    else Reflect.deleteProperty(agent, name);
  };
}
