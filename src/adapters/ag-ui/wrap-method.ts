import { shared } from '../../tracer/runtime/globals.js';

type Method = (...args: never[]) => unknown;

/** The wrappers that were undone while a later one lay over them, each with the way to take it off. */
const buried = shared('ag-ui.wrappers', () => new WeakMap<Method, () => void>());

/** Wraps a method of this one object. Returns a function that puts it back, in any order with other wrappers. */
export function wrapMethod<Name extends string, Wrapped extends Method>(
  target: Record<Name, Wrapped>,
  name: Name,
  wrap: (method: Wrapped) => Wrapped,
): () => void {
  const own = Object.getOwnPropertyDescriptor(target, name);
  const value = wrap(target[name]);
  Object.defineProperty(target, name, { value, configurable: true, writable: true });
  const takeOff = (): void => {
    if (own) Object.defineProperty(target, name, own);
    else Reflect.deleteProperty(target, name);
    buried.get(target[name])?.();
  };
  return () => {
    if (target[name] === value) takeOff();
    else buried.set(value, takeOff);
  };
}

/** Calls `listener` before each call of the method. */
export function beforeMethod<Name extends string>(
  target: Record<Name, Method>,
  name: Name,
  listener: () => void,
): () => void {
  return wrapMethod(
    target,
    name,
    (method) =>
      function (this: unknown, ...args) {
        listener();
        return method.apply(this, args);
      },
  );
}
