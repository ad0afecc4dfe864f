import type { GenerationSpanData, ResponseSpanData } from '@openai/agents';
import { chatCompletions } from '../../core/genai/formats/chat.js';
import type { Reply } from '../../core/genai/formats/format.js';
import { responses } from '../../core/genai/formats/responses.js';
import { type Item, inputItems, toolNameOf } from '../../core/genai/formats/responses-items.js';
import { generationUsage, withoutStandIns } from './compat.js';
import { replyText } from './item-text.js';

/** A call that the model leaves for the application to run or approve. */
export interface RequestedCall {
  id: string | undefined;
  name: string;
  arguments: string | undefined;
}

/** What a model's span shows. With `traceIncludeSensitiveData` off, that is next to nothing. */
export interface Exchange {
  model?: string;
  provider?: string;
  settings?: object;
  instructions?: string;
  history?: Item[];
  reply?: Item[];
  /** All that the reply says but its messages. */
  told: Reply;
  text: string;
  calls: RequestedCall[];
  /** The tools that the provider ran itself. */
  hosted: Item[];
}

interface ChatCall {
  id: string;
  function?: { name: string; arguments: string };
}

const LOCAL_CALLS = new Set([
  'function_call',
  'computer_call',
  'shell_call',
  'apply_patch_call',
  'mcp_approval_request',
]);

export function readExchange(data: ResponseSpanData | GenerationSpanData): Exchange {
  const exchange: Exchange = { told: {}, text: '', calls: [], hosted: [] };
  if (data.type === 'response') readResponse(data, exchange);
  else readGeneration(data, exchange);
  const { reply } = exchange;
  if (!reply) return exchange;
  exchange.text = replyText(reply);
  for (const item of reply) {
    const id = item.call_id ?? item.callId;
    // A shell that the provider hosts answers in the same reply.
    const answer = item.type === 'shell_call' && reply.find((other) => other !== item && other.call_id === id);
    if (answer) exchange.hosted.push({ ...item, output: answer.output });
    else if (LOCAL_CALLS.has(item.type ?? ''))
      exchange.calls.push({ id, name: toolNameOf(item), arguments: item.arguments });
    else if (item.type?.endsWith('_call')) exchange.hosted.push(item);
    for (const call of (item.tool_calls ?? []) as ChatCall[]) {
      if (call.function) exchange.calls.push({ id: call.id, ...call.function });
    }
  }
  return exchange;
}

function readResponse({ response_id, _input, _response }: ResponseSpanData, exchange: Exchange): void {
  exchange.told = _response ? responses.readReply(_response, false) : { id: response_id };
  exchange.history = _input === undefined ? undefined : inputItems(_input);
  if (!_response) return;
  const { temperature, top_p, max_output_tokens } = _response;
  exchange.settings = { temperature, top_p, max_output_tokens };
  exchange.instructions = typeof _response.instructions === 'string' ? _response.instructions : undefined;
  exchange.reply = _response.output ?? [];
}

function readGeneration({ model, model_config, input, output, usage }: GenerationSpanData, exchange: Exchange): void {
  // The AI SDK bridge names a model `provider.api:id`.
  const provider = typeof model_config?.provider === 'string' ? model_config.provider : undefined;
  exchange.provider = provider?.split('.')[0];
  exchange.model = provider && model?.startsWith(`${provider}:`) ? model.slice(provider.length + 1) : model;
  exchange.settings = model_config;
  if (Array.isArray(input)) {
    const [first] = input;
    const instructed = first?.role === 'system' && typeof first.content === 'string';
    exchange.instructions = instructed ? first.content : undefined;
    exchange.history = instructed ? input.slice(1) : input;
  }
  const completion = output?.[0]?.choices ? output[0] : undefined;
  exchange.told = completion ? withoutStandIns(chatCompletions.readReply(completion, false), completion.usage) : {};
  if (!exchange.told.usage) Object.assign(exchange.told, generationUsage(usage));
  exchange.reply = completion ? [completion.choices[0]?.message].filter(Boolean) : output;
}
