import { AsyncResource } from 'node:async_hooks';
import { finished } from 'node:stream';
import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { RunnableConfig } from '@langchain/core/runnables';
import { v7 as newRunId } from '@langchain/core/utils/uuid';
import { guarded } from '../../tracer/runtime/problems.js';
import { endingOf } from './control-flow.js';
import { traceNestedCalls } from './nested-calls.js';
import { frames } from './open-frames.js';

/** LangChain sets its context variables with `enterWith` (core's context.js). The scope keeps them from the caller. */
export function withNestedCallsTraced<T>(handler: BaseCallbackHandler, work: () => T): T {
  return new AsyncResource('spanledger').runInAsyncScope(() => {
    traceNestedCalls(handler);
    return work();
  });
}

export function wrapMethods(copy: object, handler: BaseCallbackHandler, isGraph: boolean): void {
  for (const name of ['invoke', 'batch', 'stream', 'streamEvents']) {
    const method = Reflect.get(copy, name);
    if (typeof method !== 'function') continue;
    const value = function (this: unknown, input: unknown, options?: RunnableConfig, ...rest: unknown[]): unknown {
      const call = (config = options) =>
        withNestedCallsTraced(handler, () => method.call(this, input, config, ...rest));
      // A graph reports a stream that is left early. A plain runnable or model does not (core's runnables/base.js).
      if (isGraph || !name.startsWith('stream')) return call();
      const runId = options?.runId ?? newRunId();
      const opened = call({ ...options, runId });
      return opened instanceof Promise ? opened.then((stream) => watch(stream, runId)) : watch(opened, runId);
    };
    Object.defineProperty(copy, name, { value, configurable: true, writable: true });
  }
}

function watch(stream: unknown, runId: string): unknown {
  if (stream instanceof ReadableStream) {
    finished(stream as never, (error) => endLeftStream(runId, error));
  }
  return stream;
}

/** A stream that was read to its end has no frame by now. */
export function endLeftStream(runId: string, error?: unknown): void {
  const frame = frames.get(runId);
  if (frame?.kind !== 'chain' && frame?.kind !== 'model') return;
  guarded('A LangChain stream', () => {
    const ending = error ? endingOf(error) : { status: 'cancelled' as const };
    frame.activity.endDescendants(ending);
    frame.activity.end(ending);
  });
}
