import type { Report } from '../../core/problem.js';

export interface OpenRun {
  /** `performance.now()` when it last recorded something. */
  readonly activeAt: number;
  /** Ends it as `incomplete`. */
  interrupt(): void;
}

export interface RunLimits {
  /** Past this many open runs, the one idle longest ends as `incomplete`. Default: 10,000. */
  maxOpenRuns?: number;
  /** A run that records nothing for this long ends as `incomplete`. Default: 30 minutes. */
  runIdleTimeoutMillis?: number;
}

const SPANS_PER_RUN = 10;
const MIN_SPAN_LIMIT = 100_000;

/** Bounds the runs that have open spans, since an abandoned stream never calls back. */
export class OpenRuns {
  /** How many spans the runs have open. They keep the count. */
  spans = 0;
  // In order of last activity.
  #runs = new Set<OpenRun>();
  readonly #report: Report;
  readonly #maxRuns: number;
  readonly #maxSpans: number;
  readonly #idleMillis: number;
  #evicting: OpenRun | undefined;
  #sweeper: NodeJS.Timeout | undefined;

  constructor(report: Report, { maxOpenRuns = 10_000, runIdleTimeoutMillis = 1_800_000 }: RunLimits = {}) {
    this.#report = report;
    this.#maxRuns = maxOpenRuns;
    this.#maxSpans = Math.max(maxOpenRuns * SPANS_PER_RUN, MIN_SPAN_LIMIT);
    this.#idleMillis = runIdleTimeoutMillis;
  }

  get size(): number {
    return this.#runs.size;
  }

  touch(run: OpenRun): void {
    // Ending a run's spans touches it, which must not push out another run.
    if (run === this.#evicting) return;
    this.#runs.delete(run);
    this.#runs.add(run);
    if (this.#runs.size > this.#maxRuns) this.#evictIdlest(`more than ${this.#maxRuns} runs were open (maxOpenRuns)`);
    else if (this.spans > this.#maxSpans) this.#evictIdlest(`more than ${this.#maxSpans} spans were open`);
    this.#sweeper ??= setInterval(() => this.#sweep(), Math.min(this.#idleMillis / 4, 60_000)).unref();
  }

  remove(run: OpenRun): void {
    this.#runs.delete(run);
    // A long-lived set makes its new tables in V8's old heap: 10 MB of garbage over 80,000 runs.
    if (this.#runs.size === 0) this.#runs = new Set();
  }

  endAll(): void {
    for (const run of [...this.#runs]) run.interrupt();
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }

  #sweep(): void {
    const cutoff = performance.now() - this.#idleMillis;
    for (const run of [...this.#runs]) {
      if (run.activeAt > cutoff) break;
      this.#evict(run, `it was idle for ${this.#idleMillis} ms (runIdleTimeoutMillis)`);
    }
  }

  #evictIdlest(why: string): void {
    if (!this.#evicting) this.#evict(this.#runs.values().next().value as OpenRun, why);
  }

  #evict(run: OpenRun, why: string): void {
    this.#evicting = run;
    run.interrupt();
    this.#evicting = undefined;
    this.#report('run_evicted', `A run was ended as incomplete because ${why}`);
  }
}
