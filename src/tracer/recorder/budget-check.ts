import { Spanledger } from '../../core/events/attributes.js';
import type { PlannedCall, PriceBook } from '../../core/pricing/price-book.js';
import { budgetHere } from '../context/binding.js';
import type { CallEstimate, RecordViolation } from '../context/budget.js';
import { guarded } from '../runtime/problems.js';
import { Activity, type Placement, type SpanOwner } from './activity.js';

const CHARACTERS_A_TOKEN = 4;
/** A higher cap is mostly a client's default, and holding all of it would end a budget that is hardly touched. */
const MAX_HELD_OUTPUT_TOKENS = 4096;
/** A file's bytes say little of its tokens. */
const FILE_TEXT = /[\w+/=-]{4000,}/g;
const FILE_CHARACTERS = 4000;

type Plan = Omit<Partial<PlannedCall>, 'inputTokens'>;

/** What a call may use, from the size of its request and its cap on output. */
export function estimateCall(plan: Plan, request: unknown, prices: PriceBook | undefined): CallEstimate {
  const { model, maxOutputTokens: cap } = plan;
  // Clients spell "no cap" as null or -1 too.
  const outputCap = typeof cap === 'number' && cap > 0 ? cap : Infinity;
  const text = (JSON.stringify(request) ?? '').replace(FILE_TEXT, (file) => file.slice(0, FILE_CHARACTERS));
  const inputTokens = Math.ceil(text.length / CHARACTERS_A_TOKEN);
  const withOutput = (maxOutputTokens: number): CallEstimate => ({
    tokens: inputTokens + maxOutputTokens,
    usd: model ? prices?.estimate({ ...plan, model, inputTokens, maxOutputTokens }) : undefined,
  });
  return { ...withOutput(Math.min(outputCap, MAX_HELD_OUTPUT_TOKENS)), ofPrompt: withOutput(0) };
}

export function violationUnder(owner: SpanOwner, placement?: Placement): RecordViolation {
  return ({ unit, limit, spent }) =>
    guarded('A budget', () => {
      const activity = new Activity(owner, { name: 'violation budget', kind: 'violation' }, { placement });
      activity.set(Spanledger.guardrailName, 'budget');
      activity.set(Spanledger.budgetUnit, unit);
      activity.set(Spanledger.budgetLimit, limit);
      activity.set(Spanledger.budgetSpent, spent);
      activity.end({ endMillis: activity.startMillis });
    });
}

/** Why the calling code may not send a model call now, if it may not. */
export function budgetRefusal(owner: SpanOwner, isHeld?: boolean): Error | undefined {
  return budgetHere()?.refusal(violationUnder(owner), isHeld);
}
