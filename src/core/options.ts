import * as z from 'zod/mini';

/** What an option accepts, and the words that finish "NAME must be …". */
export type OptionRule = readonly [schema: z.ZodMiniType, expected: string];

/** A rule for each option of a type. Options may be left out unless they are named in `required`. */
export type OptionRules<Options> = Record<keyof Options, OptionRule>;

/** Not a `Map`, `Headers`, `URL` or function, whose contents would pass for no options at all. */
export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';

export const Rule = {
  any: [z.unknown(), 'anything'],
  boolean: [z.boolean(), 'true or false'],
  string: [z.string(), 'a string'],
  name: [z.string().check(z.regex(/\S/)), 'a non-empty string'],
  function: [z.custom((value) => typeof value === 'function'), 'a function'],
  atLeastOne: [z.custom((value) => typeof value === 'number' && value >= 1), 'a number of at least 1'],
  /** An instance of someone else's class, known by a method since the class may come in several copies. */
  withMethod: (method: string, expected: string): OptionRule => [
    z.custom((value) => typeof Object(value)[method] === 'function'),
    expected,
  ],
} as const;

/** Makes a function that says what is wrong with an object of options, or undefined if nothing is. */
export function optionsChecker<Options>(
  owner: string,
  rules: OptionRules<Options>,
  required: readonly (keyof Options)[] = [],
): (options: unknown) => string | undefined {
  const names = Object.keys(rules) as (keyof Options & string)[];
  const fields = names.map((name) => [name, required.includes(name) ? rules[name][0] : z.optional(rules[name][0])]);
  let schema: z.ZodMiniType | undefined;
  return (options) => {
    if (!isPlainObject(options)) return `${owner} takes an object of options: ${names.join(', ')}`;
    // Compiled on first use, to keep the import quick.
    schema ??= z.compile(z.strictObject(Object.fromEntries(fields)));
    if (z.validate(schema, options)) return undefined;
    const issues = schema.safeParse(options).error?.issues ?? [];
    const unknown = issues.find((issue) => issue.code === 'unrecognized_keys' && issue.path.length === 0);
    if (unknown && 'keys' in unknown) return `${owner} has no option ${unknown.keys[0]}; it takes ${names.join(', ')}`;
    const name = issues[0]?.path[0] as keyof Options & string;
    return `${owner}: ${name} must be ${rules[name][1]}`;
  };
}

/** Throws a TypeError at setup, for a misspelt option too: a lost `redact` or `url` would leak. */
export function checkOptions<Options>(
  owner: string,
  options: Options,
  rules: OptionRules<NoInfer<Options>>,
  required?: readonly (keyof NoInfer<Options>)[],
): void {
  const problem = optionsChecker<Options>(owner, rules, required)(options);
  if (problem) throw new TypeError(problem);
}
