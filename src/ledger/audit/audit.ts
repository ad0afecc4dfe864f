import { Spanledger } from '../../core/events/attributes.js';
import { type AnyEvent, decodeSpan, eventTypesOf } from '../../core/events/decode.js';
import type { AgentEvent } from '../../core/events/event.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { isFinished } from '../../core/genai/calls/facts.js';
import { hashJson } from '../../core/json/hash.js';
import { normaliseSpan } from '../../core/normalise/span.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { LIST_PRICES } from '../store/outline.js';
import { Chains } from './chains.js';
import { checkCost } from './costs.js';
import {
  type Check,
  type Findings,
  mismatched,
  PARTIAL_HASH,
  type SpanSource,
  unverifiable,
  VERIFIED,
  type Verdict,
} from './findings.js';
import { Numbers } from './numbers.js';
import { Relatives } from './relatives.js';
import { ownTenantOf } from './seals/leaf.js';

const CUSTOM = unverifiable("the event's schema is the application's own");
const INHERITS = unverifiable("another library's span names no tenant of its own");

const wants = (type: string): boolean => type === 'agent.handoff' || type === 'agent.state.change';

/** Runs the checks that need no seals, on spans in any order and repeats too. */
export class Audit {
  readonly #chains: Chains;
  readonly #numbers: Numbers;
  readonly #relatives: Relatives;
  readonly #failed = new Set<string>();

  constructor(private readonly findings: Findings) {
    this.#chains = new Chains(findings);
    this.#numbers = new Numbers(findings);
    this.#relatives = new Relatives(findings);
  }

  /** It normalises a raw span in place. */
  add(span: OtlpSpan, where: string): void {
    const source = { where, traceId: span.traceId, spanId: span.spanId, org: ownTenantOf(span) };
    const isNew = this.#relatives.add(span, source);
    const cost = checkCost(span);
    if (cost) this.#count('costs', cost, source, isNew);
    const isOurs = isFinished(span.attributes) || span.attributes[Spanledger.kind] !== undefined;
    const isRaw = !isFinished(span.attributes) && normaliseSpan(span, { prices: LIST_PRICES }).kind !== undefined;
    this.#numbers.add(span, source, isNew);
    const mayInherit =
      isRaw && source.org === undefined && (!isOurs || span.attributes[Spanledger.standby] !== undefined);
    if (mayInherit) this.#count('events', INHERITS, source, isNew);
    else this.#addEvents(span, source, isNew);
  }

  /** Call once, when all spans are in. */
  async finish(): Promise<void> {
    this.#chains.check();
    this.#relatives.finish();
    await this.#numbers.check();
  }

  #addEvents(span: OtlpSpan, source: SpanSource, isNew: boolean): void {
    const { events, invalid } = decodeSpan(span, { trustCustomEvents: true, wants });
    if (invalid) {
      this.#count('events', mismatched(invalid), source, isNew);
      return;
    }
    for (const type of eventTypesOf(span.attributes))
      this.#count('events', isBuiltIn(type) ? VERIFIED : CUSTOM, source, isNew);
    for (const event of events as (AnyEvent & AgentEvent)[]) {
      if (event.event_type === 'agent.handoff') this.#count('handoffs', checkHandoff(event), source, isNew);
      else if (event.event_type === 'agent.state.change') this.#chains.add(span, event, source.where);
    }
  }

  /** A repeated span counts once, but a copy that fails must not hide behind one that passed. */
  #count(check: Check, verdict: Verdict, source: SpanSource, isNew: boolean): void {
    if (verdict.result === 'mismatched') {
      const key = check + source.traceId + source.spanId;
      if (this.#failed.has(key)) return;
      this.#failed.add(key);
    } else if (!isNew) return;
    this.findings.add(check, verdict, source);
  }
}

function checkHandoff({ payload, metadata }: AgentEvent<'agent.handoff'>): Verdict {
  // Without `hash_form`, the hash is the original's.
  if (payload.context_privacy_level === 'redacted' && metadata?.hash_form !== 'redacted') {
    return unverifiable('the context was redacted or shortened');
  }
  if (payload.context_privacy_level === 'hashed' || metadata?.context === undefined) {
    return unverifiable('no context is recorded');
  }
  const found = hashJson(metadata.context);
  if (found === payload.handoff_context_hash) return metadata.hash_partial ? PARTIAL_HASH : VERIFIED;
  return mismatched(`the context hashes to ${found}, but handoff_context_hash is ${payload.handoff_context_hash}`);
}
