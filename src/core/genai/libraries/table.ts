// Every other library's spellings. `key>a.b` is the field a.b of the JSON under that key.
import type { Count } from '../usage.js';

export const ADK = 'gcp.vertex.agent';

export type Field =
  | Count
  | 'totalTokens'
  /** The input without cached tokens. */
  | 'freshInputTokens'
  | 'compactionInputTokens'
  | 'compactionOutputTokens'
  | 'serviceTier'
  | 'requestTier'
  | 'requestModel'
  | 'responseModel'
  | 'responseId'
  | 'finishReasons'
  | 'provider'
  | 'baseUrl'
  | 'agentName'
  | 'conversationId'
  | 'toolName'
  | 'toolCallId'
  /** The name of whatever the span is about. */
  | 'name'
  /** A copy of the provider's reply, or of a part that holds its usage. */
  | 'reply'
  /** What went in and came out, whatever the span's kind. */
  | 'input'
  | 'output'
  /** Prefixes of messages that are spread over numbered keys. */
  | 'flatInput'
  | 'flatOutput';

type Spellings = Partial<Record<Field, readonly string[]>>;

/** Where several libraries have a spelling for a field, the first here wins. */
const LIBRARIES: Readonly<Record<string, Spellings>> = {
  "the GenAI conventions' older and newer drafts, as in Python's instrumentations, the AWS SDKs and Strands": {
    inputTokens: ['gen_ai.usage.prompt_tokens'],
    outputTokens: ['gen_ai.usage.completion_tokens'],
    totalTokens: ['gen_ai.usage.total_tokens'],
    cachedTokens: ['gen_ai.usage.cache_read_input_tokens', 'gen_ai.usage.cache_read_tokens'],
    cacheWriteTokens: [
      'gen_ai.usage.cache_write.input_tokens',
      'gen_ai.usage.cache_write_input_tokens',
      'gen_ai.usage.cache_creation_input_tokens',
    ],
    reasoningTokens: ['gen_ai.usage.reasoning_tokens'],
    serviceTier: [
      'openai.response.service_tier',
      'gen_ai.openai.response.service_tier',
      'gen_ai.response.service_tier',
    ],
    requestTier: ['openai.request.service_tier', 'gen_ai.openai.request.service_tier'],
    provider: ['gen_ai.system'],
    agentName: ['gen_ai.workflow.name'],
    input: ['gen_ai.prompt', 'gen_ai.agent.input'],
    output: ['gen_ai.completion'],
  },
  "Anthropic's SDK": {
    cacheWrite1hTokens: ['anthropic.usage.cache_creation.ephemeral_1h_input_tokens'],
    compactionInputTokens: ['anthropic.usage.compaction.input_tokens'],
    compactionOutputTokens: ['anthropic.usage.compaction.output_tokens'],
    serviceTier: ['anthropic.response.service_tier'],
    finishReasons: ['anthropic.message.stop_reason'],
  },
  'AI SDK': {
    inputTokens: ['ai.usage.inputTokens', 'ai.usage.promptTokens', 'ai.usage.tokens'],
    outputTokens: ['ai.usage.outputTokens', 'ai.usage.completionTokens'],
    totalTokens: ['ai.usage.totalTokens'],
    cachedTokens: [
      'ai.usage.inputTokenDetails.cacheReadTokens',
      'ai.usage.cachedInputTokens',
      'ai.response.providerMetadata>openai.cachedPromptTokens',
    ],
    cacheWriteTokens: [
      'ai.usage.inputTokenDetails.cacheWriteTokens',
      'ai.response.providerMetadata>bedrock.usage.cacheWriteInputTokens',
    ],
    reasoningTokens: ['ai.usage.outputTokenDetails.reasoningTokens', 'ai.usage.reasoningTokens'],
    serviceTier: ['ai.response.providerMetadata>openai.serviceTier'],
    reply: ['ai.response.providerMetadata>anthropic', 'ai.response.providerMetadata>google'],
    requestModel: ['ai.model.id'],
    responseModel: ['ai.response.model'],
    responseId: ['ai.response.id'],
    finishReasons: ['ai.response.finishReason'],
    provider: ['ai.model.provider'],
    agentName: ['ai.telemetry.functionId'],
    toolName: ['ai.toolCall.name'],
    toolCallId: ['ai.toolCall.id'],
    input: ['ai.prompt.messages', 'ai.prompt', 'ai.toolCall.args', 'ai.toolCall.input'],
    output: ['ai.response.text', 'ai.response.object', 'ai.toolCall.result', 'ai.toolCall.output'],
  },
  ADK: {
    reply: [`${ADK}.llm_response`],
    conversationId: [`${ADK}.session_id`],
    input: [`${ADK}.tool_call_args`, `${ADK}.llm_request`],
    output: [`${ADK}.tool_response`, `${ADK}.llm_response`],
  },
  OpenInference: {
    inputTokens: ['llm.token_count.prompt'],
    outputTokens: ['llm.token_count.completion'],
    totalTokens: ['llm.token_count.total'],
    cachedTokens: ['llm.token_count.prompt_details.cache_read'],
    cacheWriteTokens: ['llm.token_count.prompt_details.cache_write'],
    reasoningTokens: ['llm.token_count.completion_details.reasoning'],
    inputAudioTokens: ['llm.token_count.prompt_details.audio'],
    outputAudioTokens: ['llm.token_count.completion_details.audio'],
    requestTier: ['llm.invocation_parameters>service_tier'],
    reply: ['output.value', 'output.value>llm_output'],
    requestModel: ['llm.invocation_parameters>model', 'embedding.model_name'],
    responseModel: ['llm.model_name'],
    finishReasons: ['llm.finish_reason'],
    provider: ['llm.provider', 'llm.system', 'metadata>ls_provider'],
    agentName: ['agent.name'],
    conversationId: ['session.id'],
    toolName: ['tool.name'],
    toolCallId: ['tool.id', 'tool_call.id'],
    input: ['input.value'],
    output: ['output.value'],
    flatInput: ['llm.input_messages.'],
    flatOutput: ['llm.output_messages.'],
  },
  OpenLLMetry: {
    totalTokens: ['llm.usage.total_tokens'],
    reasoningTokens: ['llm.usage.reasoning_tokens'],
    finishReasons: ['gen_ai.completion.0.finish_reason'],
    baseUrl: ['gen_ai.openai.api_base'],
    name: ['traceloop.entity.name'],
    input: ['traceloop.entity.input'],
    output: ['traceloop.entity.output'],
    flatInput: ['gen_ai.prompt.'],
    flatOutput: ['gen_ai.completion.'],
  },
  Mastra: {
    cachedTokens: ['gen_ai.usage.cached_input_tokens'],
    cacheWriteTokens: ['gen_ai.usage.cache_write_tokens'],
    input: ['mastra.agent_run.input', 'mastra.workflow_run.input'],
    output: ['mastra.agent_run.output', 'mastra.workflow_run.output'],
  },
  'Logfire and Pydantic AI': {
    inputTokens: ['gen_ai.aggregated_usage.input_tokens'],
    outputTokens: ['gen_ai.aggregated_usage.output_tokens'],
    cachedTokens: ['gen_ai.usage.details.cache_read_tokens', 'gen_ai.aggregated_usage.cache_read.input_tokens'],
    cacheWriteTokens: [
      'gen_ai.usage.details.cache_write_tokens',
      'gen_ai.aggregated_usage.cache_creation.input_tokens',
    ],
    reasoningTokens: ['gen_ai.usage.details.reasoning_tokens', 'gen_ai.usage.details.thoughts_tokens'],
    inputAudioTokens: ['gen_ai.usage.details.input_audio_tokens'],
    cachedAudioTokens: ['gen_ai.usage.details.cache_audio_read_tokens'],
    outputAudioTokens: ['gen_ai.usage.details.output_audio_tokens'],
    audioSeconds: ['gen_ai.usage.details.audio_seconds'],
    reply: ['response_data'],
    requestModel: ['model_name', 'request_data>model'],
    agentName: ['agent_name'],
    input: ['tool_arguments', 'request_data'],
    output: ['tool_response', 'final_result', 'response_data'],
  },
  Langfuse: {
    requestModel: ['langfuse.observation.model.name'],
    provider: ['langfuse.observation.metadata.ls_provider'],
    conversationId: ['langfuse.session.id'],
    input: ['langfuse.observation.input'],
    output: ['langfuse.observation.output'],
  },
  LangSmith: {
    cachedTokens: ['gen_ai.usage.input_token_details>cache_read'],
    cacheWriteTokens: ['gen_ai.usage.input_token_details>cache_creation'],
    cacheWrite1hTokens: ['gen_ai.usage.input_token_details>ephemeral_1h_input_tokens'],
    inputAudioTokens: ['gen_ai.usage.input_token_details>audio'],
    reasoningTokens: ['gen_ai.usage.output_token_details>reasoning'],
    outputAudioTokens: ['gen_ai.usage.output_token_details>audio'],
    name: ['langsmith.trace.name'],
  },
  MLflow: {
    inputTokens: ['mlflow.chat.tokenUsage>input_tokens'],
    outputTokens: ['mlflow.chat.tokenUsage>output_tokens'],
    totalTokens: ['mlflow.chat.tokenUsage>total_tokens'],
    reply: ['mlflow.spanOutputs'],
    requestModel: ['mlflow.spanInputs>model'],
    input: ['mlflow.spanInputs'],
    output: ['mlflow.spanOutputs'],
  },
  'Claude Code': {
    freshInputTokens: ['input_tokens'],
    outputTokens: ['output_tokens'],
    cachedTokens: ['cache_read_tokens'],
    cacheWriteTokens: ['cache_creation_tokens'],
  },
};

/** Each field's spellings, of all libraries. */
export const SPELLINGS: Readonly<Spellings> = Object.values(LIBRARIES).reduce((all: Spellings, library) => {
  for (const field of Object.keys(library) as Field[]) all[field] = [...(all[field] ?? []), ...(library[field] ?? [])];
  return all;
}, {});

const OPERATION_OF_KIND: Readonly<Record<string, string>> = {
  llm: 'chat',
  chat: 'chat',
  chat_model: 'chat',
  generation: 'chat',
  completion: 'text_completion',
  embedding: 'embeddings',
  tool: 'execute_tool',
  retriever: 'retrieval',
  agent: 'invoke_agent',
  workflow: 'invoke_workflow',
};

/** LangSmith also names an operation, but calls a prompt template `chat` and a retriever `embeddings`. */
export const OVERRIDING_KIND_KEY = 'langsmith.span.kind';

/** The keys under which libraries say what a span is. */
export const KIND_KEYS = [
  'openinference.span.kind',
  'llm.request.type',
  'traceloop.span.kind',
  'langfuse.observation.type',
  'mlflow.spanType',
];

/** The GenAI operation for a value of those keys. Any other kind stands for itself, and is a step. */
export function operationOfKind(kind: string): string {
  const word = kind.replaceAll('"', '').toLowerCase();
  return Object.hasOwn(OPERATION_OF_KIND, word) ? (OPERATION_OF_KIND[word] as string) : word;
}

/** The tracers whose counts never tell of cached tokens. */
export const WITHOUT_CACHE_COUNTS: ReadonlySet<unknown> = new Set([
  '@opentelemetry/instrumentation-openai',
  '@opentelemetry/instrumentation-aws-sdk',
  // For Chat Completions, as of 2.4b0. Its spans for the Responses API have the count.
  'opentelemetry.instrumentation.openai_v2',
]);

/** The tracers that pass on Bedrock's input count, which leaves cached tokens out. */
export const CACHE_COUNTED_APART: ReadonlySet<unknown> = new Set([
  'opentelemetry.instrumentation.botocore.bedrock-runtime',
]);

export const PROVIDERS: readonly [RegExp, string][] = [
  [/^(amazon[._-])?bedrock|^aws($|[._]bedrock)/, 'aws.bedrock'],
  [/^(google[._-]vertex|vertex(_?ai)?($|\.))/, 'gcp.vertex_ai'],
  [/^(google\.generative-ai|google_genai$|gemini$)/, 'gcp.gemini'],
  [/^google$/, 'gcp.gen_ai'],
  [/^(az\.ai\.openai|azure-openai|azure($|\.(chat|responses|completion|embeddings?)$))/, 'azure.ai.openai'],
  [/^xai($|\.)/, 'x_ai'],
  [/^mistral(ai)?($|\.)/, 'mistral_ai'],
];

/** What libraries put where the provider belongs. */
export const LIBRARY_NAMES: ReadonlySet<unknown> = new Set([ADK, 'strands-agents', 'langchain']);
