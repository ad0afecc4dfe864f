import { performance } from 'node:perf_hooks';
import type { ContentCapture } from '../../core/privacy/content.js';
import type { OpenRun } from '../context/open-runs.js';
import type { Policy } from '../context/policy.js';
import { guarded } from '../runtime/problems.js';
import { HistoryEncoder } from './history.js';

interface OpenSpan {
  readonly openedAt: number;
  interrupt(): void;
  end(ending: { status: 'incomplete' }): void;
}

/** What the spans of one run share. */
export class Run<Member extends OpenSpan> implements OpenRun {
  readonly policy: Policy;
  readonly orgId: string | undefined;
  /** Undefined while content is off. */
  readonly content: ContentCapture | undefined;
  /** In order of starting. */
  readonly open = new Set<Member>();
  activeAt = 0;
  #history: HistoryEncoder | undefined;

  constructor(policy: Policy, orgId: string | undefined) {
    this.policy = policy;
    this.orgId = orgId;
    this.content = policy.contentFor(orgId);
  }

  get finished(): boolean {
    return this.open.size === 0;
  }

  get history(): HistoryEncoder {
    this.#history ??= new HistoryEncoder();
    return this.#history;
  }

  /** Says that the run is alive, for a stream that goes on for long without starting or ending a span. */
  touch(now = performance.now()): void {
    this.activeAt = now;
    if (!this.finished) this.policy.openRuns.touch(this);
  }

  opened(member: Member): void {
    this.open.add(member);
    this.touch(member.openedAt);
  }

  closed(member: Member): void {
    this.open.delete(member);
    this.touch();
    if (!this.finished) return;
    this.policy.openRuns.remove(this);
    this.#history = undefined;
  }

  /** Ends what is open as `incomplete`, innermost first, after each adapter has recorded what it still holds. */
  interrupt(): void {
    for (const member of [...this.open]) guarded('An abandoned run', () => member.interrupt());
    for (const member of [...this.open].reverse()) {
      guarded('An abandoned run', () => member.end({ status: 'incomplete' }));
    }
    this.policy.openRuns.remove(this);
  }
}
