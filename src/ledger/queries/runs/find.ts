import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { QueryError } from '../../query-error.js';
import { literals } from '../../store/database.js';
import type { Outline } from '../../store/outline.js';
import { readBack } from '../../store/read-back.js';
import type { Run } from '../../store/run.js';
import type { ResolvedTrace } from '../../store/senders.js';
import type { Snapshot } from '../../store/span-index.js';
import { resolveTrace } from '../../store/trace.js';
import { storedTraces, withIds } from '../../store/trace-table.js';
import type { Filter } from '../filter.js';
import { found, type Query } from '../query.js';
import { asResolved } from '../resolved-span.js';

export interface FoundRun {
  run: Run;
  /** Its key in the tables. */
  key: number;
}

/** The run that holds the span, or else the trace's first run. */
export async function findRun(snapshot: Snapshot, filter: Filter, query: Query): Promise<FoundRun> {
  const spanId = query.spanId?.toLowerCase();
  const holds = (matches: (span: Outline) => boolean) => (run: Run) => run.members.some(matches);
  const match = await findIn(snapshot, query, ({ runs }, traceKey) => {
    const allowed = allowedRuns(runs, filter);
    const run = spanId
      ? (allowed.find(holds((span) => span.spanId === spanId)) ??
        allowed.find(holds((span) => (span.directParentId ?? span.parentId) === spanId)))
      : allowed[0];
    return run && { run, key: runKey(traceKey, runs.indexOf(run)) };
  });
  return found(match, 'run');
}

/** The runs with these keys, in the same order. The keys must come from rows that the asker may see. */
export async function runsWithKeys({ database }: Snapshot, keys: readonly number[]): Promise<Run[]> {
  const runs = new Map<number, Run>();
  const traces = await database.all<{ key: number }>(`SELECT key FROM store.runs WHERE run IN (${literals(keys)})`);
  for await (const parts of storedTraces(database, `key IN (${literals(traces.map(({ key }) => key))})`)) {
    for (const part of parts) {
      for (const [index, run] of resolveTrace(part).runs.entries()) runs.set(runKey(part.key, index), run);
    }
  }
  return keys.map((key) => runs.get(key) as Run);
}

const runKey = (traceKey: number, index: number): number => traceKey + 1 + index;

export async function findSpan(snapshot: Snapshot, filter: Filter, query: Query): Promise<Outline> {
  const isIt = ({ spanId }: Outline): boolean => spanId === query.spanId?.toLowerCase();
  const match = await findIn(snapshot, query, ({ spans, runs }) => {
    // An ordinary span has no tenant but that of its run.
    const inRuns = allowedRuns(runs, filter).flatMap(({ members }) => members);
    return inRuns.find(isIt) ?? spans.find((span) => isIt(span) && allows(filter, span));
  });
  return found(match, 'span');
}

/** These spans with their content, in our shape and as their trace makes them. A root that is still open has none. */
export async function openSpans(snapshot: Snapshot, outlines: readonly Outline[]): Promise<OtlpSpan[]> {
  const stored = outlines.filter(({ standsIn }) => !standsIn);
  return (await readBack(snapshot, stored)).map((span, index) => asResolved(span, stored[index] as Outline));
}

/** Two tenants may have sent the same ids, so the filter's own come first. */
function allowedRuns(runs: Run[], filter: Filter): Run[] {
  const rank = ({ head }: Run): number => (filter.orgs?.includes(head.orgId ?? null) ? 0 : 1);
  return runs.filter(({ head }) => allows(filter, head)).sort((a, b) => rank(a) - rank(b));
}

const allows = ({ allowedOrg }: Filter, { orgId }: Outline): boolean =>
  allowedOrg === undefined || orgId === allowedOrg;

async function findIn<Match>(
  { database }: Snapshot,
  { traceId = '' }: Query,
  find: (trace: ResolvedTrace, key: number) => Match | undefined,
): Promise<Match | undefined> {
  const id = traceId.toLowerCase();
  if (!/^[0-9a-f]{32}$/.test(id)) throw new QueryError('invalid', 'A trace id is 32 hexadecimal digits');
  for await (const parts of storedTraces(database, withIds([id]))) {
    for (const part of parts) {
      const match = part.id === id ? find(resolveTrace(part), part.key) : undefined;
      if (match) return match;
    }
  }
  return undefined;
}
