import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { AgentGraph, Handoff } from '../shapes.js';
import { eventsOf } from '../span-events.js';
import type { Branch } from './tree.js';

/** Who worked in a run, and how the work reached them. */
export function agentGraph(tree: Branch[], spans: OtlpSpan[]): AgentGraph {
  const agents = new Map<string, AgentGraph['agents'][number]>();
  function agentNamed(name: string) {
    const agent = agents.get(name) ?? { name, modelCalls: 0, toolCalls: 0 };
    agents.set(name, agent);
    return agent;
  }

  const nested = new Map<string, AgentGraph['calls'][number]>();
  const workflows = new Set(tree.map(({ outline }) => outline.workflow && outline.agentName));
  // The agent at work at each depth above the current span; null below a judge.
  const callers: (string | null | undefined)[] = [];
  for (const { outline, depth } of tree) {
    const { kind, workflow, agentName } = outline;
    const caller = callers[depth - 1];
    const judging = caller === null || kind === 'evaluation';
    const isWork = kind === 'model' || kind === 'tool' || (kind === 'agent' && !workflow);
    const name = isWork || !workflows.has(agentName) ? agentName : undefined;
    callers[depth] = judging ? null : (name ?? caller);
    if (judging || name === undefined) continue;
    const agent = agentNamed(name);
    // Not every model span is a call of its own, and an emitted call is no model span.
    if (outline.charge?.isCall) agent.modelCalls++;
    if (kind === 'tool' && !outline.isRepeat) agent.toolCalls++;
    if (caller && caller !== name) nested.set(JSON.stringify([caller, name]), { from: caller, to: name });
  }

  const handoffs = spans.flatMap(handoffsOf);
  for (const { from, to } of handoffs) for (const name of [from, to]) agentNamed(name);
  const handedTo = new Set(handoffs.map(({ to }) => to));
  const routes = new Set(handoffs.map(({ from, to }) => JSON.stringify([from, to])));
  // A graph holds all of its agents; an arrow to each would hide the handoffs among them.
  const startsWith = handoffs[0]?.from;
  const calls = [...nested]
    .filter(([route, { to }]) => !routes.has(route) && (!handedTo.has(to) || to === startsWith))
    .map(([, call]) => call);
  return { agents: [...agents.values()], handoffs, calls };
}

function handoffsOf(span: OtlpSpan): Handoff[] {
  return eventsOf(span, (type) => type === 'agent.handoff').flatMap(({ event_type, payload, metadata }) =>
    event_type === 'agent.handoff'
      ? {
          spanId: span.spanId,
          from: payload.from_agent,
          to: payload.to_agent,
          hash: payload.handoff_context_hash,
          privacy: payload.context_privacy_level,
          basis: textOf(metadata?.hash_basis),
        }
      : [],
  );
}
