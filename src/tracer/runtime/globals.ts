/** Raise it whenever the shape of anything under a `globalKey` changes, so that unlike releases keep apart. */
const SHAPE_VERSION = 3;

/** A key on which every copy of this package in the process agrees: ESM, CommonJS and each bundle's. */
export function globalKey(name: string): symbol {
  return Symbol.for(`spanledger.v${SHAPE_VERSION}.${name}`);
}

/** One value for the whole process. */
export function shared<T>(name: string, create: () => T): T {
  const slots = globalThis as Record<symbol, T | undefined>;
  const key = globalKey(name);
  slots[key] ??= create();
  return slots[key];
}
