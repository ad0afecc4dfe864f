import { modelNameOf } from '../../core/events/readers.js';
import type { SpanAttributes } from '../../core/events/span-record.js';
import { roundMoney } from '../../core/pricing/rates.js';
import type { BudgetMeter, BudgetUnit, CallEstimate, RecordViolation } from '../context/budget.js';
import { BudgetExceededError } from './error.js';
import { spendOf } from './spend.js';

/** At least one must be given. */
export interface BudgetLimits {
  usd?: number;
  /** Input and output together. */
  tokens?: number;
  calls?: number;
}

type Amounts = Record<BudgetUnit, number>;

const UNITS: readonly BudgetUnit[] = ['usd', 'tokens', 'calls'];
/** Held for a call whose rates are not known yet: about what a large model's output costs. */
const UNKNOWN_USD_A_TOKEN = 10 / 1e6;

/** Keeps one `withBudget`'s books. Whatever it is told, it passes on to the budget around it. */
export class Budget implements BudgetMeter {
  readonly signal: AbortSignal;
  readonly #limits: BudgetLimits;
  readonly #outer: BudgetMeter | undefined;
  readonly #controller = new AbortController();
  readonly #spent: Amounts = { usd: 0, tokens: 0, calls: 0 };
  readonly #held: Amounts = { usd: 0, tokens: 0, calls: 0 };
  readonly #holds = new Map<object, CallEstimate>();
  #ended = false;

  constructor(limits: BudgetLimits, outer: BudgetMeter | undefined) {
    this.#limits = { ...limits };
    this.#outer = outer;
    const { signal } = this.#controller;
    this.signal = outer ? AbortSignal.any([outer.signal, signal]) : signal;
  }

  refusal(record: RecordViolation, isHeld = false): Error | undefined {
    this.#outer?.refusal(record, isHeld);
    for (const unit of UNITS) {
      const limit = this.#limits[unit] ?? Infinity;
      const held = this.#held[unit];
      if (this.#spent[unit] >= limit) this.#end(unit, 'nothing is left for another call', record);
      else if (!isHeld && roundMoney(this.#spent[unit] + held) >= limit) {
        this.#end(unit, `the ${this.#holds.size} call(s) in flight are expected to use the rest`, record);
      }
    }
    return this.signal.reason;
  }

  hold(call: object, estimate: CallEstimate): void {
    this.#outer?.hold(call, estimate);
    this.#release(call);
    this.#holds.set(call, estimate);
    add(this.#held, amountsOf(estimate), 1);
  }

  settle(call: object, attributes: SpanAttributes, record: RecordViolation): void {
    this.#outer?.settle(call, attributes, record);
    const spend = spendOf(attributes, this.#release(call));
    if (!spend) return;
    add(this.#spent, spend, 1);
    for (const unit of UNITS) {
      const limit = this.#limits[unit];
      if (limit === undefined) continue;
      if (this.#spent[unit] > limit) this.#end(unit, 'its limit was passed', record);
      else if (spend[unit] === undefined) this.#end(unit, whyUnknown(spend.tokens, attributes), record);
    }
  }

  #release(call: object): CallEstimate | undefined {
    const estimate = this.#holds.get(call);
    this.#holds.delete(call);
    if (estimate) add(this.#held, amountsOf(estimate), -1);
    return estimate;
  }

  #end(unit: BudgetUnit, why: string, record: RecordViolation): void {
    if (this.#ended || this.signal.aborted) return;
    this.#ended = true;
    const error = new BudgetExceededError({ unit, limit: this.#limits[unit] as number, spent: this.#spent[unit] }, why);
    // Before the abort, whose listeners may end the run that the violation belongs to.
    record(error);
    this.#controller.abort(error);
  }
}

function amountsOf({ tokens, usd = tokens * UNKNOWN_USD_A_TOKEN }: CallEstimate): Amounts {
  return { calls: 1, tokens, usd };
}

function add(total: Amounts, part: Partial<Amounts>, sign: 1 | -1): void {
  total.calls += sign * (part.calls ?? 0);
  total.tokens += sign * (part.tokens ?? 0);
  total.usd = roundMoney(total.usd + sign * (part.usd ?? 0));
}

function whyUnknown(tokens: number | undefined, attributes: SpanAttributes): string {
  const model = JSON.stringify(modelNameOf(attributes));
  if (tokens === undefined) return `a call to ${model} reported no usage`;
  return `${model} has no price. Give its rates in the processor's options, as prices: { ${model}: { input, output } }`;
}
