import type { Missing } from '../../ledger/queries/shapes.js';
import { useFilter, withQuery } from '../address.js';
import { count, plural } from '../format.js';
import { useApi } from '../live.js';
import { Notice } from '../parts/notices.js';

const MAX_NAMED = 10;

/** A missing call is in no run, so this figure has no link. */
export function MissingCalls() {
  const missing = useApi<Missing>(withQuery('/api/costs/missing', useFilter())).data?.missingCalls ?? [];
  if (missing.length === 0) return null;
  const total = missing.reduce((sum, { calls }) => sum + calls, 0);
  const named = missing.toSorted((a, b) => b.calls - a.calls).slice(0, MAX_NAMED);
  return (
    <Notice tone="bad">
      <strong>{plural(total, 'missing call')}:</strong>{' '}
      {named.map(({ org, calls }) => `${count(calls)} of ${org}`).join(', ')}
      {missing.length > MAX_NAMED && ' and others'}. They were made in this period and have not arrived, so the totals
      leave them out.
    </Notice>
  );
}
