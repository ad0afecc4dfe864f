import { AsyncResource } from 'node:async_hooks';
import { AsyncCaller } from '@langchain/core/utils/async_caller';
import { shared } from '../../tracer/runtime/globals.js';

const bound = shared('langgraph.queues', () => new WeakSet<object>());

/**
 * A LangChain client with `maxConcurrency`, which embeddings have by default, starts a waiting request in the async context
 * of the one that has just ended (core's utils/async_caller.js). That may be another tenant's, so each keeps its own.
 */
export function bindQueuedRequests(): void {
  const { prototype } = AsyncCaller;
  if (bound.has(prototype)) return;
  bound.add(prototype);
  const { call, callWithOptions } = prototype;
  prototype.call = function (job, ...args) {
    return Reflect.apply(call, this, [inOwnContext(job), ...args]);
  };
  prototype.callWithOptions = function (options, job, ...args) {
    return Reflect.apply(callWithOptions, this, [options, inOwnContext(job), ...args]);
  };
}

function inOwnContext<Args extends unknown[]>(job: (...args: Args) => unknown): typeof job {
  const origin = new AsyncResource('spanledger.queued');
  return (...args) => origin.runInAsyncScope(job, undefined, ...args);
}
