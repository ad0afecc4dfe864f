import type { Report } from '../events/problem.js';
import { renewed } from '../events/short-lived.js';
import type { Run } from './run.js';

export interface RunLimits {
  /** Past this many open runs, the one idle longest ends as `incomplete`. Default: 10,000. */
  maxOpenRuns?: number;
  /** A run that records nothing for this long ends as `incomplete`. Default: 30 minutes. */
  runIdleTimeoutMillis?: number;
}

/** Bounds the runs that have open spans, since an abandoned stream never calls back. */
export class OpenRuns {
  // In order of last activity.
  #runs = new Map<Run, Run>();
  readonly #report: Report;
  readonly #maxRuns: number;
  readonly #idleMillis: number;
  #newest: Run | undefined;
  #evicting: Run | undefined;
  #sweeper: NodeJS.Timeout | undefined;

  constructor(report: Report, { maxOpenRuns = 10_000, runIdleTimeoutMillis = 1_800_000 }: RunLimits = {}) {
    this.#report = report;
    this.#maxRuns = maxOpenRuns;
    this.#idleMillis = runIdleTimeoutMillis;
  }

  get size(): number {
    return this.#runs.size;
  }

  touch(run: Run): void {
    // Ending a run's spans touches it, which must not push out another run.
    if (run === this.#newest || run === this.#evicting) return;
    this.#newest = run;
    this.#runs.delete(run);
    this.#runs.set(run, run);
    if (this.#runs.size > this.#maxRuns) {
      const [idlest] = this.#runs.keys();
      this.#evict(idlest as Run, `more than ${this.#maxRuns} runs were open (maxOpenRuns)`);
    }
    this.#sweeper ??= setInterval(() => this.#sweep(), Math.min(this.#idleMillis / 4, 60_000)).unref();
  }

  remove(run: Run): void {
    this.#runs.delete(run);
    this.#runs = renewed(this.#runs);
    if (run === this.#newest) this.#newest = undefined;
  }

  endAll(): void {
    for (const run of [...this.#runs.keys()]) run.interrupt();
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }

  #sweep(): void {
    const cutoff = performance.now() - this.#idleMillis;
    for (const run of [...this.#runs.keys()]) {
      if (run.activeAt > cutoff) break;
      this.#evict(run, `it was idle for ${this.#idleMillis} ms (runIdleTimeoutMillis)`);
    }
  }

  #evict(run: Run, why: string): void {
    this.#evicting = run;
    run.interrupt();
    this.#evicting = undefined;
    this.#report('run_evicted', `A run was ended as incomplete because ${why}`);
  }
}
