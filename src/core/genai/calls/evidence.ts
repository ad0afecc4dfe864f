// What shows that two spans tell of one model call. Each test errs towards two calls.
import { hasCounts, type SpanFacts } from './facts.js';

/** How long after a call another layer may still tell of it. */
export const MAX_GAP_MILLIS = 5000;

/** The recorder's frameworks that stand at a provider's client, below any adapter. */
const CLIENT_LAYERS: ReadonlySet<unknown> = new Set(['fetch', 'bedrock_runtime']);

type Named = Pick<SpanFacts, 'model' | 'servedModel'>;

/** For a span with nothing but steps between it and a model span around it. `alone` if it is the only such span. */
export function sameWhenNested(outer: SpanFacts, inner: SpanFacts, alone: boolean): boolean {
  if (!mayMeet(outer, inner)) return false;
  // The AI SDK makes up an id for a reply without one, so only within one layer do two ids show two calls.
  if (outer.layer === inner.layer && differInId(outer, inner)) return false;
  if (sameId(outer, inner) || sameCounts(outer, inner)) return true;
  if (!alone || (outer.embeds !== inner.embeds && outer.saysModel && inner.saysModel)) return false;
  if (!hasCounts(outer) || !hasCounts(inner)) return true;
  // Layers differ on whether cached and thinking tokens count, but seldom on both.
  return !differInId(outer, inner) && (outer.input === inner.input || outer.output === inner.output);
}

/** For spans side by side: they share both counts, and a response id or else a model and a time. */
export function sameReply(one: SpanFacts, other: SpanFacts): boolean {
  if (!sameCounts(one, other) || differInId(one, other) || !mayStandBeside(one, other)) return false;
  if (sameId(one, other)) return overlap(one, other) || sameRequest(one, other);
  const together = during(one, other) || reportsAfter(one, other) || reportsAfter(other, one);
  return together && sameRequest(one, other) && sameModel(one, other);
}

/**
 * Weaker evidence, which a later span may overturn: a response id alone, since some servers repeat theirs, or the same
 * model at the same time, where the call failed or gave one of the spans no usage.
 */
export function sameAttempt(one: SpanFacts, other: SpanFacts): boolean {
  const bothCount = hasCounts(one) && hasCounts(other);
  const brokeOff = (one.failed || other.failed) && one.input === other.input;
  if ((bothCount && !brokeOff && !sameId(one, other)) || differInId(one, other) || !mayStandBeside(one, other))
    return false;
  if (sameId(one, other)) return overlap(one, other) || (!bothCount && sameRequest(one, other));
  const [outer, inner] = outerFirst(one, other);
  // A framework can reject a good reply. A failed request under a call that succeeded was an attempt of its own.
  if (inner.failed && !outer.failed) return false;
  if (Math.abs(one.endMillis - other.endMillis) > MAX_GAP_MILLIS || !sameRequest(one, other)) return false;
  return (reportsAfter(outer, inner) || during(one, other)) && sameModel(one, other);
}

/** Whether one ran during the other. Either may be the last to end. */
export function during(one: SpanFacts, other: SpanFacts): boolean {
  const [outer, inner] = outerFirst(one, other);
  return inner.startMillis <= outer.endMillis && middleOf(inner) >= outer.startMillis;
}

export function middleOf({ startMillis, endMillis }: SpanFacts): number {
  return (startMillis + endMillis) / 2;
}

/** Whether they name one model, whatever its maker's prefix or its date. */
export function sameModel(one: Named, other: Named): boolean {
  const names = namesOf(one);
  return namesOf(other).some((name) => names.includes(name));
}

export function namesModel({ model, servedModel }: Named): boolean {
  return (model ?? servedModel) !== undefined;
}

function namesOf({ model, servedModel }: Named): string[] {
  return [model, servedModel].filter((name): name is string => Boolean(name)).map(baseName);
}

function baseName(model: string): string {
  return model
    .slice(model.lastIndexOf('/') + 1)
    .toLowerCase()
    .replace(/[-@](\d{4}-?\d\d-?\d\d|latest)$/, '');
}

function mayMeet(one: SpanFacts, other: SpanFacts): boolean {
  if (one.orgId !== other.orgId) return false;
  if (one.origin === 'library' || other.origin === 'library') return true;
  // What one processor has decided stands.
  if (one.origin === 'finished' && other.origin === 'finished') {
    return one.writer !== undefined && other.writer !== undefined && one.writer !== other.writer;
  }
  // No two adapters see one call, but an adapter or `modelCall` may tell of what `traceFetch` saw.
  return isFramework(one) !== isFramework(other);
}

function mayStandBeside(one: SpanFacts, other: SpanFacts): boolean {
  if (one.layer === other.layer || !mayMeet(one, other)) return false;
  if (one.origin === 'library' || other.origin === 'library') return gap(one, other) <= MAX_GAP_MILLIS;
  if (one.origin === 'finished' && other.origin === 'finished') return sameId(one, other) && overlap(one, other);
  return overlap(one, other) || reportsAfter(one, other) || reportsAfter(other, one);
}

/** A span without a parent may belong to any trace, and one with a parent only to its own. */
function sameRequest(one: SpanFacts, other: SpanFacts): boolean {
  return one.traceId === other.traceId || !one.parentId || !other.parentId;
}

function sameId(one: SpanFacts, other: SpanFacts): boolean {
  return one.responseId !== undefined && one.responseId === other.responseId;
}

function differInId(one: SpanFacts, other: SpanFacts): boolean {
  return one.responseId !== undefined && other.responseId !== undefined && one.responseId !== other.responseId;
}

/** Anthropic and Bedrock count cached tokens apart from the input, and a layer may pass that on. */
function sameCounts(one: SpanFacts, other: SpanFacts): boolean {
  if (one.input === undefined || other.input === undefined || (one.output ?? 0) !== (other.output ?? 0)) return false;
  return one.input === other.input || one.input - (one.cached ?? 0) === other.input - (other.cached ?? 0);
}

function gap(one: SpanFacts, other: SpanFacts): number {
  return Math.max(one.startMillis - other.endMillis, other.startMillis - one.endMillis);
}

function overlap(one: SpanFacts, other: SpanFacts): boolean {
  return gap(one, other) <= 0;
}

/** `modelCall` without a latency marks the moment at which the application told of a call. */
function reportsAfter(report: SpanFacts, call: SpanFacts): boolean {
  if (!isFramework(report) || report.startMillis !== report.endMillis) return false;
  const delay = (report.toldAtMillis ?? report.endMillis) - call.endMillis;
  return delay >= 0 && delay <= MAX_GAP_MILLIS;
}

/** Whether an adapter or the application told of the call, as opposed to the client that made it. */
export function isFramework({ origin, layer }: SpanFacts): boolean {
  return origin !== 'library' && !CLIENT_LAYERS.has(layer);
}

function outerFirst(one: SpanFacts, other: SpanFacts): [SpanFacts, SpanFacts] {
  const isOuter = isFramework(one) === isFramework(other) ? one.startMillis <= other.startMillis : isFramework(one);
  return isOuter ? [one, other] : [other, one];
}
