import { performance } from 'node:perf_hooks';
import type { ContentCapture } from '../../core/privacy/content.js';
import { type Place, Roster } from '../runtime/roster.js';
import type { Activity } from './activity.js';
import { HistoryEncoder } from './history.js';
import { guarded, type Policy } from './policy.js';

/** What the spans of one run share. */
export class Run {
  readonly policy: Policy;
  readonly orgId: string | undefined;
  /** Undefined while content is off. */
  readonly content: ContentCapture | undefined;
  /** In order of starting. */
  readonly open = new Roster<Activity>();
  /** Among the policy's open runs. */
  place: Place<Run> | undefined;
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

  opened(activity: Activity): Place<Activity> {
    const place = this.open.add(activity);
    this.touch(activity.openedAt);
    return place;
  }

  closed(place: Place<Activity>): void {
    this.open.remove(place);
    this.touch();
    if (!this.finished) return;
    this.policy.openRuns.remove(this);
    this.#history = undefined;
  }

  /** Ends what is open as `incomplete`, innermost first, after each adapter has recorded what it still holds. */
  interrupt(): void {
    for (const activity of this.open.items()) guarded('An abandoned run', () => activity.interrupt());
    for (const activity of this.open.items().reverse())
      guarded('An abandoned run', () => activity.end({ status: 'incomplete' }));
    this.policy.openRuns.remove(this);
  }
}
