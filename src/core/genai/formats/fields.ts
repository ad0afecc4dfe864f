import { isObject, parseOrKeep } from '../../json/json.js';
import type { Billing } from '../billing.js';
import { MAIN_COUNTS, type Usage } from '../usage.js';

// A reply may hold any type under any key. These read a value as the type that is expected, or as absent.

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};
const MAX_NAME_LENGTH = 2048;

export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : NO_FIELDS;
}

/** A JSON body, given as text or bytes. Anything else has no fields. */
export function parseBody(body: unknown): Fields {
  const isBytes = ArrayBuffer.isView(body) || body instanceof ArrayBuffer;
  const text = isBytes ? new TextDecoder().decode(body as Uint8Array) : body;
  return fieldsOf(typeof text === 'string' ? parseOrKeep(text) : undefined);
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** An id, a model, a tier or the like, which is recorded with content off too. */
export function nameOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' && value.length <= MAX_NAME_LENGTH ? value : undefined;
}

export function namesOf(values: readonly unknown[]): string[] | undefined {
  const names = values.map(nameOf).filter((name) => name !== undefined);
  return names.length > 0 ? names : undefined;
}

export function amountOf(value: unknown): number | undefined {
  return Number.isFinite(value) && (value as number) >= 0 ? (value as number) : undefined;
}

export function countOf(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? amountOf(value) : undefined;
}

/** For the rarer counts, whose zeros would only fill spans. */
export function positive(value: unknown): number | undefined {
  return countOf(value) || undefined;
}

/** Servers and SDKs fill in zeros where they know nothing. */
export function unlessEmpty(usage: Usage): Usage | undefined {
  return MAIN_COUNTS.some((count) => usage[count]) ? usage : undefined;
}

/** Adds counts that stand outside the usage block. */
export function withCounts(billing: Billing, counts: Usage): Billing {
  if (billing.usage) Object.assign(billing.usage, counts);
  return billing;
}

/** The error object of any provider. */
export function errorOf(value: unknown): Error | undefined {
  if (!value) return undefined;
  const { message = value, type, status, code } = fieldsOf(value);
  const name = nameOf(type) ?? nameOf(status) ?? nameOf(code) ?? 'Error';
  return Object.assign(new Error(textOf(message)), { name });
}

/** The entry of a choice, block or tool call that a stream tells of in pieces. */
export function entryAt<Entry>(entries: Map<unknown, Entry>, index: unknown, create: () => Entry): Entry {
  const key = index ?? 0;
  if (!entries.has(key)) entries.set(key, create());
  return entries.get(key) as Entry;
}
