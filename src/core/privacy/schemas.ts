import { isObject, type Json, type JsonObject, sameJson } from '../json/json.js';
import { toJson } from '../json/snapshot.js';

export interface Issue {
  code?: string;
  path: readonly PropertyKey[];
  message: string;
}

interface Schema {
  safeParse(value: unknown): { success: boolean; data?: unknown };
}

/** Zod words these from the schema alone. Its other messages, and a refinement's, can quote the payload. */
const WORDED_FROM_SCHEMA = /^(invalid_(type|format|string|value|union)|too_(small|big)|not_multiple_of)$/;
const MAX_FIELDS_TRIED = 100;

const fieldNames = new WeakMap<object, Set<unknown>>();

/** Says what is wrong and where, in the schema's words only: a payload's own keys can be content. */
export function describeIssue({ code = '', path, message }: Issue, schema: object): string {
  const declared = fieldNames.get(schema) ?? declaredNames(schema);
  fieldNames.set(schema, declared);
  const steps = path.map((step) => (typeof step === 'number' || declared.has(step) ? String(step) : '*'));
  const fault = code === 'unrecognized_keys' ? 'has a field that its schema lacks' : 'fails a check of its schema';
  return `${['payload', ...steps].join('.')}: ${WORDED_FROM_SCHEMA.test(code) ? message : fault}`;
}

/** Removes, in place, the fields of a valid payload that its schema strips. The others stay as they were given. */
export function removeStrippedFields(payload: Json, schema: Schema): void {
  const parse = (): Json | undefined => {
    const { success, data } = schema.safeParse(payload);
    return success ? toJson(data) : undefined;
  };
  const output = parse();
  const missing = fieldsMissingFrom(output, payload);
  if (missing.length === 0) return;
  // A default may be a new id or time at each parse.
  const repeatable = sameJson(parse(), output);
  const unaffected = (): boolean => (repeatable ? sameJson(parse(), output) : parse() !== undefined);
  for (const { holder, key } of missing) delete holder[key];
  if (unaffected() || missing.length > MAX_FIELDS_TRIED) return;
  // A transform has renamed some, so each is tried on its own.
  for (const { holder, key, value } of missing) holder[key] = value;
  for (const { holder, key, value } of missing) {
    delete holder[key];
    if (!unaffected()) holder[key] = value;
  }
}

function fieldsMissingFrom(output: unknown, given: Json): { holder: JsonObject; key: string; value: Json }[] {
  if (typeof given !== 'object' || given === null) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    const isKept = typeof output === 'object' && output !== null && Object.hasOwn(output, key);
    const below = fieldsMissingFrom(isKept ? (output as JsonObject)[key] : undefined, value);
    return isKept || Array.isArray(given) ? below : [{ holder: given, key, value }, ...below];
  });
}

/** The field names of every object in a schema. Zod 4 keeps a definition in `_zod.def`, and Zod 3 in `_def`. */
function declaredNames(schema: object): Set<unknown> {
  const names = new Set<unknown>();
  const parts = new Set<unknown>([schema]);
  for (const part of parts) {
    if (!isObject(part)) continue;
    const definition = isObject(part._zod) ? part._zod.def : part._def;
    if (!isObject(definition)) continue;
    const shape = isObject(part.shape) ? part.shape : {};
    for (const name of Object.keys(shape)) names.add(name);
    for (const inner of [...Object.values(shape), ...Object.values(definition).flat()]) parts.add(inner);
  }
  return names;
}
