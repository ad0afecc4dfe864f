// The views of `spanledger sql`. docs/store.md lists their columns, and users' queries rely on them.
import { COUNT_NAMES } from '../../core/genai/billing.js';
import { COUNTS } from '../../core/genai/usage.js';
import { listItems } from '../store/tables.js';
import { SPENDS } from './counted.js';

const dollars = (picodollars: string): string => `(${picodollars} * 0.000000000001)::DECIMAL(38, 12)`;
const LABELS = `from_json(coalesce(labels, '{}'), '"MAP(VARCHAR, VARCHAR)"') AS labels`;
const SPAN = `trace_id, span_id, run_id, org, agent, conversation, ${LABELS},
  epoch_ms(ended) AS ended_at, epoch_ms(ended)::DATE AS day, latency_ms, status, error_type`;
const zero = (column: string): string => `coalesce(${column}, 0) AS ${column}`;
const ifUsage = (column: string): string =>
  `CASE WHEN calls_without_usage IS NULL THEN coalesce(${column}, 0) END AS ${column}`;
const PRICE = 'CASE WHEN coalesce(unpriced_calls, calls_without_usage) IS NULL THEN coalesce(picodollars, 0) END';
const UNKNOWN_CALLS = 'coalesce(unpriced_calls, 0) + coalesce(calls_without_usage, 0)';
/** A run none of whose calls has a price did not cost 0. */
const RUN_PRICE = `CASE WHEN picodollars > 0 THEN picodollars WHEN ${UNKNOWN_CALLS} < greatest(calls, 1) THEN 0 END`;

export const VIEWS = {
  runs: `
    SELECT trace_id, run_id, name, org, framework, conversation, ${LABELS}, ${listItems('agents')} AS agents,
      epoch_ms(floor(started)::BIGINT) AS started_at, epoch_ms(floor(started)::BIGINT)::DATE AS day, duration_ms,
      status, error_type, spans, invalid_spans, violations,
      ${['calls', 'unpriced_calls', 'calls_without_usage', 'input_tokens', 'output_tokens', 'total_tokens'].map(zero)},
      ${dollars(RUN_PRICE)} AS cost_usd, ${dollars('estimate_picodollars')} AS estimate_usd
    FROM store.runs`,
  calls: `
    SELECT ${SPAN}, provider, model, CASE WHEN judge THEN 'evaluation' ELSE 'agent' END AS purpose,
      calls IS NOT NULL AS is_call, ${dollars(PRICE)} AS cost_usd, ${PRICE} AS cost_picodollars,
      ${dollars('estimate_picodollars')} AS estimate_usd, ${dollars('infra_picodollars')} AS infra_cost_usd,
      ${['total_tokens', ...COUNTS.map((count) => COUNT_NAMES[count])].map(ifUsage)}
    FROM store.calls WHERE ${SPENDS}`,
  tool_calls: `SELECT ${SPAN}, tool FROM store.tool_calls`,
  scores: `SELECT ${SPAN}, judge, node, score FROM store.scores`,
};
