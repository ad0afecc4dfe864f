import type { SealState } from '../../ledger/queries/shapes.js';
import { moment } from '../format.js';
import { useApi } from '../live.js';
import { Notice } from '../parts/notices.js';

/** It says that sealing goes on. Only `verify` can say that the record is whole. */
export function Seals() {
  const seals = useApi<SealState>('/api/seals').data;
  if (!seals) return null;
  const last = seals.sealedAt
    ? `Last sealed ${moment(Date.parse(seals.sealedAt))}`
    : 'Nothing has been sealed since the server started';
  if (seals.status === 'failing') {
    return (
      <Notice tone="bad">
        <strong>New spans are not being sealed.</strong> {seals.reason ?? "The server's log says why"}. {last}.
      </Notice>
    );
  }
  return (
    <p class="muted name" role="note" aria-label="Seals">
      {last}
      {seals.status === 'waiting' && '; newer spans wait for the next seal'}. To check the record, run{' '}
      <code>spanledger verify{seals.key && ` --key ${seals.key}`}</code>
    </p>
  );
}
