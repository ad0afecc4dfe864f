import type { BudgetUnit, BudgetViolation } from '../context/budget.js';

const NAME = 'BudgetExceededError';

/** What `withBudget` rejects with, and the reason of its signal. */
export class BudgetExceededError extends Error implements BudgetViolation {
  override readonly name = NAME;
  /** Which of the limits ended the budget. */
  readonly unit: BudgetUnit;
  readonly limit: number;
  /** By the calls that had ended at that moment. */
  readonly spent: number;

  constructor({ unit, limit, spent }: BudgetViolation, why: string) {
    const amount = (value: number): string => (unit === 'usd' ? `$${value}` : `${value} ${unit}`);
    super(`The budget of ${amount(limit)} has ended, with ${amount(spent)} spent: ${why}`);
    this.unit = unit;
    this.limit = limit;
    this.spent = spent;
  }

  /** The error may come from another copy of this package, such as another bundle's. */
  static override [Symbol.hasInstance](error: unknown): boolean {
    return error instanceof Error && error.name === NAME;
  }
}
