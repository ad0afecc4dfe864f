import { Spanledger } from '../../../core/events/attributes.js';
import { contentOf } from '../../../core/events/readers.js';
import { isObject, type Json } from '../../../core/json/json.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { BusEntry, Commit, RawEvent } from '../shapes.js';
import { durationOf, eventsOf, startOf, timeOf } from '../span-events.js';
import { changesOf } from './replay.js';

const CAUSE_OF_TAG: ReadonlyMap<string, string> = new Map([
  ['agui.snapshot', 'STATE_SNAPSHOT'],
  ['agui.delta', 'STATE_DELTA'],
]);

export const eventId = (spanId: string, index: number): string => `${spanId}-${index}`;

/** Whether the bus answers such an event with a commit. */
export const changesState = ({ event }: RawEvent): boolean => [...CAUSE_OF_TAG.values()].includes(event.type as string);

const byTime = (a: BusEntry, b: BusEntry): number => a.at - b.at;

/** A thread's commits and raw events in order. Many share a millisecond, so a commit is put next to its cause. */
export function entriesOf(spans: OtlpSpan[]): BusEntry[] {
  const events = spans.flatMap(rawEventsOf).sort(byTime);
  const commits = spans.flatMap(commitsOf).sort(byTime);
  const causes = causesOf(commits, events);
  const causing = new Set(causes.values());
  const entries: BusEntry[] = [];
  let next = 0;
  for (const commit of commits) {
    const cause = causes.get(commit);
    const isDue = (event: RawEvent): boolean =>
      cause === undefined ? event.at <= commit.at && !causing.has(next) : next <= cause;
    for (let event = events[next]; event && isDue(event); event = events[++next]) {
      entries.push({ ...event, at: Math.min(event.at, commit.at) });
    }
    const event = cause === undefined ? undefined : events[cause];
    entries.push({ ...commit, cause: event && { id: event.id, type: String(event.event.type) } });
  }
  return entries.concat(events.slice(next));
}

/** The position of the event behind each commit. If a run's events and commits differ in number, it cannot be told. */
function causesOf(commits: Commit[], events: RawEvent[]) {
  const pairs = new Map<string, { commits: Commit[]; positions: number[] }>();
  for (const commit of commits) {
    const type = CAUSE_OF_TAG.get(commit.tag);
    const key = `${commit.parentId}${type}`;
    if (type && !pairs.get(key)?.commits.push(commit)) pairs.set(key, { commits: [commit], positions: [] });
  }
  for (const [position, { spanId, event }] of events.entries())
    pairs.get(spanId + event.type)?.positions.push(position);
  const causes = new Map<Commit, number>();
  for (const { commits: caused, positions } of pairs.values()) {
    if (caused.length !== positions.length) continue;
    for (const [index, commit] of caused.entries()) causes.set(commit, positions[index] as number);
  }
  return causes;
}

function commitsOf(span: OtlpSpan): Commit[] {
  const { traceId, spanId, parentSpanId: parentId } = span;
  return eventsOf(span, (type) => type === 'agent.state.change').flatMap((event) => {
    if (event.event_type !== 'agent.state.change') return [];
    const { before_hash: beforeHash, after_hash: afterHash } = event.payload.state;
    const tag = textOf(event.metadata?.tag) ?? 'untagged';
    const changes = changesOf(event.metadata?.patch);
    const inRun = event.agent_name !== undefined;
    return {
      type: 'commit',
      id: spanId,
      at: timeOf(event),
      tag,
      traceId,
      spanId,
      parentId,
      inRun,
      beforeHash,
      afterHash,
      changes,
    };
  });
}

function rawEventsOf(span: OtlpSpan): RawEvent[] {
  const { traceId, spanId } = span;
  const list = contentOf(span.attributes, Spanledger.sourceEvents);
  let at = startOf(span);
  const end = at + durationOf(span);
  return (Array.isArray(list) ? list : []).map((item, index) => {
    const { at: own, ...event } = (isObject(item) ? item : { value: item }) as Record<string, Json>;
    // The events' clock is coarser than the span's, and must not take one out of its run or its place.
    if (typeof own === 'number') at = Math.min(end, Math.max(at, own));
    const type = textOf(event.type) ?? 'UNKNOWN';
    const tag = `agui.${type.toLowerCase().replaceAll('_', '')}`;
    const opensThread = (index === 0 && span.attributes[Spanledger.stateUnwritten] === true) || undefined;
    return {
      type: 'event',
      id: eventId(spanId, index),
      at,
      tag,
      traceId,
      spanId,
      opensThread,
      event: { ...event, type },
    };
  });
}
