/** One value for the whole process, so that the ESM and CommonJS copies of this package agree. */
export function shared<T>(name: string, create: () => T): T {
  const slots = globalThis as Record<symbol, T | undefined>;
  const key = Symbol.for(`spanledger.${name}`);
  slots[key] ??= create();
  return slots[key];
}
