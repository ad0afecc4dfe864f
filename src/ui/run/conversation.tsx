import type { Page, RunDetail, Turn } from '../../ledger/queries/shapes.js';
import { useQuery, withQuery } from '../address.js';
import { Turns } from '../conversation/turns.js';
import { useApi } from '../live.js';
import { Pager } from '../parts/controls.js';
import { Empty, Pending } from '../parts/notices.js';

export function RunConversation({ run: { traceId, spanId, org } }: RunDetail) {
  const { page } = useQuery();
  const answer = useApi<Page<Turn>>(withQuery('/api/run/conversation', { traceId, spanId, org, page }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  if (list.total === 0) return <Empty title="No messages or tool calls were recorded" />;
  return (
    <>
      <Turns traceId={traceId} turns={list.items} />
      <Pager list={list} />
    </>
  );
}
