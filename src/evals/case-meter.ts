import { Spanledger, UNAVAILABLE } from '../core/events/attributes.js';
import type { SpanAttributes } from '../core/events/span-record.js';
import { roundMoney } from '../core/pricing/rates.js';
import { spendOf } from '../tracer/budgets/spend.js';
import { withAmbient } from '../tracer/context/ambient.js';
import { bindingHere, budgetHere } from '../tracer/context/binding.js';
import type { BudgetMeter, CallEstimate, RecordViolation } from '../tracer/context/budget.js';

export type Dollars = number | typeof UNAVAILABLE;

export const addDollars = (one: Dollars, other: Dollars): Dollars =>
  one === UNAVAILABLE || other === UNAVAILABLE ? UNAVAILABLE : roundMoney(one + other);

/** Adds up one case's spend. It is a budget without limits, and so hears of each span once it is counted and priced. */
export class CaseMeter implements BudgetMeter {
  readonly #outer = budgetHere();
  readonly signal: AbortSignal = this.#outer?.signal ?? new AbortController().signal;
  /** Whether the record shows an agent of this case that did not succeed, as the root of its run. */
  recordedFailure = false;
  /** Undefined until a span has come: without a processor, nothing is known of the cost. */
  #spent: Record<'agents' | 'judges', Dollars> | undefined;

  measure<T>(work: () => T): T {
    return withAmbient({ budget: { meter: this, enteredIn: bindingHere()?.run } }, work);
  }

  spentBy(who: 'agents' | 'judges'): Dollars {
    return this.#spent?.[who] ?? UNAVAILABLE;
  }

  refusal(record: RecordViolation, isHeld?: boolean): Error | undefined {
    return this.#outer?.refusal(record, isHeld);
  }

  hold(call: object, estimate: CallEstimate): void {
    this.#outer?.hold(call, estimate);
  }

  settle(call: object, attributes: SpanAttributes, record: RecordViolation): void {
    this.#outer?.settle(call, attributes, record);
    this.#spent ??= { agents: 0, judges: 0 };
    const isRun = attributes[Spanledger.kind] === 'run';
    if (isRun && attributes[Spanledger.runStatus] !== 'succeeded') this.recordedFailure = true;
    const spend = spendOf(attributes, undefined);
    if (!spend) return;
    const who = attributes[Spanledger.purpose] === 'evaluation' ? 'judges' : 'agents';
    const usd = attributes[Spanledger.estimateUsd] === undefined ? spend.usd : undefined;
    this.#spent[who] = addDollars(this.#spent[who], usd ?? UNAVAILABLE);
  }
}
