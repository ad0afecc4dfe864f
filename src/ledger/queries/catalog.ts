import type { Snapshot } from '../store/span-index.js';
import { costs } from './costs.js';
import type { Filter } from './filter.js';
import { pageOf, type Query } from './query.js';
import { conversationOf } from './runs/conversation.js';
import { runDetail, runEvents, spanDetail } from './runs/detail.js';
import { findRun, findSpan, openSpans } from './runs/find.js';
import { listRuns } from './runs/list.js';
import { listThreads, openThread } from './threads/list.js';
import { entryDetail, timeline } from './threads/timeline.js';

const TURNS_A_PAGE = 200;

type Asking = [snapshot: Snapshot, filter: Filter, query: Query];

const openRun = async (...asking: Asking) => openSpans(asking[0], (await findRun(...asking)).run.members);

/** The queries that the page can ask, by name. The server answers each at `/api/NAME`. */
export const QUERIES: Record<string, (...asking: Asking) => Promise<object>> = {
  runs: listRuns,
  run: async (snapshot, filter, query) => runDetail(snapshot, await findRun(snapshot, filter, query)),
  'run/events': async (snapshot, filter, query) => runEvents(await openRun(snapshot, filter, query), query),
  'run/conversation': async (snapshot, filter, query) =>
    pageOf(conversationOf(await openRun(snapshot, filter, query)), query, TURNS_A_PAGE),
  span: async (snapshot, filter, query) => spanDetail(snapshot, await findSpan(snapshot, filter, query)),
  threads: listThreads,
  thread: async (snapshot, filter, query) => timeline(await openThread(snapshot, filter, query), query),
  'thread/entry': async (snapshot, filter, query) => entryDetail(await openThread(snapshot, filter, query), query),
  costs,
};
