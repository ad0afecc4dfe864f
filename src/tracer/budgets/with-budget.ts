import * as z from 'zod/mini';
import { type OptionRule, optionsChecker } from '../../core/options.js';
import { withAmbient } from '../context/ambient.js';
import { bindingHere, budgetHere } from '../context/binding.js';
import { livePolicies } from '../context/policy.js';
import { reportToAll } from '../runtime/problems.js';
import { Budget, type BudgetLimits } from './budget.js';

/** How long aborted work may take to wind up. A client that was not given the signal may go on retrying for minutes. */
const WIND_UP_MILLIS = 1000;

const COUNT: OptionRule = [z.int().check(z.nonnegative()), 'a whole number of at least 0'];
const limitsProblem = optionsChecker<BudgetLimits>('withBudget', {
  usd: [z.number().check(z.nonnegative()), 'a number of at least 0'],
  tokens: COUNT,
  calls: COUNT,
});

/**
 * Caps the model calls of `work` and of all that it starts. When the budget ends, `signal` aborts, traced clients send
 * no more calls, and this rejects with a `BudgetExceededError`.
 */
export async function withBudget<T>(limits: BudgetLimits, work: (signal: AbortSignal) => T): Promise<Awaited<T>> {
  const problem = limitsProblem(limits);
  if (problem) throw new TypeError(problem);
  if (Object.values(limits).every((limit) => limit === undefined)) {
    throw new TypeError('withBudget needs at least one of usd, tokens and calls');
  }
  if (typeof work !== 'function') throw new TypeError('withBudget takes the work as a function');
  if (livePolicies.size === 0) reportToAll('no_processor', 'Without an AgentEventProcessor, withBudget stops nothing');

  const meter = new Budget(limits, budgetHere());
  const { signal } = meter;
  signal.throwIfAborted();
  const scope = { meter, enteredIn: bindingHere()?.run };
  try {
    return await untilWoundUp(signal, async () => withAmbient({ budget: scope }, () => work(signal)));
  } finally {
    // Clients wrap or swallow the refusal, so what the work itself returns or throws does not tell.
    signal.throwIfAborted();
  }
}

/** Settles as `work` does, or rejects a while after the signal has aborted. */
function untilWoundUp<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUpSoon = (): void => {
      timer = setTimeout(reject, WIND_UP_MILLIS, signal.reason);
    };
    signal.addEventListener('abort', giveUpSoon);
    void work()
      .then(resolve, reject)
      .finally(() => {
        signal.removeEventListener('abort', giveUpSoon);
        clearTimeout(timer);
      });
  });
}
