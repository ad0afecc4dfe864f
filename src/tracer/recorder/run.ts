import { AsyncResource } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import type { ContentCapture } from '../../core/privacy/content.js';
import type { OpenRun } from '../context/open-runs.js';
import type { Policy } from '../context/policy.js';
import { guarded } from '../runtime/problems.js';
import { HistoryEncoder } from './history.js';

const MAX_OPEN_SPANS = 10_000;
// Choosing which to end reads them all, so many go at once.
const ENDED_AT_ONCE = 1000;

interface OpenSpan {
  readonly parent: OpenSpan | undefined;
  readonly openedAt: number;
  readonly ended: boolean;
  evicted: boolean;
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
  /** Subscribers may read the application's own AsyncLocalStorage, so an eviction runs where the run began. */
  readonly #origin = new AsyncResource('spanledger.run');
  #thinning = false;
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
    if (this.open.size >= MAX_OPEN_SPANS && !this.#thinning) this.#thin(member);
    this.open.add(member);
    this.policy.openRuns.spans++;
    this.touch(member.openedAt);
  }

  closed(member: Member): void {
    if (this.open.delete(member)) this.policy.openRuns.spans--;
    this.touch();
    if (!this.finished) return;
    this.policy.openRuns.remove(this);
    this.#history = undefined;
  }

  interrupt(): void {
    this.#origin.runInAsyncScope(() => this.#evict([...this.open]));
    this.policy.openRuns.remove(this);
  }

  /** Ends the oldest spans of a run that is too busy ever to be idle. Those with open children go last. */
  #thin(starting: Member): void {
    const open = [...this.open];
    const parents = new Set([...open, starting].map((member) => member.parent));
    const childless = open.filter((member) => !parents.has(member));
    const inner = open.filter((member) => parents.has(member)).slice(1);
    this.#thinning = true;
    this.#evict([...childless, ...inner].slice(0, ENDED_AT_ONCE));
    this.#thinning = false;
    const why = `A run had ${MAX_OPEN_SPANS} open spans`;
    this.policy.report('run_evicted', `${why}, so its ${ENDED_AT_ONCE} oldest were ended as incomplete`);
  }

  /** Ends spans as `incomplete`, innermost first, after each adapter has recorded what it still holds. */
  #evict(members: Member[]): void {
    const { report } = this.policy;
    for (const member of members) guarded('An abandoned span', () => member.interrupt(), report);
    for (const member of members.reverse()) {
      if (member.ended) continue;
      guarded('An abandoned span', () => member.end({ status: 'incomplete' }), report);
      member.evicted = true;
    }
  }
}
