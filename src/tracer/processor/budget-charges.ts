import { ROOT_CONTEXT, type Span, trace } from '@opentelemetry/api';
import type { FinishedSpan } from '../../core/otlp/span.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import type { BudgetMeter } from '../context/budget.js';
import { violationUnder } from '../recorder/budget-check.js';
import { recordingOf } from '../recorder/recording.js';
import { SCOPE_NAME, Source } from '../recorder/source.js';

/** Charges spans to their budgets. That waits until they have been counted once and priced. */
export class BudgetCharges {
  readonly #due = new WeakMap<SpanView, { span: FinishedSpan; budget: BudgetMeter }>();

  expect(view: SpanView, span: FinishedSpan, budget: BudgetMeter): void {
    this.#due.set(view, { span, budget });
  }

  settle(view: SpanView): void {
    const due = this.#due.get(view);
    if (!due) return;
    const { span, budget } = due;
    const source = recordingOf(span)?.source ?? new Source({ framework: SCOPE_NAME });
    // Under the call, the violation has the call's run and tenant.
    const context = trace.setSpan(ROOT_CONTEXT, span as unknown as Span);
    budget.settle(span, view.attributes, violationUnder(source, { context }));
  }
}
