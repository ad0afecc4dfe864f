import { type Marks, measureKey } from '../../../evals/run-scores.js';
import { QueryError } from '../../query-error.js';
import { allOf, type Database } from '../../store/database.js';
import type { Snapshot } from '../../store/span-index.js';
import { type Filter, is, labelSql, ofTenants, where } from '../filter.js';
import { comparisonOf } from './comparison.js';
import type { ComparedRun } from './samples.js';
import type { Comparison } from './shapes.js';

const MAX_LISTED = 20;

export interface CompareQuery {
  label: string;
  /** The baseline's value. */
  a: string;
  b: string;
}

/** Sets the runs with two values of a label side by side. The filter's judge and node choose scores, and the rest runs. */
export async function compare({ database }: Snapshot, filter: Filter, query: CompareQuery): Promise<Comparison> {
  const { label, a, b } = query;
  if (a === b) throw new QueryError('invalid', `Both sides are ${JSON.stringify(a)}; give two values of the label`);
  const { [label]: _, ...labels } = filter.labels ?? {};
  // Choosing runs by their judge would drop those that failed.
  const selected = where('runs', { ...filter, labels, judge: undefined, node: undefined });
  const side = async (value: string) => {
    const runs = await runsOf(database, filter, label, allOf(selected, is(labelSql(label), value)));
    if (runs.length === 0) throw new QueryError('invalid', await whyEmpty(database, selected, label, value));
    return { value, runs };
  };
  return comparisonOf(label, await side(a), await side(b));
}

async function runsOf(database: Database, filter: Filter, label: string, chosen: string): Promise<ComparedRun[]> {
  const ofChosen = allOf(ofTenants(filter), `run IN (SELECT run FROM store.runs WHERE ${chosen})`);
  // A call that failed before any usage, as one that is retried does, most likely cost nothing.
  const unknown = `(unpriced_calls > 0 OR (calls_without_usage > 0 AND status <> 'failed'))`;
  const dollars = (of: string): string =>
    `CASE WHEN count(*) FILTER (${of} AND ${unknown}) = 0 THEN coalesce(sum(picodollars) FILTER (${of}), 0)::DOUBLE / 1e12 END`;
  const caseId = label === 'case' ? 'NULL' : labelSql('case');
  // A pause is no failure in service, but leaves a case without its answer.
  const rows = await database.all<Omit<ComparedRun, 'marks'> & { run: number }>(`
    SELECT run, trace_id AS traceId, run_id AS runId, ${caseId} AS "case", duration_ms AS millis,
      status <> 'succeeded' AND (status <> 'paused' OR ${caseId} IS NOT NULL) AND judged.run IS NULL AS failed,
      judged.run IS NOT NULL AS onlyScores,
      CASE WHEN spend.run IS NULL THEN 0 ELSE spend.usd END AS usd,
      CASE WHEN spend.run IS NULL THEN 0 ELSE spend.judgeUsd END AS judgeUsd
    FROM (SELECT * FROM store.runs WHERE ${chosen})
    LEFT JOIN (
      SELECT run, ${dollars('NOT judge')} AS usd, ${dollars('judge')} AS judgeUsd
      FROM store.calls WHERE ${ofChosen} GROUP BY run
    ) spend USING (run)
    LEFT JOIN (SELECT DISTINCT run FROM store.scores WHERE span_id = run_id AND ${ofChosen}) judged USING (run)
    ORDER BY "case", trace_id, run_id`);
  const marks = await database.all<Marks & { run: number; judge: string; node: string }>(`
    SELECT run, judge, node, coalesce(fsum(score), 0) AS sum, count(score) AS scored, count(*) - count(score) AS failed
    FROM store.scores WHERE ${allOf(ofChosen, is('judge', filter.judge), is('node', filter.node))}
    GROUP BY run, judge, node`);
  const runs = new Map(rows.map((row) => [row.run, { ...row, marks: new Map<string, Marks>() }]));
  for (const row of marks) runs.get(row.run)?.marks.set(measureKey(row.judge, row.node), row);
  return [...runs.values()];
}

/** The keys of the labels that the filter's runs have, or the values of one. */
async function known(database: Database, selected: string, label?: string): Promise<string[]> {
  const name = label === undefined ? 'unnest(json_keys(labels))' : labelSql(label);
  const rows = await database.all<{ name: string }>(`
    SELECT DISTINCT name FROM (SELECT ${name} AS name FROM store.runs WHERE ${selected})
    WHERE name IS NOT NULL ORDER BY name LIMIT ${MAX_LISTED + 1}`);
  return rows.map(({ name }) => name);
}

async function whyEmpty(database: Database, selected: string, label: string, value: string): Promise<string> {
  const list = (names: string[]): string =>
    names.map((name, index) => (index < MAX_LISTED ? JSON.stringify(name) : '…')).join(', ');
  const missing = `No run has the label ${JSON.stringify(label)}`;
  const values = await known(database, selected, label);
  if (values.length > 0) return `${missing} with the value ${JSON.stringify(value)}; its values are ${list(values)}`;
  const keys = await known(database, selected);
  return keys.length > 0 ? `${missing}; the labels are ${list(keys)}` : `${missing}, or any other`;
}
