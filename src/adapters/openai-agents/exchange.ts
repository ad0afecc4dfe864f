import type { GenerationSpanData, ResponseSpanData } from '@openai/agents';
import type { Usage } from '../../core/genai/usage.js';
import { type Item, inputItems, replyText, toolNameOf } from './items.js';
import { type ResponseUsage, usageOfCompletion, usageOfResponse } from './usage.js';

/** A call that the model leaves for the application to run or approve. */
export interface RequestedCall {
  id: string | undefined;
  name: string;
  arguments: string | undefined;
}

/** What a model's span shows. With `traceIncludeSensitiveData` off, that is next to nothing. */
export interface Exchange {
  model?: string;
  servedModel?: string;
  provider?: string;
  id?: string;
  settings?: object;
  instructions?: string;
  history?: Item[];
  reply?: Item[];
  usage?: Usage;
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
// What the SDK puts where a streaming server sent no id. Calls that share an id would count as one.
const NO_ID = 'FAKE_ID';

export function readExchange(data: ResponseSpanData | GenerationSpanData): Exchange {
  const exchange: Exchange = { text: '', calls: [], hosted: [] };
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
  exchange.id = response_id;
  exchange.history = _input === undefined ? undefined : inputItems(_input);
  if (!_response) return;
  exchange.servedModel = _response.model;
  exchange.settings = _response;
  exchange.instructions = typeof _response.instructions === 'string' ? _response.instructions : undefined;
  exchange.reply = _response.output ?? [];
  exchange.usage = usageOfResponse(_response.usage);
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
  exchange.usage = completion?.usage ? usageOfCompletion(completion.usage) : usageOfResponse(usage as ResponseUsage);
  exchange.reply = completion ? [completion.choices[0]?.message].filter(Boolean) : output;
  exchange.servedModel = completion?.model;
  exchange.id = completion?.id === NO_ID ? undefined : completion?.id;
}
