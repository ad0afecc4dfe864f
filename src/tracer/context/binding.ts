import { trace } from '@opentelemetry/api';
import { globalKey } from '../runtime/globals.js';
import { currentBudget, enclosingSpan, type LabelAttributes } from './ambient.js';
import type { BudgetMeter } from './budget.js';
import type { Policy } from './policy.js';

/** What the first processor leaves on a span when it starts. Nothing else writes to it. */
export interface Binding {
  readonly policy: Policy;
  readonly orgId: string | undefined;
  /** Whether the tenant came from `withOrg`. */
  readonly scoped: boolean;
  readonly labels: LabelAttributes | undefined;
  readonly budget: BudgetMeter | undefined;
  /** `performance.now()` at the start. */
  readonly openedAt: number;
  /** One object for all the spans of an agent run; undefined outside any. It says whether the recorder began the run. */
  readonly run: { readonly recorded: boolean } | undefined;
}

const BINDING = globalKey('binding');
type Bound = Record<symbol, Binding | undefined>;

export function bindingOf(span: object | undefined): Binding | undefined {
  return (span as Bound | undefined)?.[BINDING];
}

/** That of the span that the calling code runs in. */
export function bindingHere(): Binding | undefined {
  return bindingOf(enclosingSpan()?.span ?? trace.getActiveSpan());
}

/** A run keeps its tenant, labels and budget wherever its stream is read. Only a scope entered from within it changes them. */
export function inheritsFrom(
  parent: Binding | undefined,
  scope: { readonly enteredIn: object | undefined } | undefined,
  startsRun: boolean,
): parent is Binding {
  return parent?.run !== undefined && !(scope && (startsRun || scope.enteredIn === parent.run));
}

/** The budget of a span that is starting. */
export function budgetFor(parent: Binding | undefined, startsRun: boolean): BudgetMeter | undefined {
  const scope = currentBudget();
  return inheritsFrom(parent, scope, startsRun) ? parent.budget : scope?.meter;
}

export function budgetHere(): BudgetMeter | undefined {
  return budgetFor(bindingHere(), false);
}

export function bind(span: object, binding: Binding): void {
  (span as Bound)[BINDING] = binding;
}
