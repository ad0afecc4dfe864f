import { LABEL_PREFIX, USER_ID } from '../../core/events/attributes.js';
import { isPlainObject } from '../../core/options.js';
import type { Report } from '../../core/problem.js';
import { reportToAll } from '../runtime/problems.js';
import { currentLabels, type LabelAttributes, withAmbient } from './ambient.js';
import { type Binding, bindingHere, inheritsFrom } from './binding.js';

const MAX_LABELS = 16;
const MAX_VALUE_LENGTH = 256;
const KEY = /^[A-Za-z][\w.-]{0,63}$/;

/** An empty value, `null` or `undefined` removes a label that was set further out. */
export type Labels = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** Runs `work`, and all that it starts, with these labels on top of the current ones. A bad label is reported and left out. */
export function withLabels<T>(labels: Labels, work: () => T): T {
  const here = bindingHere();
  const attributes = merged(labelsFor(here, false), labels, here?.policy.report ?? reportToAll);
  return withAmbient({ labels: { attributes, enteredIn: here?.run } }, work);
}

/** The labels of a span that is starting. */
export function labelsFor(parent: Binding | undefined, startsRun: boolean): LabelAttributes | undefined {
  const scope = currentLabels();
  return inheritsFrom(parent, scope, startsRun) ? parent.labels : scope?.attributes;
}

function merged(outer: LabelAttributes | undefined, labels: Labels, report: Report): LabelAttributes | undefined {
  if (!isPlainObject(labels)) {
    report('invalid_option', 'withLabels takes an object of labels');
    return outer;
  }
  const byAttribute = new Map(Object.entries(outer ?? {}));
  byAttribute.delete(USER_ID);
  for (const [key, value] of Object.entries(labels)) {
    // Even if the new value is refused: the outer one would put the spend on someone else.
    byAttribute.delete(LABEL_PREFIX + key);
    if (value === undefined || value === null || value === '') continue;
    const problem = byAttribute.size < MAX_LABELS ? labelProblem(key, value) : `there are ${MAX_LABELS} labels already`;
    if (problem) report('invalid_option', `withLabels left a label out: ${problem}`);
    else byAttribute.set(LABEL_PREFIX + key, String(value));
  }
  const user = byAttribute.get(`${LABEL_PREFIX}user`);
  if (user !== undefined) byAttribute.set(USER_ID, user);
  return Object.fromEntries(byAttribute);
}

/** Why `withLabels` would leave this label out, if it would. */
export function labelProblem(key: string, value: unknown): string | undefined {
  if (!KEY.test(key)) return 'a key is a letter and up to 63 more letters, digits, dots, dashes or underscores';
  const text = typeof value === 'object' || typeof value === 'function' ? undefined : String(value);
  if (text !== undefined && text.length <= MAX_VALUE_LENGTH && text.isWellFormed()) return undefined;
  return `${key} must be a number, a boolean or a string of up to ${MAX_VALUE_LENGTH} characters`;
}
