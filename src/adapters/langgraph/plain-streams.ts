import { AsyncResource } from 'node:async_hooks';
import { finished } from 'node:stream';
import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { RunnableConfig } from '@langchain/core/runnables';
import { v7 as newRunId } from '@langchain/core/utils/uuid';
import { guarded } from '../../tracer/runtime/problems.js';
import { frames } from './frames.js';
import { endingOf } from './outcome.js';
import { reachDescendants } from './reach.js';

/** A graph reports a stream that is left early, and a plain runnable or model does not. Makes this copy do so. */
export function followStreams(copy: object, handler: BaseCallbackHandler): void {
  for (const name of ['stream', 'streamEvents']) {
    const open = Reflect.get(copy, name);
    if (typeof open !== 'function') continue;
    const value = function (this: unknown, input: unknown, options?: RunnableConfig, ...rest: unknown[]): unknown {
      const runId = options?.runId ?? newRunId();
      // A streaming lambda announces itself beside its work, not above it. The scope keeps the hook from the caller.
      const opened = new AsyncResource('spanledger').runInAsyncScope(() => {
        reachDescendants(handler);
        return open.call(this, input, { ...options, runId }, ...rest);
      });
      return opened instanceof Promise ? opened.then((stream) => watch(stream, runId)) : watch(opened, runId);
    };
    Object.defineProperty(copy, name, { value, configurable: true, writable: true });
  }
}

function watch(stream: unknown, runId: string): unknown {
  if (stream instanceof ReadableStream) {
    finished(stream as never, (error) => guarded('A LangChain stream', () => endIfOpen(runId, error)));
  }
  return stream;
}

/** A stream that was read to its end has no frame by now. */
function endIfOpen(runId: string, error: unknown): void {
  const frame = frames.get(runId);
  if (frame?.kind !== 'chain' && frame?.kind !== 'model') return;
  const ending = error ? endingOf(error) : { status: 'cancelled' as const };
  frame.activity.endDescendants(ending);
  frame.activity.end(ending);
}
