import type { realtime } from '@openai/agents';
import type { Ending } from '../../tracer/recorder/activity.js';
import { shared } from '../../tracer/runtime/globals.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { aroundRealtimeConnects } from './compat.js';
import { onRealtimeSession } from './other-copies.js';
import { RealtimeTrace } from './realtime.js';
import { sharedTranslator } from './shared-translator.js';

const WHAT = 'A realtime session';

/** A session has a key from its first `connect`, and a value while it is connected. */
const traces = shared('openai-agents.realtime', () => new WeakMap<object, RealtimeTrace | undefined>());

/** A `RealtimeSession` makes no spans, so each connection is recorded from its events. */
export function hearRealtime(): void {
  aroundRealtimeConnects(async (session, [options], proceed) => {
    const opened = guarded(WHAT, () => open(session, options?.url));
    try {
      return await proceed();
    } catch (error) {
      if (opened) end(session, { error });
      throw error;
    }
  });
  onRealtimeSession((session) => session.transport.status === 'connected' && open(session, undefined));
}

function open(session: realtime.RealtimeSession, url: unknown): boolean {
  const { source } = sharedTranslator();
  // A second `connect` on a live session is refused by its transport.
  if (!source || traces.get(session)) return false;
  if (!traces.has(session)) listen(session);
  traces.set(session, new RealtimeTrace(source, session, url));
  return true;
}

function listen(session: realtime.RealtimeSession): void {
  const tell = (work: (trace: RealtimeTrace) => void): void => {
    const trace = traces.get(session);
    if (trace) guarded(WHAT, () => work(trace));
  };
  session.on('transport_event', (event) => tell((trace) => trace.see(event)));
  session.on('agent_tool_start', (_context, _agent, tool, { toolCall }) =>
    tell((trace) => trace.startTool(tool.name, toolCall)),
  );
  session.on('agent_tool_end', (_context, _agent, _tool, output, { toolCall }) =>
    tell((trace) => trace.endTool(toolCall, output)),
  );
  session.on('agent_handoff', (_context, from, to) => tell((trace) => trace.handOff(from.name, to.name)));
  session.on('guardrail_tripped', (_context, _agent, { result }) =>
    tell((trace) => trace.tripped(result.guardrail.name)),
  );
  let connected = session.transport.status === 'connected';
  session.transport.on('connection_change', (status) => {
    // A connection that fails says so before `connect` rejects.
    if (status === 'disconnected' && connected) end(session);
    connected = status === 'connected';
  });
}

function end(session: object, ending?: Ending): void {
  guarded(WHAT, () => traces.get(session)?.end(ending));
  traces.set(session, undefined);
}
