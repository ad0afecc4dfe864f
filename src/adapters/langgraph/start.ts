import type { Start } from '../../tracer/recorder/activity.js';
import { currentActivity, placeHere } from '../../tracer/recorder/activity.js';
import type { Source } from '../../tracer/recorder/source.js';
import type { Frame, Metadata } from './frames.js';

/** What every start callback tells. */
export interface RunStart {
  source: Source;
  parent: Frame | undefined;
  name: string;
  metadata: Metadata;
}

/** Puts a span under its LangChain parent, or under a span that the application has opened inside that. */
export function startOf({ parent, metadata }: RunStart, isAgent = false): Start {
  const above = parent?.activity;
  const ambient = currentActivity();
  const inner = ambient && above && ambient.run === above.run && ambient.openedAt > above.openedAt;
  const threadId = metadata?.thread_id;
  return {
    placement: placeHere(isAgent, inner ? ambient : (above ?? ambient)),
    conversationId: typeof threadId === 'string' || typeof threadId === 'number' ? String(threadId) : undefined,
  };
}
