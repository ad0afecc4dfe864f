import type { SpanContext } from '@opentelemetry/api';
import QuickLRU from 'quick-lru';
import type { Activity } from '../../tracer/recorder/activity.js';
import { shared } from '../../tracer/runtime/globals.js';

const paused = shared('langgraph.paused', () => new QuickLRU<string, SpanContext>({ maxSize: 5000 }));

// Not by checkpoint, since `updateState` makes another between the pause and the resumption.
const keyOf = ({ run, conversationId, agentName }: Activity) => JSON.stringify([run.orgId, conversationId, agentName]);

export function rememberPause(graph: Activity): void {
  if (graph.run.orgId && graph.conversationId !== undefined) paused.set(keyOf(graph), graph.span.spanContext());
}

/** The paused run of this tenant, thread and graph. Only the thread's next run can resume it. */
export function takePause(graph: Activity): SpanContext | undefined {
  const key = keyOf(graph);
  const pause = paused.peek(key);
  paused.delete(key);
  return pause;
}
