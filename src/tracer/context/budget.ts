import type { SpanAttributes } from '../../core/events/span-record.js';

export type BudgetUnit = 'usd' | 'tokens' | 'calls';

/** The limit that ended a budget, and the spend in the same unit. */
export interface BudgetViolation {
  readonly unit: BudgetUnit;
  readonly limit: number;
  readonly spent: number;
}

/** Records the violation, if this step is the one that ends a budget. */
export type RecordViolation = (violation: BudgetViolation) => void;

/** What a call is expected to use. `usd` is undefined if its model has no known rates. */
export interface CallEstimate {
  readonly tokens: number;
  readonly usd: number | undefined;
  /** The same without any output. */
  readonly ofPrompt?: CallEstimate;
}

/** A budget, with those around it, as the recorder and the processor see it. A call is known by its span. */
export interface BudgetMeter {
  /** Aborts when this budget ends, or one around it. */
  readonly signal: AbortSignal;
  /** Why no further call may be sent, if none may. `isHeld` if the call has its hold already. */
  refusal(record: RecordViolation, isHeld?: boolean): Error | undefined;
  /** Sets an estimate aside until the call is settled, in place of any earlier one. */
  hold(call: object, estimate: CallEstimate): void;
  /** Releases a span's hold, and charges what its attributes say once it has been counted and priced. */
  settle(call: object, attributes: SpanAttributes, record: RecordViolation): void;
}
