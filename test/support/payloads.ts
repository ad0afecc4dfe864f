const hash = (digit) => `sha256:${digit.repeat(64)}`;

/** A valid payload of each canonical type, with `text` in every content field. */
export function canonicalPayloads(text) {
  return {
    'agent.input': { content: { role: 'human', message: text, metadata: { framework: 'loop', raw_input: text } } },
    'agent.output': { content: { role: 'agent', message: text, metadata: { raw_output: { text } } } },
    'agent.code': { code: { repo: 'shop/agents', commit: '9f2c', artifact_hash: hash('a'), config_hash: hash('b') } },
    'model.invoke': {
      model: { provider: 'openai', name: 'gpt-4o', version: '2024-08-06', parameters: { temperature: 0.2 } },
      prompt_tokens: 7,
      completion_tokens: 3,
      total_tokens: 10,
      latency_ms: 12.5,
      input_messages: [{ role: 'user', content: text }],
      output_message: { role: 'assistant', content: text },
    },
    'environment.config': {
      environment: {
        type: 'on_prem',
        region: 'lab',
        attributes: { model: 'm', instructions: text, handoff_description: text },
      },
    },
    'environment.metrics': {
      metrics: { cpu_pct: 0, gpu_pct: 100, memory_pct: 41.5, additional_metrics: { queue: 3 } },
    },
    'tool.call': {
      tool: { name: 'lookup', version: '1', integration: 'service' },
      input: { tool_type: 'function', arguments: { text }, query: text },
      output: { result: text },
      error: text,
    },
    'tool.logic': { logic: { description: 'Refund rules', rules: ['at most 100'] } },
    'tool.environment': { environment: { api: 'orders', permissions: ['read'], config: { retries: 2 } } },
    'agent.state.change': { state: { type: 'ephemeral', before_hash: hash('c'), after_hash: hash('d') } },
    'agent.handoff': {
      from_agent: 'a',
      to_agent: 'b',
      handoff_context_hash: hash('e'),
      context_privacy_level: 'hashed',
    },
    'cost.record': { cost: { tokens: 10, api_cost_usd: 'unavailable', infra_cost_usd: 0.5, tool_calls: 1 } },
    'policy.violation': {
      violation: {
        type: 'privacy',
        root_cause: 'Card number',
        remediation: 'Mask it',
        details: { triggered: true, output: text, match: text },
      },
    },
  };
}

/** Uses every manual hook, with `text` in every content field. */
export async function recordEverything(recorder, text) {
  await recorder.agent({ name: 'triage', id: 'a-1', input: text, conversationId: 'c-1' }, async () => {
    recorder.modelCall({
      model: 'gpt-4o',
      usage: { inputTokens: 9, outputTokens: 4 },
      input: text,
      output: text,
      latencyMillis: 3.25,
    });
    recorder.toolCall({ name: 'lookup', input: { text }, output: [text] });
    recorder.toolCall({ name: 'refund', input: text, error: new RangeError(text) });
    recorder.handoff({ from: 'triage', to: 'billing', context: { text }, reason: text });
    recorder.startAgent({ name: 'billing', input: { text } }).end({ error: text });
    for (const [type, payload] of Object.entries(canonicalPayloads(text))) recorder.emit(type, payload);
    return text;
  });
}
