import { type AnyEvent, decodeSpan, eventTypesOf } from '../../core/events/decode.js';
import type { AgentEvent } from '../../core/events/event.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { hashJson } from '../../core/json/hash.js';
import { SeenSpans } from '../files/seen.js';
import { Chains } from './chains.js';
import { Findings, mismatched, PARTIAL_HASH, unverifiable, VERIFIED, type Verdict } from './findings.js';

// A repeated span counts once, but a copy that fails must not hide behind one that passed.
const [VALID, INVALID, WRONG_HANDOFF] = [0, 1, 2];
const CUSTOM = unverifiable("the event's schema is the application's own");

const wants = (type: string): boolean => type === 'agent.handoff' || type === 'agent.state.change';

/** Runs every check on the spans that it is given, in any order and repeats too. */
export class Audit {
  readonly #seen = new SeenSpans();
  readonly #findings = new Findings();
  readonly #chains = new Chains(this.#findings);

  add(span: SpanRecord, where: string): void {
    const source = { where, traceId: span.traceId, spanId: span.spanId };
    const { events, invalid } = decodeSpan(span, { trustCustomEvents: true, wants });
    if (invalid) {
      if (this.#seen.add(span, INVALID)) this.#findings.add('events', mismatched(invalid), source);
      return;
    }
    const types = eventTypesOf(span.attributes);
    const isNew = types.length > 0 && this.#seen.add(span, VALID);
    if (isNew) for (const type of types) this.#findings.add('events', isBuiltIn(type) ? VERIFIED : CUSTOM, source);
    for (const event of events as (AnyEvent & AgentEvent)[]) {
      if (event.event_type === 'agent.handoff') {
        const verdict = checkHandoff(event);
        const counts = verdict.result === 'mismatched' ? this.#seen.add(span, WRONG_HANDOFF) : isNew;
        if (counts) this.#findings.add('handoffs', verdict, source);
      } else if (event.event_type === 'agent.state.change') this.#chains.add(span, event, where);
    }
  }

  /** Call once, when all spans are in. */
  finish(): Findings {
    this.#chains.check();
    return this.#findings;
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
