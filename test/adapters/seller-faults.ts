const chat = { prompt_tokens: 10_000, completion_tokens: 1000, total_tokens: 11_000 };
const responses = { input_tokens: 10_000, output_tokens: 1000, total_tokens: 11_000 };
const row = (host, request_model, rest = {}) => ({ api: 'chat', host, request_model, usage: chat, ...rest });

/** Calls through an OpenAI client whose price depends on the seller or the tier: name, row and right cost. */
export const SELLER_FAULTS = [
  ['Cerebras has its own price', row('api.cerebras.ai', 'gpt-oss-120b'), 0.00425],
  ['Ollama has none', row('localhost:11434', 'mistral-nemo'), 'unavailable'],
  [
    'nor has a local server that is asked for gpt-4o',
    row('localhost:8000', 'gpt-4o', { response_model: 'Qwen3-8B' }),
    'unavailable',
  ],
  [
    "OpenRouter's stated charge is taken",
    row('openrouter.ai', 'qwen/qwen3-8b', { usage: { ...chat, cost: 0.0123 } }),
    0.0123,
  ],
  [
    'priority costs double',
    row('api.openai.com', 'gpt-5', { api: 'responses', usage: responses, service_tier: 'priority' }),
    0.045,
  ],
];
