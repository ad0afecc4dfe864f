import { performance } from 'node:perf_hooks';
import type { Span } from '@opentelemetry/api';
import { LABEL_PREFIX, Spanledger } from '../../core/events/attributes.js';
import { type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { type Binding, bind, bindingOf, budgetFor } from '../context/binding.js';
import { labelsFor } from '../context/labels.js';
import type { Policy } from '../context/policy.js';
import { tenantFor } from '../context/tenant.js';
import { attributesOf } from '../recorder/recording.js';

/** Gives a span that is starting its tenant, labels, budget and run, and the processor's policy. */
export function bindSpan(
  span: Span & OpenSpan,
  parentSpan: Span | undefined,
  policy: Policy,
  defaultOrgId: string | undefined,
): void {
  const kind = attributesOf(span)[Spanledger.kind];
  const startsRun = kind === 'run';
  const parent = bindingOf(parentSpan);
  const { orgId, scoped } = tenantFor(parent, startsRun, defaultOrgId);
  const labels = labelsFor(parent, startsRun);
  const isAgentSpan = kind !== undefined || statedKind(span) !== undefined;
  const inherited = !startsRun && parent?.orgId === orgId ? parent?.run : undefined;
  const run = inherited ?? (isAgentSpan ? { recorded: kind !== undefined } : undefined);
  const budget = budgetFor(parent, startsRun);
  bind(span, { policy, orgId, scoped, labels, budget, openedAt: performance.now(), run });
  if (orgId !== undefined && (scoped || isAgentSpan)) span.setAttribute(Spanledger.orgId, orgId);
  if (labels) span.setAttributes(labels);
}

/** The binding decides, so that baggage or attributes copied onto a span cannot label it. */
export function stampLabels(view: SpanView, binding: Binding | undefined): void {
  for (const key in view.attributes) if (isForgedLabel(key, binding)) view.remove(key);
  if (binding?.labels) Object.assign(view.attributes, binding.labels);
}

/** An ordinary span keeps everything, except a tenant or label that `withOrg` or `withLabels` did not give it. */
export function asBound(span: FinishedSpan): FinishedSpan {
  const binding = bindingOf(span);
  const orgId = binding?.scoped ? binding.orgId : undefined;
  const labelled = binding?.labels || Object.keys(span.attributes).some((key) => isForgedLabel(key, binding));
  if (span.attributes[Spanledger.orgId] === orgId && !labelled) return span;
  const view = new SpanView(span);
  if (orgId === undefined) view.remove(Spanledger.orgId);
  else view.attributes[Spanledger.orgId] = orgId;
  stampLabels(view, binding);
  return view;
}

function isForgedLabel(key: string, binding: Binding | undefined): boolean {
  return key.startsWith(LABEL_PREFIX) && binding?.labels?.[key] === undefined;
}
