import type { LabelCosts } from '../../ledger/queries/shapes.js';
import { setQuery, useFilter, useQuery, withQuery } from '../address.js';
import { useChoices } from '../filter/filter-bar.js';
import { useApi } from '../live.js';
import { Pending } from '../parts/notices.js';
import { Breakdown } from './breakdown.js';

/** Absent until a call has a label. */
export function LabelBreakdown() {
  const keys = useChoices('label');
  const { byLabel } = useQuery();
  const chosen = keys.find((key) => key === byLabel) ?? keys[0];
  return chosen === undefined ? null : <OneLabel key={chosen} chosen={chosen} keys={keys} />;
}

function OneLabel({ chosen, keys }: { chosen: string; keys: string[] }) {
  const answer = useApi<LabelCosts>(withQuery('/api/costs/label', { ...useFilter(), key: chosen }));
  if (!answer.data) return <Pending answer={answer} />;
  return (
    <Breakdown dimension={`label.${chosen}`} {...answer.data}>
      <select
        aria-label="Label to group by"
        value={chosen}
        onChange={(event) => setQuery({ byLabel: event.currentTarget.value })}
      >
        {keys.map((key) => (
          <option key={key} value={key}>
            {key}
          </option>
        ))}
      </select>
    </Breakdown>
  );
}
