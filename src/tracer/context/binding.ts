import { trace } from '@opentelemetry/api';
import { globalKey } from '../runtime/globals.js';
import { enclosingSpan, type LabelAttributes } from './ambient.js';
import type { Policy } from './policy.js';

/** What the first processor leaves on a span when it starts. Nothing else writes to it. */
export interface Binding {
  readonly policy: Policy;
  readonly orgId: string | undefined;
  /** Whether the tenant came from `withOrg`. */
  readonly scoped: boolean;
  readonly labels: LabelAttributes | undefined;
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

export function bind(span: object, binding: Binding): void {
  (span as Bound)[BINDING] = binding;
}
