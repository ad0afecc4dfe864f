import { Spanledger } from '../../core/events/attributes.js';
import type { AgentEvent } from '../../core/events/event.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { hashJson } from '../../core/json/hash.js';
import type { Json } from '../../core/json/json.js';
import { applyPatch, EMPTY_STATE_HASH, type PatchFault } from '../../core/json/patch.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { senderOf } from '../store/outline.js';
import {
  type Findings,
  mismatched,
  PARTIAL_HASH,
  type SpanSource,
  unverifiable,
  VERIFIED,
  type Verdict,
} from './findings.js';

const FIRST = unverifiable('the change is the first of its chain in the input');
const NO_PATCH = unverifiable('no patch is recorded');
const ALTERED_PATCH = unverifiable('the patch was redacted or shortened');
const PATCH_FAULTS: Record<PatchFault, Verdict> = {
  unsupported: unverifiable('the patch has a copy, move or test, so it is not applied'),
  prototype: unverifiable('the patch names a prototype, so it is not applied'),
  tooDeep: unverifiable('the state is too large or deep to rebuild'),
  inapplicable: mismatched('the patch does not apply to the state before it'),
};

interface StateChange extends SpanSource {
  endNanos: bigint;
  before: string;
  after: string;
  /** JSON text, or why it cannot be used. */
  patch: string | Verdict;
  /** A copy of the span has contradicted it. */
  disputed?: boolean;
}

/** Gathers state changes, which may come in any order, and checks them when all are in. */
export class Chains {
  readonly #threads = new Map<string, StateChange[]>();
  readonly #siblings = new Map<string, StateChange[]>();
  readonly #bySpan = new Map<string, StateChange>();
  readonly #findings: Findings;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  /** Takes repeats too. */
  add(span: OtlpSpan, event: AgentEvent<'agent.state.change'>, where: string): void {
    const { attributes, traceId, spanId } = span;
    const inThread = attributes[Spanledger.framework] === 'ag_ui' && event.conversation_id !== undefined;
    // A second processor's keyed hashes make a chain of their own, beside the first's.
    const form = attributes[Spanledger.hashForm] === 'keyed' ? 'keyed' : '';
    // A tenant's token may send any ids.
    const trace = traceId + (senderOf(span) ?? '');
    const [chains, chain] = inThread
      ? [this.#threads, JSON.stringify([event.org_id, attributes[Spanledger.stateScope], event.conversation_id])]
      : [this.#siblings, `${trace}${span.parentSpanId ?? spanId}${event.payload.state.type}`];
    const key = form + chain;
    const change = {
      where,
      traceId,
      spanId,
      endNanos: BigInt(event.timestamp_ns),
      before: event.payload.state.before_hash,
      after: event.payload.state.after_hash,
      patch: inThread ? patchOf(span, event) : '',
    };
    const first = this.#bySpan.get(form + trace + spanId);
    if (first) {
      this.#compare(first, change);
      return;
    }
    this.#bySpan.set(form + trace + spanId, change);
    if (!chains.get(key)?.push(change)) chains.set(key, [change]);
  }

  check(): void {
    for (const changes of this.#threads.values()) checkThread(inOrder(changes), this.#findings);
    for (const changes of this.#siblings.values()) checkSiblings(inOrder(changes), this.#findings);
  }

  /** Two processors may export one span under different content policies, so a copy may lack the patch. */
  #compare(first: StateChange, copy: StateChange): void {
    const sameHashes = first.before === copy.before && first.after === copy.after;
    if (sameHashes && typeof first.patch !== 'string') first.patch = copy.patch;
    if (first.disputed || (sameHashes && (typeof copy.patch !== 'string' || copy.patch === first.patch))) return;
    first.disputed = true;
    const [check, part] = sameHashes ? (['state_patches', 'patch'] as const) : (['state_links', 'hash'] as const);
    this.#findings.add(check, mismatched(`the copy of this span at ${first.where} has another ${part}`), copy);
  }
}

function patchOf({ attributes }: SpanRecord, { metadata }: AgentEvent): string | Verdict {
  if (metadata?.patch === undefined) return NO_PATCH;
  if (attributes[Spanledger.hashPartial]) return PARTIAL_HASH;
  return attributes[Spanledger.statePatchAltered] ? ALTERED_PATCH : JSON.stringify(metadata.patch);
}

/** By time; changes made at the same instant go in the order in which they link up, if there is one. */
function inOrder(changes: StateChange[]): StateChange[] {
  changes.sort((a, b) => Number(a.endNanos - b.endNanos));
  const ordered: StateChange[] = [];
  for (let start = 0, end = 1; start < changes.length; start = end++) {
    while (changes[end]?.endNanos === changes[start]?.endNanos) end++;
    const tied = changes.slice(start, end);
    for (const change of tied.length > 1 ? linked(tied, ordered.at(-1)?.after) : tied) ordered.push(change);
  }
  return ordered;
}

/** Hierholzer's walk, since a state can be passed twice. Keeps the input's order unless one walk takes in all. */
function linked(tied: StateChange[], previous: string | undefined): StateChange[] {
  const leaving = new Map<string, StateChange[]>();
  for (const change of tied.toReversed()) {
    if (!leaving.get(change.before)?.push(change)) leaving.set(change.before, [change]);
  }
  const reached = new Set(tied.map(({ after }) => after));
  const unreached = tied.find(({ before }) => !reached.has(before))?.before;
  const start = [unreached, previous, EMPTY_STATE_HASH].find((hash) => hash && leaving.has(hash)) ?? '';
  const path: StateChange[] = [];
  const walk: StateChange[] = [];
  for (;;) {
    const next = leaving.get(path.at(-1)?.after ?? start)?.pop();
    if (next) path.push(next);
    else if (path.length > 0) walk.push(path.pop() as StateChange);
    else return walk.length === tied.length ? walk.reverse() : tied;
  }
}

const brokenLink = (change: StateChange, previous: StateChange): Verdict =>
  mismatched(
    `before_hash is ${change.before}, but the change before it (span ${previous.spanId}) left ${previous.after}`,
  );

/** A thread starts from `{}` whenever it is opened, and several processes may have it open at once. */
function checkThread(changes: StateChange[], findings: Findings): void {
  // The states that changes have left and none has gone on from, each rebuilt if it could be.
  const heads = new Map<string, (Json | undefined)[]>();
  for (const [index, change] of changes.entries()) {
    const { before, after, patch } = change;
    const previous = changes[index - 1];
    const waiting = heads.get(before);
    const rebuilt = waiting?.pop();
    const known = before === EMPTY_STATE_HASH ? {} : rebuilt;
    if (waiting?.length === 0) heads.delete(before);
    const link = waiting || known ? VERIFIED : previous ? brokenLink(change, previous) : FIRST;
    findings.add('state_links', link, change);

    const { verdict, state } = replay(known, patch, after);
    findings.add('state_patches', verdict, change);
    if (!heads.get(after)?.push(state)) heads.set(after, [state]);
  }
}

/** Uses up `before`. Gives the new state only if it has the hash. */
function replay(before: Json | undefined, patch: string | Verdict, hash: string): { verdict: Verdict; state?: Json } {
  if (typeof patch !== 'string') return { verdict: patch };
  if (before === undefined) return { verdict: unverifiable('the state before it could not be rebuilt') };
  const patched = applyPatch(before, JSON.parse(patch));
  if ('fault' in patched) return { verdict: PATCH_FAULTS[patched.fault] };
  try {
    const found = hashJson(patched.state);
    if (found === hash) return { verdict: VERIFIED, state: patched.state };
    return { verdict: mismatched(`the patched state hashes to ${found}, but after_hash is ${hash}`) };
  } catch (error) {
    return { verdict: PATCH_FAULTS[error instanceof RangeError ? 'tooDeep' : 'inapplicable'] };
  }
}

function checkSiblings(changes: StateChange[], findings: Findings): void {
  for (const [index, change] of changes.entries()) {
    const previous = changes[index - 1];
    const link = !previous ? FIRST : previous.after === change.before ? VERIFIED : brokenLink(change, previous);
    findings.add('state_links', link, change);
  }
}
