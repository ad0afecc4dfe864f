import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { getContextVariable, registerConfigureHook, setContextVariable } from '@langchain/core/context';

const HANDLER = Symbol('spanledger.handler');

/** Has LangChain add the handler to all that the calling run starts, even to a call with a `callbacks` list of its own. */
export function reachDescendants(handler: BaseCallbackHandler): void {
  if (getContextVariable(HANDLER)) return;
  registerConfigureHook({ contextVar: HANDLER as never });
  setContextVariable(HANDLER, handler);
}

/**
 * Runs `listener` whenever LangChain reads the flag, which it does just before a callback. That is a handler's only
 * moment in the run's own async context: the callback itself is given an empty one.
 */
export function onFlagRead(
  handler: BaseCallbackHandler,
  flag: 'ignoreChain' | 'awaitHandlers',
  listener: () => void,
): void {
  let value = handler[flag];
  Object.defineProperty(handler, flag, {
    // Copying or printing the handler is no run.
    enumerable: false,
    get() {
      listener();
      return value;
    },
    set(next: boolean) {
      value = next;
    },
  });
}
