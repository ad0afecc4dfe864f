import type { AgentEvent } from '../../core/events/event.js';
import type { AnyEvent } from '../../ledger/queries/shapes.js';
import { clip, count, dollars, shortHash } from '../format.js';

const joined = (...parts: unknown[]) => parts.filter(Boolean).join(' · ');

/** What an event says, in one line. */
export function eventGist(any: AnyEvent): string {
  const { event_type: type, payload, metadata } = any as AgentEvent;
  switch (type) {
    case 'agent.input':
    case 'agent.output':
      return clip(payload.content.message, 300);
    case 'model.invoke':
      return joined(payload.model.name, payload.total_tokens !== undefined && `${count(payload.total_tokens)} tokens`);
    case 'cost.record': {
      const usd = payload.cost.api_cost_usd;
      return usd === 'unavailable' ? 'cost unavailable' : dollars(usd);
    }
    case 'tool.call':
      return joined(payload.tool.name, payload.error);
    case 'agent.handoff':
      return joined(`${payload.from_agent} → ${payload.to_agent}`, shortHash(payload.handoff_context_hash));
    case 'agent.state.change':
      return joined(metadata?.tag, `${shortHash(payload.state.before_hash)} → ${shortHash(payload.state.after_hash)}`);
    case 'policy.violation':
      return joined(payload.violation.root_cause, ...[payload.violation.details.policy_types].flat());
    case 'evaluation.result':
      return joined(
        payload.evaluation.name,
        payload.evaluation.node_key,
        payload.evaluation.score?.toFixed(2) ?? 'failed',
      );
    default:
      return clip(JSON.stringify(payload), 300);
  }
}
