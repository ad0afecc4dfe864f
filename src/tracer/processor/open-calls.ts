import type { SpanAttributes } from '../../core/events/span-record.js';
import { namesModel, sameModel } from '../../core/genai/calls/evidence.js';
import type { SpanFacts } from '../../core/genai/calls/facts.js';
import { hasLayer } from '../../core/genai/calls/recent-spans.js';
import { type CallSpan, callerOf, type TreeNode } from '../../core/genai/calls/tree.js';
import { Spelled } from '../../core/genai/libraries/spellings.js';
import { bindingOf } from '../context/binding.js';
import { attributesOf, recordingOf } from '../recorder/recording.js';
import { renewed } from '../runtime/short-lived.js';
import type { StartedSpan } from './lineage.js';

// A library that abandons its spans must not fill the heap.
const MAX_OPEN = 4096;
const RECORDER = Symbol('recorder');

/** The model spans that have not ended, and so may yet tell of a call that another span has told of. */
export class OpenCalls {
  readonly #byLibrary = new Map<string | undefined | typeof RECORDER, Map<TreeNode, StartedSpan>>();

  add(node: TreeNode, span: StartedSpan): void {
    const library = recordingOf(span) ? RECORDER : span.instrumentationScope?.name;
    const open = this.#byLibrary.get(library) ?? new Map();
    this.#byLibrary.set(library, open.set(node, span));
    if (open.size > MAX_OPEN) open.delete(open.keys().next().value);
  }

  delete(node: TreeNode): void {
    for (const [library, open] of this.#byLibrary) if (open.delete(node)) this.#byLibrary.set(library, renewed(open));
  }

  /** An open span that may belong to this call. */
  awaitedBy(call: readonly CallSpan[]): TreeNode | undefined {
    const recorded = call.some(({ facts }) => facts.origin === 'recorder');
    const { facts } = call[0] as CallSpan;
    for (const [library, open] of this.#byLibrary) {
      if (open.size === 0 || (library === RECORDER && recorded)) continue;
      const around = call.map(({ node }) => callerOf(node)).find((caller) => caller && open.has(caller));
      if (around) return around;
      if (library !== RECORDER && hasLayer(call, library)) continue;
      for (const [node, span] of open) {
        if (bindingOf(span)?.orgId === facts.orgId && mayBeModelOf(facts, attributesOf(span))) return node;
      }
    }
    return undefined;
  }

  hasBelow(spanId: string): boolean {
    const isBelow = (node: TreeNode | undefined): boolean =>
      node !== undefined && (node.outline?.spanId === spanId || isBelow(node.above));
    return [...this.#byLibrary.values()].some((open) => [...open.keys()].some(isBelow));
  }
}

function mayBeModelOf(facts: SpanFacts, attributes: SpanAttributes): boolean {
  const spelled = new Spelled(attributes);
  const model = spelled.name('requestModel') ?? spelled.name('responseModel');
  return model === undefined || !namesModel(facts) || sameModel(facts, { model });
}
