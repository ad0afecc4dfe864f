import { AsyncLocalStorage } from 'node:async_hooks';
import type { Span } from '@opentelemetry/api';
import { merged } from '../../core/merged.js';
import { shared } from '../runtime/globals.js';
import type { BudgetMeter } from './budget.js';
import { startingHere } from './lazy-promise.js';

/** Labels as a span carries them. */
export type LabelAttributes = Readonly<Record<string, string>>;

interface LabelScope {
  readonly attributes: LabelAttributes | undefined;
  /** The run that was under way when they were set. */
  readonly enteredIn: object | undefined;
}

interface BudgetScope {
  readonly meter: BudgetMeter;
  /** The run that was under way when `withBudget` was called. */
  readonly enteredIn: object | undefined;
}

export interface TenantScope {
  /** Empty if the tenant was cleared. */
  readonly orgId: string;
  /** The run that was under way when `withOrg` was called. */
  readonly enteredIn: object | undefined;
  /** The labels that were set outside any tenant. */
  readonly outerLabels: LabelAttributes | undefined;
}

/** A span of the recorder's that the application's code can run inside. */
export interface EnclosingSpan {
  readonly span: Span;
  /** `performance.now()` at its start. */
  readonly openedAt: number;
}

interface Ambient {
  readonly tenant?: TenantScope;
  readonly labels?: LabelScope;
  readonly budget?: BudgetScope;
  readonly enclosing?: EnclosingSpan;
}

// One storage for all, since each one in use slows every promise on Node 20.
const storage = shared('ambient', () => new AsyncLocalStorage<Ambient>());
const finders = shared('finders', () => new Set<() => EnclosingSpan | undefined>());

export function currentTenant(): TenantScope | undefined {
  return storage.getStore()?.tenant;
}

export function currentLabels(): LabelScope | undefined {
  return storage.getStore()?.labels;
}

export function currentBudget(): BudgetScope | undefined {
  return storage.getStore()?.budget;
}

export function withAmbient<T>(change: Ambient, work: () => T): T {
  return storage.run(merged(storage.getStore(), change), () => startingHere(work()));
}

/** Lets an adapter say which of its tools or nodes the calling code runs in. The finder must be quick and not throw. */
export function addSpanFinder(find: () => EnclosingSpan | undefined): void {
  finders.add(find);
}

/** The innermost span, of any framework, that the calling code runs in. */
export function enclosingSpan(): EnclosingSpan | undefined {
  let innermost = storage.getStore()?.enclosing;
  for (const find of finders) {
    const found = find();
    if (found && (!innermost || found.openedAt > innermost.openedAt)) innermost = found;
  }
  return innermost;
}
