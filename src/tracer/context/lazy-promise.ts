import { AsyncResource } from 'node:async_hooks';

type Then = (...callbacks: unknown[]) => unknown;

/**
 * Some results, such as Anthropic's `toolRunner`, start their work only when they are awaited, which is after the scope
 * that returned them has been left. This makes that work start in the current async context, and returns the same object.
 */
export function startingHere<T>(result: T): T {
  if (typeof result !== 'object' || result === null || result instanceof Promise || !('then' in result)) return result;
  if (typeof result.then !== 'function') return result;
  const then = AsyncResource.bind(result.then as Then, 'spanledger.lazy', result);
  // The caller's callbacks stay in the caller's context.
  const value: Then = (...callbacks) =>
    then(
      ...callbacks.map((callback) =>
        typeof callback === 'function' ? AsyncResource.bind(callback as Then) : callback,
      ),
    );
  Reflect.defineProperty(result, 'then', { value, configurable: true, writable: true });
  return result;
}
