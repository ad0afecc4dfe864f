import type { Labels, Outline } from '../../store/outline.js';
import type { Run } from '../../store/run.js';
import type { SpanIndex } from '../../store/span-index.js';
import { choose, pageOf, type Query, wordsOf } from '../query.js';
import type { RunList } from '../shapes.js';

const PAGE_SIZE = 50;
const MAX_CHOICES = 1000;

const SORT_KEYS: Record<string, (run: Run) => number> = {
  duration: (run) => run.duration,
  tokens: (run) => run.tokens,
  cost: (run) => run.usd,
};

const FLAGS: Record<string, (run: Run) => boolean> = {
  violations: (run) => run.violations > 0,
  scores: (run) => run.scored,
  unpriced: (run) => run.unpriced,
  invalid: (run) => run.invalidSpans > 0,
};

export const choicesOf = (names: Set<string>): string[] => [...names].sort().slice(0, MAX_CHOICES);

export function listRuns(index: SpanIndex, query: Query): RunList {
  const { org, agent, status } = query;
  const flag = choose(query, 'has', FLAGS);
  const key = choose(query, 'sort', SORT_KEYS) ?? ((run: Run) => run.head.start);
  const sign = choose(query, 'order', { asc: 1, desc: -1 }) ?? -1;
  const searches = wordsOf(query.q).map(searchFor);
  const all = index.runs();
  const matching = all.filter(
    (run) =>
      (!org || run.head.labels.org === org) &&
      (!status || run.status === status) &&
      (!flag || flag(run)) &&
      (!agent || run.members.some(({ labels }) => labels.agent === agent)) &&
      searches.every((matches) => matches(run)),
  );
  // Sorting positions in a flat array of keys does not chase a pointer for each comparison.
  const keys = Float64Array.from(matching.map((run) => sign * key(run)));
  const order = matching
    .map((_, position) => position)
    .sort((a, b) => (keys[a] as number) - (keys[b] as number) || b - a);
  const page = pageOf(order, query, PAGE_SIZE);
  return {
    ...page,
    items: page.items.map((position) => (matching[position] as Run).summary()),
    stored: all.length,
    orgs: choicesOf(index.orgs),
    agents: choicesOf(index.agents),
  };
}

function searchFor(word: string): (run: Run) => boolean {
  const has = (text: string | undefined): boolean => text?.toLowerCase().includes(word) ?? false;
  // Short words such as "add" or "42" would match ids by chance.
  const isId = /^[0-9a-f]{8,}$/.test(word);
  const verdicts = new Map<Labels, boolean>();
  function inSpan({ id, labels }: Outline): boolean {
    let verdict = verdicts.get(labels);
    if (verdict === undefined) {
      verdict = [labels.name, labels.org, labels.agent, labels.framework].some(has);
      verdicts.set(labels, verdict);
    }
    return verdict || (isId && id === word);
  }
  return (run) =>
    run.members.some(inSpan) ||
    has(run.preview) ||
    has(run.head.conversation) ||
    (isId && run.traceId.startsWith(word));
}
