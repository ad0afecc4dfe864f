const short = (hash) => `${hash.slice(0, 19)}…`;
const quote = (text) => JSON.stringify(text.length > 64 ? `${text.slice(0, 63)}…` : text);
const dollars = (usd) => (usd === 'unavailable' ? usd : `$${usd.toFixed(6)}`);

const DETAILS = {
  'agent.input': ({ content }) => quote(content.message),
  'agent.output': ({ content }) => `${content.metadata.run_status} ${content.message && quote(content.message)}`,
  'model.invoke': ({ model }) => `${model.provider} ${model.name}`,
  'cost.record': ({ cost }) => `${cost.tokens} tokens, ${dollars(cost.api_cost_usd)}`,
  'tool.call': ({ tool }) => `${tool.name} (${tool.integration})`,
  'agent.handoff': (handoff) => `to ${handoff.to_agent}, context ${short(handoff.handoff_context_hash)}`,
  'agent.state.change': ({ state }) => short(state.after_hash),
  'environment.config': ({ environment }) => environment.attributes.model ?? '',
  'policy.violation': ({ violation }) => violation.root_cause,
  'evaluation.result': ({ evaluation }) => `${evaluation.name}: ${evaluation.score ?? evaluation.error}`,
};

/** The events as text, trace by trace and in order of time. */
export function timeline(events) {
  const traces = new Map();
  for (const event of events) traces.set(event.trace_id, [...(traces.get(event.trace_id) ?? []), event]);
  return [...traces]
    .map(([traceId, trace]) => {
      const [first] = trace.sort((a, b) => Number(BigInt(a.timestamp_ns) - BigInt(b.timestamp_ns)));
      const lines = trace.map(({ timestamp_ns, event_type, agent_name = '', payload }) => {
        const millis = Number(BigInt(timestamp_ns) - BigInt(first.timestamp_ns)) / 1e6;
        return `${millis.toFixed(0).padStart(7)} ms  ${event_type.padEnd(19)} ${agent_name.padEnd(16)} ${DETAILS[event_type](payload)}`.trimEnd();
      });
      return [`Tenant ${first.org_id}, trace ${traceId}`, ...lines].join('\n');
    })
    .join('\n\n');
}
