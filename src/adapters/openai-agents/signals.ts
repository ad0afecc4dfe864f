import { AsyncLocalStorage } from 'node:async_hooks';
import type { Reply, StreamReader } from '../../core/genai/formats/format.js';
import type { Item } from '../../core/genai/formats/responses-items.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import type { ModelRequest } from '../../tracer/recorder/model-span.js';
import { shared } from '../../tracer/runtime/globals.js';

/** What spans do not say of a call of `run`. */
export interface RunSignals {
  /** Undefined for another copy of the SDK. */
  readonly streamed: boolean | undefined;
  /** Undefined on a resume, and if `traceIncludeSensitiveData` is off. */
  readonly input: Item[] | undefined;
  answered: boolean;
  /** Set by the first run to open spans inside the call. */
  run?: { agentWithGuardrail(name: string): Activity | undefined };
}

/** What its span does not say of a call of one of the SDK's own models. */
export interface ModelSignals {
  readonly asked: ModelRequest;
  readonly stream?: StreamReader;
  firstChunkMillis?: number;
  /** A whole call returns only after its span has ended. */
  returned?: { reply?: Reply };
  onReturn?: () => void;
}

/** One storage serves both, since each slows every promise on Node 20. */
export const signals = shared(
  'openai-agents.signals',
  () => new AsyncLocalStorage<{ ofRun?: RunSignals; ofModel?: ModelSignals }>(),
);

/** Undefined for a run of another copy of the SDK. */
export function claimRunSignals(run: RunSignals['run']): RunSignals | undefined {
  const found = signals.getStore()?.ofRun;
  return found && !found.run ? Object.assign(found, { run }) : undefined;
}
