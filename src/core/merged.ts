/**
 * `{ ...first, ...second }`, for code that runs on every call. V8 makes new hidden classes for the keys added to each
 * spread copy, and all code that reads it slows down too: spreads cost a small direct call about 9% on Node 20.
 */
export function merged<First extends object | undefined, const Second extends object>(
  first: First,
  second: Second,
): Omit<NonNullable<First>, keyof Second> & Second {
  return Object.assign({}, first, second) as never;
}
