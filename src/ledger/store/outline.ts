import QuickLRU from 'quick-lru';
import { CONTENT_FIELDS, GenAi, Spanledger } from '../../core/events/attributes.js';
import { decodeSpan } from '../../core/events/decode.js';
import type { AgentEvent, EventOf } from '../../core/events/event.js';
import { runStatusOf } from '../../core/events/readers.js';
import type { Payload } from '../../core/events/schemas.js';
import { durationNanos, kindOf, type SpanRecord } from '../../core/events/span-record.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { StoredLine } from '../files/stored-line.js';
import { textOf } from '../files/text-of.js';
import type { Spend, SpendRow } from '../queries/spend/row.js';

const PREVIEW_LENGTH = 200;
const MAX_SHARED = 10_000;
const SUMMARISED = new Set(['agent.input', 'policy.violation', 'evaluation.result']);
// These give none of the summarised events, and the spend table has validated them already.
const PLAIN_KINDS = new Set([undefined, 'model', 'tool', 'step', 'state', 'handoff', 'guardrail']);

/** All that stays in memory of a span. The rest is read from `line` when someone looks. */
export interface Outline {
  readonly id: string;
  readonly parentId: string | undefined;
  /** The nearest agent span above, if that is not the parent. */
  readonly enclosingId: string | undefined;
  readonly line: StoredLine;
  readonly kind: string | undefined;
  readonly start: number;
  readonly duration: number;
  readonly labels: Labels;
  readonly conversation: string | undefined;
  readonly spend: (Spend & { judge: boolean }) | undefined;
  readonly highlights: Highlights | undefined;
}

/** What many spans have in common, and so share. */
export interface Labels {
  readonly name: string;
  readonly status: string;
  readonly org?: string;
  readonly agent?: string;
  readonly framework?: string;
  /** Our recorder marks its runs, so its other agents are known to be inside one. */
  readonly recorded: boolean;
  readonly workflow: boolean;
  readonly hasContent: boolean;
}

interface Highlights {
  preview?: string;
  violation?: boolean;
  evaluation?: Pick<Payload<'evaluation.result'>['evaluation'], 'name' | 'node_key' | 'score'>;
}

export const startOf = ({ startTime }: SpanRecord): number => startTime[0] * 1e3 + startTime[1] / 1e6;
export const durationOf = (span: SpanRecord): number => Math.max(0, durationNanos(span) / 1e6);
export const timeOf = (event: EventOf<string, unknown>): number => Number(event.timestamp_ns) / 1e6;

/** The inspector cannot have the application's schemas, so it shows the custom events that the processor accepted. */
export function eventsOf(span: SpanRecord, wants?: (type: string) => boolean): AgentEvent[] {
  return decodeSpan(span, { trustCustomEvents: true, wants }).events as AgentEvent[];
}

export class Outliner {
  readonly #labels = new QuickLRU<string, Labels>({ maxSize: MAX_SHARED });
  readonly #texts = new QuickLRU<string, string>({ maxSize: MAX_SHARED });

  outline(span: OtlpSpan, line: StoredLine, spend: SpendRow | undefined): Outline {
    const kind = textOf(kindOf(span.attributes));
    return {
      id: span.spanId,
      parentId: this.#shared(span.parentSpanId),
      enclosingId: this.#shared(textOf(span.attributes[Spanledger.enclosingSpanId])),
      line,
      kind,
      start: startOf(span),
      duration: durationOf(span),
      labels: this.#labelsOf(span),
      conversation: this.#shared(textOf(span.attributes[GenAi.conversationId])),
      spend: spend && withoutNames(spend),
      highlights: PLAIN_KINDS.has(kind) ? undefined : highlightsOf(span),
    };
  }

  #shared(text: string | undefined): string | undefined {
    return text === undefined ? undefined : share(this.#texts, text, text);
  }

  #labelsOf(span: OtlpSpan): Labels {
    const { attributes } = span;
    const labels = {
      name: span.name,
      status: textOf(runStatusOf(span)) ?? 'incomplete',
      org: textOf(attributes[Spanledger.orgId]),
      agent: textOf(attributes[GenAi.agentName]),
      framework: textOf(attributes[Spanledger.framework]),
      recorded: attributes[Spanledger.runStatus] !== undefined,
      workflow: attributes[Spanledger.subtype] === 'trace',
      hasContent: hasContent(span),
    };
    return share(this.#labels, JSON.stringify(Object.values(labels)), labels);
  }
}

/** The recent value with this key, so that equal ones take memory once. */
function share<Value>(recent: QuickLRU<string, Value>, key: string, value: Value): Value {
  const known = recent.get(key);
  if (known !== undefined) return known;
  recent.set(key, value);
  return value;
}

/** The names are in the labels already, and are over half of a row's size. */
function withoutNames({ org, agent, model, day, ...figures }: SpendRow): Outline['spend'] {
  return figures;
}

function hasContent({ attributes, status }: OtlpSpan): boolean {
  for (const key in attributes) if (CONTENT_FIELDS.has(key)) return true;
  return Boolean(status.message) && kindOf(attributes) !== undefined;
}

function highlightsOf(span: OtlpSpan): Highlights | undefined {
  for (const { event_type: type, payload } of eventsOf(span, (type) => SUMMARISED.has(type))) {
    if (type === 'policy.violation') return { violation: true };
    if (type === 'evaluation.result') {
      const { name, node_key, score, success } = payload.evaluation;
      return { evaluation: { name, node_key, score: success ? score : undefined } };
    }
    if (type === 'agent.input' && payload.content.message) {
      // A slice would keep the whole prompt alive; bytes make a copy.
      return { preview: Buffer.from(payload.content.message.slice(0, PREVIEW_LENGTH)).toString() };
    }
  }
  return undefined;
}
