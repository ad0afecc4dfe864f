import { type Context, context, isSpanContextValid, type Link, TraceFlags, trace } from '@opentelemetry/api';
import { currentTenant, type EnclosingSpan } from '../context/ambient.js';
import { bindingOf } from '../context/binding.js';

interface ParentSpan extends EnclosingSpan {
  readonly context: Context;
  readonly ended: boolean;
}

/** Where a span goes: under one of the recorder's, or wherever the calling code is. */
export interface SpanPlacement<Parent> {
  parent?: Parent;
  context: Context;
  links?: Link[];
}

/** Places a span by the calling code's context. An agent under a finished run or another tenant starts a run. */
export function placeSpan<Parent extends ParentSpan>(isAgent: boolean, parent?: Parent): SpanPlacement<Parent> {
  const active = context.active();
  if (!parent) return isAgent ? placeRun(active) : { context: active };
  const outer = bindingOf(parent.span);
  // The application may have opened a span of its own inside the parent.
  const inner = bindingOf(trace.getSpan(active));
  const under = inner && inner.run === outer?.run && inner.openedAt > parent.openedAt ? active : parent.context;
  const scope = currentTenant();
  const otherTenant = outer && scope && scope.enteredIn === outer.run && scope.orgId !== outer.orgId;
  return isAgent && (parent.ended || otherTenant) ? placeRun(under) : { parent, context: under };
}

/** Under a parent that will never be exported a run starts its own trace, so that a caller's header cannot thin it out. */
function placeRun(parentContext: Context): SpanPlacement<never> {
  const span = trace.getSpan(parentContext);
  const caller = span?.spanContext();
  if (!caller || !isSpanContextValid(caller) || caller.traceFlags & TraceFlags.SAMPLED || bindingOf(span)?.run) {
    return { context: parentContext };
  }
  return { context: trace.deleteSpan(parentContext), links: [{ context: caller }] };
}
