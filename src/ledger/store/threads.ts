import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { kindOf, type SpanRecord } from '../../core/events/span-record.js';
import { textOf } from '../files/text-of.js';
import type { ThreadKey, ThreadSummary } from '../queries/shapes.js';
import type { Outline } from './outline.js';
import type { StoredSpan } from './read-back.js';

export interface Thread {
  readonly summary: ThreadSummary;
  /** Its commits and runs, in the order in which they came. */
  readonly stored: StoredSpan[];
}

/** The AG-UI thread that this span is a commit or a run of. */
export function threadKeyOf({ attributes }: SpanRecord): ThreadKey | undefined {
  if (attributes[Spanledger.framework] !== 'ag_ui') return undefined;
  if (kindOf(attributes) !== 'state' && kindOf(attributes) !== 'run' && !attributes[Spanledger.sourceEvents])
    return undefined;
  const org = textOf(attributes[Spanledger.orgId]);
  const thread = textOf(attributes[GenAi.conversationId]);
  return org && thread ? { org, scope: textOf(attributes[Spanledger.stateScope]), thread } : undefined;
}

const idOf = ({ org, scope, thread }: Partial<ThreadKey>): string => JSON.stringify([org, scope, thread]);

export class Threads {
  readonly #threads = new Map<string, Thread>();

  add(span: SpanRecord, { id, line, kind, start, duration }: Outline): void {
    const key = threadKeyOf(span);
    if (!key) return;
    const thread = this.get(key) ?? { summary: { ...key, commits: 0, runs: 0, last: 0 }, stored: [] };
    this.#threads.set(idOf(key), thread);
    thread.stored.push({ traceId: span.traceId, id, line });
    thread.summary[kind === 'state' ? 'commits' : 'runs']++;
    thread.summary.last = Math.max(thread.summary.last, start + duration);
  }

  get(key: Partial<ThreadKey>): Thread | undefined {
    return this.#threads.get(idOf(key));
  }

  summaries(): ThreadSummary[] {
    return Array.from(this.#threads.values(), ({ summary }) => summary);
  }
}
