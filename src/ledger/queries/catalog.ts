import type { Snapshot } from '../store/span-index.js';
import { choices } from './choices.js';
import { compare } from './compare/compare.js';
import { conversation, runConversation } from './conversation/conversation.js';
import { costs, labelCosts, latencies } from './costs.js';
import type { Filter } from './filter.js';
import { missingCalls } from './missing-calls.js';
import { type Query, required } from './query.js';
import { runDetail, runEvents, spanDetail } from './runs/detail.js';
import { findRun, findSpan, openSpans } from './runs/find.js';
import { listRuns } from './runs/list.js';
import { entryDetail } from './threads/entry-detail.js';
import { listThreads, openThread } from './threads/list.js';
import { timeline } from './threads/timeline.js';

type Asking = [snapshot: Snapshot, filter: Filter, query: Query];

const openRun = async (...asking: Asking) => openSpans(asking[0], (await findRun(...asking)).run.members);

/** The queries that the page can ask, by name. The server answers each at `/api/NAME`. */
export const QUERIES: Record<string, (...asking: Asking) => Promise<object>> = {
  runs: listRuns,
  run: async (snapshot, filter, query) => runDetail(snapshot, await findRun(snapshot, filter, query)),
  'run/events': async (snapshot, filter, query) => runEvents(await openRun(snapshot, filter, query), query),
  'run/conversation': async (snapshot, filter, query) =>
    runConversation(snapshot, await findRun(snapshot, filter, query), query),
  span: async (snapshot, filter, query) => spanDetail(snapshot, await findSpan(snapshot, filter, query)),
  threads: listThreads,
  thread: async (snapshot, filter, query) => timeline(await openThread(snapshot, filter, query), query),
  'thread/entry': async (snapshot, filter, query) => entryDetail(await openThread(snapshot, filter, query), query),
  conversation,
  costs,
  'costs/missing': async (snapshot, filter) => ({ missingCalls: await missingCalls(snapshot, filter) }),
  'costs/label': labelCosts,
  'costs/latency': latencies,
  compare: (snapshot, filter, query) =>
    compare(snapshot, filter, { label: required(query, 'key'), a: required(query, 'a'), b: required(query, 'b') }),
  choices,
};
