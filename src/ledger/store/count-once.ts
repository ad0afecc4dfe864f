import type { CountedCall } from '../../core/genai/calls/choose.js';
import { countCalls } from '../../core/genai/calls/count-calls.js';
import { joinCharges } from './charge.js';
import type { Outline } from './outline.js';

/** Leaves the charge of each call on the one span that names it. It changes the outlines. */
export function countOnce(spans: ReadonlyMap<string, Outline>): void {
  const { calls, dropped, inherited } = countCalls(spans.values());
  const spanOf = (id: string): Outline => spans.get(id) as Outline;
  for (const [id, facts] of inherited) Object.assign(spanOf(id), facts);
  for (const call of calls) if (call.repeats.length > 0) joinCall(call, spanOf);
  for (const id of dropped) uncount(spanOf(id));
}

function joinCall(call: CountedCall, spanOf: (id: string) => Outline): void {
  const [named, billed] = [spanOf(call.named), spanOf(call.billed)];
  const emitted = named.emitted !== undefined;
  if (named !== billed) {
    named.charge =
      named.charge && billed.charge
        ? joinCharges(named.charge, billed.charge, emitted)
        : (billed.charge ?? named.charge);
  }
  for (const repeat of call.repeats.map(spanOf)) {
    if (emitted) repeat.charge = undefined;
    else uncount(repeat);
  }
  if (named === billed || emitted) return;
  named.gives = 'model.invoke';
  if (named.charge?.usage) Object.assign(billed, { isRepeat: false, gives: 'cost.record', repeatOf: named.spanId });
}

function uncount(span: Outline): void {
  span.charge = undefined;
  span.isRepeat = true;
}
