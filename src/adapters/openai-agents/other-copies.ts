// A second copy of the SDK, as in a Next.js route, has classes that no import reaches, so it cannot be wrapped. It does share
// Node's event emitter and `fetch`, and these show most of what the wrappers would.
import { subscribe } from 'node:diagnostics_channel';
import { getCurrentSpan, type realtime, type SpanData } from '@openai/agents';
import { fieldsOf } from '../../core/genai/formats/fields.js';
import { sellerAt } from '../../core/pricing/sellers.js';
import type { ModelRequest } from '../../tracer/recorder/model-span.js';
import { shared } from '../../tracer/runtime/globals.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { sideTable } from '../../tracer/runtime/short-lived.js';
import { beforeHooks, isRealtimeSession, modelNameOf } from './compat.js';
import type { RunSignals } from './signals.js';

/** Kept by the span that was current: an agent's, a model call's and a task's. */
const heard = shared('openai-agents.other-copies', () => ({
  listening: false,
  models: sideTable<SpanData, string>(),
  requests: sideTable<SpanData, ModelRequest>(),
  runs: sideTable<SpanData, RunSignals>(),
  onRealtime: (_session: realtime.RealtimeSession): void => {},
}));

/** Starts listening. Nothing calls this in a process with one copy. */
export function hearOtherCopies(): void {
  if (heard.listening) return;
  heard.listening = true;
  subscribe('undici:request:create', (message) => guarded('A model call', () => noteRequest(message as Sent)));
  beforeHooks((emitter, hook, [, agent]) => guarded('A run', () => noteHook(emitter, hook, agent)));
}

/** `listener` gets a realtime session each time that it has connected, and whenever its history changes. */
export function onRealtimeSession(listener: (session: realtime.RealtimeSession) => void): void {
  heard.onRealtime = listener;
}

/** Signals for the run that has this task span. */
export function signalsOfTask(task: SpanData): RunSignals {
  const signals = { streamed: undefined, input: undefined, answered: false };
  heard.runs.set(task, signals);
  return signals;
}

/** What a model's span asked of whom. A client with a `fetch` of its own may have called any seller. */
export function requestOf(call: SpanData): ModelRequest {
  return heard.requests.get(call) ?? { provider: 'openai_compatible' };
}

interface Sent {
  request: { origin: unknown; path: string };
}

function noteRequest({ request }: Sent): void {
  const span = getCurrentSpan();
  if (!span || !/\/(responses|chat\/completions)(\?|$)/.test(request.path)) return;
  const { previousSpan: above } = span;
  const agent = above?.spanData.type === 'turn' ? above.previousSpan : above;
  const model = agent && heard.models.get(agent.spanData);
  heard.requests.set(span.spanData, { model, ...sellerAt(`${request.origin}${request.path}`) });
}

function noteHook(emitter: object, hook: string, agent: unknown): void {
  if (isRealtimeSession(emitter)) {
    if (hook === 'history_updated') heard.onRealtime(emitter);
    return;
  }
  const current = getCurrentSpan();
  const span = current?.spanData.type === 'turn' ? current.previousSpan : current;
  if (span?.spanData.type !== 'agent') return;
  if (hook === 'agent_start') heard.models.set(span.spanData, modelNameOf(fieldsOf(agent).model));
  const run = span.previousSpan && heard.runs.get(span.previousSpan.spanData);
  if (run && hook === 'agent_end') run.answered = true;
}
