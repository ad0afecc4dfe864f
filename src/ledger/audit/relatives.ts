import { Spanledger } from '../../core/events/attributes.js';
import { isCall } from '../../core/events/call-numbers.js';
import { labelsOf } from '../../core/events/labels.js';
import { kindOf } from '../../core/events/span-record.js';
import { isFinished } from '../../core/genai/calls/facts.js';
import { nameOf } from '../../core/genai/libraries/spellings.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { senderOf } from '../store/outline.js';
import { type Findings, mismatched, type SpanSource, unverifiable, VERIFIED } from './findings.js';
import { IdTable, keyOf } from './id-table.js';
import { ownTenantOf } from './seals/leaf.js';
import { sealedCallOf } from './seals/sealed-call.js';

const NO_PARENT = unverifiable('the span above it is not in the input');
const NESTED = unverifiable('the tenant changes inside the run, as withOrg can make it');
const MOVED = mismatched(
  'the span above it has another tenant, and no number shows that the call was made for this one',
);
/** A field is 0 until a copy has told of it. */
const [FINISHED, RAW, LABELS, TENANT] = [0, 1, 2, 3];

/** A tenant's token may send any ids, so its spans are compared only with each other. */
const traceOf = (span: OtlpSpan): string => span.traceId + (senderOf(span) ?? '');

/** The children of one span that have one tenant. */
interface Children {
  first: SpanSource;
  count: number;
  /** Whether another tenant than that of the span above is a mismatch. */
  bound: boolean;
}

/** Compares each span with its copies, and its tenant with that of the span above it. */
export class Relatives {
  readonly #spans = new IdTable(4);
  readonly #tenants = new Map<string | undefined, number>();
  /** By the ids of the span that they wait for. */
  readonly #waiting = new Map<string, Children[]>();

  constructor(private readonly findings: Findings) {}

  /** Takes a span as it was read, and tells whether it is the first of its copies, raw or finished. */
  add(span: OtlpSpan, source: SpanSource): boolean {
    const { attributes, spanId } = span;
    const traceId = traceOf(span);
    // A waiting call, or a raw span without its content, is like neither kind of copy.
    if (attributes[Spanledger.standby] !== undefined) return true;
    const key = keyOf(traceId, spanId);
    const known = this.#spans.find(key);
    const row = known < 0 ? this.#spans.add(key) : known;
    const form = isFinished(attributes) ? FINISHED : RAW;
    const isNew = this.#spans.get(row, form) === 0;

    const labels = form === FINISHED ? labelsOf(attributes) : undefined;
    const call = sealedCallOf(span);
    const sameBill = this.#agrees(row, form, `${ownTenantOf(span)} ${call ? JSON.stringify(call) : ''}`);
    const sameLabels = !labels || this.#agrees(row, LABELS, JSON.stringify(labels));
    if (!isNew) {
      const other = sameBill ? 'other labels' : 'another tenant, time, model, usage or cost';
      this.findings.add(
        'copies',
        sameBill && sameLabels ? VERIFIED : mismatched(`an earlier copy has ${other}`),
        source,
      );
    } else if (form === FINISHED && source.org !== undefined) this.#addTenant(span, row, source);
    return isNew;
  }

  finish(): void {
    for (const { first, count } of [...this.#waiting.values()].flat())
      this.findings.add('tenants', NO_PARENT, first, count);
  }

  #agrees(row: number, field: number, text: string): boolean {
    const print = keyOf(text)[1] || 1;
    if (this.#spans.get(row, field) === 0) this.#spans.set(row, field, print);
    return this.#spans.get(row, field) === print;
  }

  #addTenant(span: OtlpSpan, row: number, source: SpanSource): void {
    const { attributes, spanId, parentSpanId } = span;
    const traceId = traceOf(span);
    if (!this.#tenants.has(source.org)) this.#tenants.set(source.org, this.#tenants.size + 1);
    this.#spans.set(row, TENANT, this.#tenants.get(source.org) as number);
    for (const children of this.#waiting.get(traceId + spanId) ?? []) this.#compare(children, row);
    this.#waiting.delete(traceId + spanId);

    const parentId = nameOf(attributes[Spanledger.enclosingSpanId]) ?? parentSpanId;
    if (parentId === undefined || kindOf(attributes) === 'run') return;
    const bound = isBound(attributes);
    const parent = this.#spans.find(keyOf(traceId, parentId));
    if (parent >= 0 && this.#spans.get(parent, TENANT) !== 0) {
      this.#compare({ first: source, count: 1, bound }, parent);
      return;
    }
    const waiting = this.#waiting.get(traceId + parentId) ?? [];
    const same = waiting.find((children) => children.first.org === source.org && children.bound === bound);
    if (same) same.count++;
    else this.#waiting.set(traceId + parentId, [...waiting, { first: source, count: 1, bound }]);
  }

  #compare({ first, count, bound }: Children, parent: number): void {
    const agrees = this.#tenants.get(first.org) === this.#spans.get(parent, TENANT);
    const verdict = agrees ? VERIFIED : bound ? MOVED : NESTED;
    this.findings.add('tenants', verdict, first, count);
  }
}

/** A `withOrg` inside a run changes the tenant too. A call's number tells that from a move, and other spans bill nothing. */
function isBound(attributes: OtlpSpan['attributes']): boolean {
  return isCall(attributes) && attributes[Spanledger.callWriter] === undefined;
}
