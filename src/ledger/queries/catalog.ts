import QuickLRU from 'quick-lru';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { readBack } from '../store/read-back.js';
import type { Run } from '../store/run.js';
import type { SpanIndex } from '../store/span-index.js';
import { costs } from './costs.js';
import { found, pageOf, type Query } from './query.js';
import { conversationOf } from './runs/conversation.js';
import { runDetail, runEvents, spanDetail } from './runs/detail.js';
import { listRuns } from './runs/list.js';
import type { BusEntry, RunDetail } from './shapes.js';
import { entriesOf } from './threads/entries.js';
import { entryDetail, listThreads, timeline } from './threads/timeline.js';

const TURNS_A_PAGE = 200;

/** The queries that the page can ask, by name. The server answers each at `/api/NAME`. */
export function createQueries(index: SpanIndex): Record<string, (query: Query) => unknown> {
  const lastDetail = keepLast<RunDetail>();
  const lastRun = keepLast<OtlpSpan[]>();
  const lastThread = keepLast<BusEntry[]>();

  const findRun = ({ traceId = '', spanId }: Query): Run =>
    found(index.run(traceId.toLowerCase(), spanId?.toLowerCase()), 'run');
  const openRun = (query: Query): Promise<OtlpSpan[]> => lastRun(findRun(query), (run) => run.read());

  async function openSpan({ traceId = '', spanId = '' }: Query): Promise<OtlpSpan> {
    const { id, line } = found(index.outline(traceId, spanId), 'span');
    return (await readBack([{ traceId, id, line }]))[0] as OtlpSpan;
  }

  function openThread(query: Query): Promise<BusEntry[]> {
    const { stored } = found(index.threads.get(query), 'thread');
    return lastThread(stored.at(-1), async () => entriesOf(await readBack([...stored])));
  }

  return {
    runs: (query) => listRuns(index, query),
    run: (query) => lastDetail(findRun(query), runDetail),
    'run/events': async (query) => runEvents(await openRun(query), query),
    'run/conversation': async (query) => pageOf(conversationOf(await openRun(query)), query, TURNS_A_PAGE),
    span: async (query) => spanDetail(await openSpan(query)),
    threads: (query) => listThreads(index.threads, query),
    thread: async (query) => timeline(await openThread(query), query),
    'thread/entry': async (query) => entryDetail(await openThread(query), query),
    costs: (query) => costs(index, query),
  };
}

/** An open page asks for the same run or thread again and again. A read that failed is not kept. */
function keepLast<Result>() {
  const results = new QuickLRU<unknown, Promise<Result>>({ maxSize: 1 });
  return <Key>(key: Key, read: (key: Key) => Promise<Result>): Promise<Result> => {
    const result = results.get(key) ?? read(key);
    results.set(key, result);
    result.catch(() => results.delete(key));
    return result;
  };
}
