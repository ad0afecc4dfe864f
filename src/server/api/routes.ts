import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { LastRead, readBack } from '../../ledger/store/read-back.js';
import type { Run } from '../../ledger/store/run.js';
import type { SpanIndex } from '../../ledger/store/span-index.js';
import { entryDetail, listThreads, timeline } from './bus.js';
import { entriesOf } from './bus-entries.js';
import { conversationOf } from './conversation.js';
import { costs } from './costs.js';
import { found, pageOf, type Query } from './query.js';
import { runDetail, runEvents, spanDetail } from './run-detail.js';
import { listRuns } from './run-list.js';
import type { BusEntry, RunDetail } from './shapes.js';

const TURNS_A_PAGE = 200;

/** The JSON API, by path. */
export function createRoutes(index: SpanIndex): ReadonlyMap<string, (query: Query) => unknown> {
  const lastDetail = new LastRead<Run, RunDetail>();
  const lastRun = new LastRead<Run, OtlpSpan[]>();
  const lastThread = new LastRead<unknown, BusEntry[]>();

  const findRun = ({ traceId = '', spanId }: Query): Run =>
    found(index.run(traceId.toLowerCase(), spanId?.toLowerCase()), 'run');
  const openRun = (query: Query): Promise<OtlpSpan[]> => lastRun.get(findRun(query), (run) => run.read());

  async function openSpan({ traceId = '', spanId = '' }: Query): Promise<OtlpSpan> {
    const { id, line } = found(index.outline(traceId, spanId), 'span');
    return (await readBack([{ traceId, id, line }]))[0] as OtlpSpan;
  }

  function openThread(query: Query): Promise<BusEntry[]> {
    const { places } = found(index.threads.get(query), 'thread');
    return lastThread.get(places.at(-1), async () => entriesOf(await readBack([...places])));
  }

  return new Map<string, (query: Query) => unknown>([
    ['/api/runs', (query) => listRuns(index, query)],
    ['/api/run', (query) => lastDetail.get(findRun(query), runDetail)],
    ['/api/run/events', async (query) => runEvents(await openRun(query), query)],
    ['/api/run/conversation', async (query) => pageOf(conversationOf(await openRun(query)), query, TURNS_A_PAGE)],
    ['/api/span', async (query) => spanDetail(await openSpan(query))],
    ['/api/threads', (query) => listThreads(index.threads, query)],
    ['/api/thread', async (query) => timeline(await openThread(query), query)],
    ['/api/thread/entry', async (query) => entryDetail(await openThread(query), query)],
    ['/api/costs', (query) => costs(index, query)],
  ]);
}
