import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { getContextVariable, registerConfigureHook, setContextVariable } from '@langchain/core/context';

const HANDLER = Symbol('spanledger.handler');

export const nestedCallsAreTraced = (): boolean => getContextVariable(HANDLER) !== undefined;

/** Has LangChain add the handler to all that this async context starts, even to a call with its own `callbacks`. */
export function traceNestedCalls(handler: BaseCallbackHandler): void {
  if (nestedCallsAreTraced()) return;
  registerConfigureHook({ contextVar: HANDLER as never });
  setContextVariable(HANDLER, handler);
}
