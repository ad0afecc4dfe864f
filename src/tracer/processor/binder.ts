import { performance } from 'node:perf_hooks';
import type { Span } from '@opentelemetry/api';
import { type Kind, Spanledger } from '../../core/events/attributes.js';
import { type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { bind, bindingOf } from '../context/binding.js';
import type { Policy } from '../context/policy.js';
import { tenantFor } from '../context/tenant.js';

/** Gives a span that is starting its tenant, its run and the processor's policy. */
export function bindSpan(
  span: Span & OpenSpan,
  parentSpan: Span | undefined,
  policy: Policy,
  defaultOrgId: string | undefined,
): void {
  const kind = span.attributes[Spanledger.kind] as Kind | undefined;
  const parent = bindingOf(parentSpan);
  const { orgId, scoped } = tenantFor(parent, kind, defaultOrgId);
  const isAgentSpan = statedKind(span) !== undefined;
  const inherited = kind !== 'run' && parent?.orgId === orgId ? parent?.run : undefined;
  bind(span, { policy, orgId, scoped, openedAt: performance.now(), run: inherited ?? (isAgentSpan ? {} : undefined) });
  if (orgId !== undefined && (scoped || isAgentSpan)) span.setAttribute(Spanledger.orgId, orgId);
}

/** An ordinary span keeps everything, except a tenant that `withOrg` did not give it. */
export function withBoundTenant(span: FinishedSpan): FinishedSpan {
  const binding = bindingOf(span);
  const orgId = binding?.scoped ? binding.orgId : undefined;
  if (span.attributes[Spanledger.orgId] === orgId) return span;
  const view = new SpanView(span);
  if (orgId === undefined) view.remove(Spanledger.orgId);
  else view.attributes[Spanledger.orgId] = orgId;
  return view;
}
