import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { SeenSpans } from '../files/seen.js';
import type { StoredLine } from '../files/stored-line.js';
import { SpendTable } from '../queries/spend/table.js';
import { groupIntoRuns } from './grouping.js';
import { type Outline, Outliner } from './outline.js';
import { Run } from './run.js';
import { Threads } from './threads.js';

// Enough that a trace is rarely grouped twice, and few enough that a query never has much to catch up on.
const MAX_UNGROUPED_TRACES = 2000;
// A trace that never stops growing is grouped only when someone looks.
const LONG_TRACE_SPANS = 5000;

interface Trace {
  readonly id: string;
  outlines: Outline[];
  runs: Run[];
}

/** What the inspector knows of all stored spans, each counted once. */
export class SpanIndex {
  readonly spending = new SpendTable();
  readonly threads = new Threads();
  readonly evaluations: Outline[] = [];
  readonly orgs = new Set<string>();
  readonly agents = new Set<string>();
  readonly #seen = new SeenSpans();
  readonly #outliner = new Outliner();
  readonly #traces = new Map<string, Trace>();
  readonly #ungrouped = new Set<Trace>();

  /** Returns whether any of the spans was new. */
  add(spans: readonly OtlpSpan[], line: StoredLine): boolean {
    const fresh = spans.filter((span) => this.#seen.add(span));
    for (const span of fresh) {
      const outline = this.#outliner.outline(span, line, this.spending.add(span));
      const { org, agent } = outline.labels;
      if (org) this.orgs.add(org);
      if (agent) this.agents.add(agent);
      if (outline.highlights?.evaluation) this.evaluations.push(outline);
      this.threads.add(span, outline);
      let trace = this.#traces.get(span.traceId);
      if (!trace) {
        trace = { id: span.traceId, outlines: [], runs: [] };
        this.#traces.set(trace.id, trace);
      }
      trace.outlines.push(outline);
      this.#ungrouped.add(trace);
    }
    if (this.#ungrouped.size > MAX_UNGROUPED_TRACES) this.#group(LONG_TRACE_SPANS);
    return fresh.length > 0;
  }

  runs(): Run[] {
    this.#group();
    const all: Run[] = [];
    for (const { runs } of this.#traces.values()) for (const run of runs) all.push(run);
    return all;
  }

  /** The run that holds this span, or else the trace's first run. */
  run(traceId: string, spanId?: string): Run | undefined {
    this.#group();
    const runs = this.#traces.get(traceId)?.runs ?? [];
    if (!spanId) return runs[0];
    const holding = (key: 'id' | 'parentId') => runs.find((run) => run.members.some((each) => each[key] === spanId));
    return holding('id') ?? holding('parentId');
  }

  outline(traceId: string, spanId: string): Outline | undefined {
    return this.#traces.get(traceId)?.outlines.find(({ id }) => id === spanId);
  }

  #group(maxSpans = Infinity): void {
    for (const trace of this.#ungrouped) {
      if (trace.outlines.length > maxSpans) continue;
      this.#ungrouped.delete(trace);
      // A copy has no spare capacity.
      trace.outlines = trace.outlines.slice();
      trace.runs = groupIntoRuns(trace.outlines).map((group) => new Run(trace.id, group));
    }
  }
}
