import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { getContextVariable, registerConfigureHook, setContextVariable } from '@langchain/core/context';

const HANDLER = Symbol('spanledger.handler');

export const nestedCallsAreTraced = (): boolean => getContextVariable(HANDLER)?.name !== undefined;

/** Has LangChain add the handler to all that this async context starts, even to a call with its own `callbacks`. */
export function traceNestedCalls(handler: BaseCallbackHandler): void {
  if (!nestedCallsAreTraced()) enter(handler);
}

/**
 * The first half of that, for a context that may turn out to be no run's. It leaves an empty object there, which
 * LangChain ignores until the returned function makes it the handler.
 */
export function prepareNestedCalls(): ((handler: BaseCallbackHandler) => void) | undefined {
  if (nestedCallsAreTraced()) return undefined;
  const standIn = {};
  enter(standIn);
  return (handler) => Object.setPrototypeOf(standIn, handler);
}

function enter(handler: object): void {
  registerConfigureHook({ contextVar: HANDLER as never });
  setContextVariable(HANDLER, handler);
}
