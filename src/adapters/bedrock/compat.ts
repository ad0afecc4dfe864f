import { reportToAll } from '../../tracer/runtime/problems.js';

export type Signal = { aborted: boolean } | undefined;
type Send = (command: unknown, options?: { abortSignal?: Signal }, ...rest: unknown[]) => unknown;

/**
 * Middleware is not told of the caller's abort signal (@smithy/core 3.24.6, smithy-client/command.js), so this wraps
 * the client's `send`. The function returned gives the signal to a middleware factory, which `send` runs at once.
 */
export function watchAbortSignal(client: object): () => Signal {
  const own: Send | undefined = Object.getOwnPropertyDescriptor(client, 'send')?.value;
  let sending: { signal: Signal } | undefined;
  function send(this: unknown, ...args: Parameters<Send>): unknown {
    sending = { signal: args[1]?.abortSignal };
    try {
      // Looked up late, so that a test's stub on the prototype still takes effect.
      return (own ?? Object.getPrototypeOf(client).send).apply(this, args);
    } finally {
      sending = undefined;
    }
  }
  Object.defineProperty(client, 'send', { value: send, configurable: true, writable: true });
  return () => {
    if (!sending) reportToAll('framework_changed', "A Bedrock call began outside send(), so its abort can't be seen");
    return sending?.signal;
  };
}
