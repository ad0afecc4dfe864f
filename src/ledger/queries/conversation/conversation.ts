import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import type { Snapshot } from '../../store/span-index.js';
import { sumOf } from '../../store/spend.js';
import { totalsOf } from '../figures.js';
import { type Filter, where } from '../filter.js';
import { found, pageOf, type Query, required } from '../query.js';
import { type FoundRun, openSpans, runsWithKeys } from '../runs/find.js';
import { summariesOf } from '../runs/summary.js';
import { scores } from '../scores.js';
import type { Conversation, Page, RunSummary, Turn } from '../shapes.js';
import { spend } from '../spend.js';
import { Transcript } from './transcript.js';
import { turnsOf } from './turns.js';

const RUNS_A_PAGE = 25;
const TURNS_A_PAGE = 200;

export async function runConversation(snapshot: Snapshot, { run }: FoundRun, query: Query): Promise<Page<Turn>> {
  return pageOf(turnsOf(run, await openSpans(snapshot, run.members)), query, TURNS_A_PAGE);
}

/** All runs of one tenant's conversation id. The rest of the filter does not apply. */
export async function conversation(snapshot: Snapshot, asked: Filter, query: Query): Promise<Conversation> {
  const id = required(query, 'conversation');
  const filter = { allowedOrg: asked.allowedOrg, orgs: asked.orgs ?? [required(query, 'org')], conversation: id };
  const rows = await snapshot.database.all<{ run: number }>(
    `SELECT run FROM store.runs WHERE ${where('runs', filter)} ORDER BY started, run_id`,
  );
  found(rows[0], 'conversation');
  const all = rows.map(({ run }) => run);
  const { items: keys, ...page } = pageOf(all, query, RUNS_A_PAGE);
  // The run before the page has the history that the page's first run would repeat.
  const before = all.slice(0, all.indexOf(keys[0] as number)).slice(-1);
  const runs = await runsWithKeys(snapshot, [...before, ...keys]);
  // One run may serve several conversations.
  const members = runs.map((run) => run.members.filter(({ conversationId = id }) => conversationId === id));
  const spans = new Map<string, OtlpSpan[]>();
  for (const span of await openSpans(snapshot, members.flat())) {
    if (!spans.get(span.traceId)?.push(span)) spans.set(span.traceId, [span]);
  }

  const transcript = new Transcript();
  const told = runs.map((run) => turnsOf(run, spans.get(run.traceId) ?? [], transcript)).slice(before.length);
  const summaries = await summariesOf(snapshot, keys);
  const spent = await spend(snapshot, filter, []);
  return {
    ...page,
    items: told.map((turns, index) => ({
      run: summaries[index] as RunSummary,
      turns: turns.slice(0, TURNS_A_PAGE),
      moreTurns: Math.max(0, turns.length - TURNS_A_PAGE),
    })),
    spend: totalsOf(sumOf(spent.filter(({ judge }) => !judge))),
    judges: totalsOf(sumOf(spent.filter(({ judge }) => judge))),
    scores: await scores(snapshot, filter),
    hasContent: members.flat().some(({ hasContent }) => hasContent),
  };
}
