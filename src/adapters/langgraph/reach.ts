import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { getContextVariable, registerConfigureHook, setContextVariable } from '@langchain/core/context';
import { GraphCallbackHandler } from '@langchain/langgraph';
import { callerId } from './frames.js';

const HANDLER = Symbol('spanledger.handler');

/** Has LangChain add the handler to all that the calling run starts, even to a call with a `callbacks` list of its own. */
export function reachDescendants(handler: BaseCallbackHandler): void {
  if (getContextVariable(HANDLER)) return;
  registerConfigureHook({ contextVar: HANDLER as never });
  setContextVariable(HANDLER, handler);
}

/** Lacks two flags, so that a subclass can have getters for them. Redefining them would slow every use of the object. */
class UnflaggedHandler extends GraphCallbackHandler {
  constructor() {
    super();
    const { ignoreChain: _ignoreChain, awaitHandlers: _awaitHandlers, ...fields } = this;
    // biome-ignore lint/correctness/noConstructorReturn: the copy takes the place of `this`
    return Object.assign(Object.create(new.target.prototype), fields);
  }
}

/**
 * Acts when LangChain reads its flags, which is just before a callback. That is a handler's only moment in the run's
 * own async context: the callback itself is given an empty one.
 */
export class ReachingHandler extends UnflaggedHandler {
  #ignoresChains = false;
  // LangChain's background queue would run callbacks late, in another request's context.
  #awaited = true;
  #callerId: string | undefined;
  // `ignoreChain` is read before `awaitHandlers` when a chain starts, and after it when one ends.
  #chainMayStart = false;

  static {
    Object.defineProperties(ReachingHandler.prototype, {
      ignoreChain: {
        get(this: ReachingHandler) {
          this.#chainMayStart = true;
          return this.#ignoresChains;
        },
        set(this: ReachingHandler, value: boolean) {
          this.#ignoresChains = value;
        },
      },
      awaitHandlers: {
        get(this: ReachingHandler) {
          if (this.#chainMayStart) reachDescendants(this);
          this.#chainMayStart = false;
          this.#callerId = callerId();
          return this.#awaited;
        },
        set(this: ReachingHandler, value: boolean) {
          this.#awaited = value;
        },
      },
    });
  }

  /** The run whose code made the call that is starting. LangChain names no parent for one with its own `callbacks`. */
  protected caller(): string | undefined {
    return this.#callerId;
  }

  protected runEnded(): void {
    this.#chainMayStart = false;
  }
}
