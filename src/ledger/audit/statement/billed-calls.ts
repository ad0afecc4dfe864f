import { COUNT_NAMES } from '../../../core/genai/billing.js';
import { SPENDS } from '../../queries/counted.js';
import { where } from '../../queries/filter.js';
import type { Snapshot } from '../../store/span-index.js';
import { DAY_MILLIS } from '../seals/entries.js';
import { type Row, rowOf } from './rows.js';

export const COUNT_COLUMNS = ['total_tokens', ...Object.values(COUNT_NAMES)];

/** The calls that `report` counts for a tenant on one day, in the order in which they ended. */
export async function billedRows({ database }: Snapshot, org: string, day: string): Promise<Row[]> {
  const filter = { allowedOrg: org, from: Date.parse(day), to: Date.parse(day) + DAY_MILLIS };
  const calls = await database.all<Record<string, never>>(`
    SELECT trace_id, span_id, ended, judge, provider, model, calls, calls_without_usage, ${COUNT_COLUMNS},
      coalesce(picodollars, CASE WHEN coalesce(unpriced_calls, calls_without_usage) IS NULL THEN 0 END) AS picodollars,
      coalesce(infra_picodollars, 0) AS infra_picodollars
    FROM store.calls
    WHERE ${where('calls', filter)} AND ${SPENDS}
    ORDER BY ended, trace_id, span_id`);
  return calls.map((call) =>
    rowOf(
      [
        String(call.trace_id),
        String(call.span_id),
        Number(call.ended),
        call.judge ? 'evaluation' : 'agent',
        call.provider ?? '',
        call.model ?? '',
        call.calls ? 1 : 0,
        call.calls && !call.calls_without_usage ? call : null,
        call.picodollars === undefined ? null : String(call.picodollars),
        String(call.infra_picodollars),
      ],
      COUNT_COLUMNS,
    ),
  );
}
