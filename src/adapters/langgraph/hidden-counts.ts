import { type AIMessage, AIMessageChunk, type BaseMessage } from '@langchain/core/messages';
import type { UsageGap } from '../../core/genai/billing.js';
import { type Fields, fieldsOf, listOf, textOf } from '../../core/genai/formats/fields.js';
import type { Usage } from '../../core/genai/usage.js';

/** What was sent. */
export interface Call {
  provider: string | undefined;
  model: string | undefined;
  parameters: Fields;
  prompt: readonly (BaseMessage | string)[];
}

// Their clients tell of cached tokens whenever the seller does.
const TELLS_OF_CACHE = /openai|azure|anthropic|bedrock|google|gcp\./;
// Anthropic's settings that change a call's rates, or add turns to it.
const PRICED_SETTINGS = ['speed', 'inference_geo', 'context_management', 'fallbacks'];

/** For a client that passes on only LangChain's standard counts: what the call shows that those leave out. */
export function gapIn(call: Call, reply: AIMessage, usage: Usage): UsageGap | undefined {
  const { provider = '', parameters } = call;
  const sent = call.prompt.flatMap((message) => (typeof message === 'string' ? [] : listOf(message.content)));
  const tools = listOf(parameters.tools);
  const metadata: Fields = reply.response_metadata ?? {};
  const isGemini = /google|gcp\./.test(provider);
  // Some routes drop generated media from the reply, too.
  const makesMedia = /-(image|tts|audio)/.test(call.model ?? '') || listOf(reply.content).some(isGeneratedMedia);
  const hidden =
    (!usage.inputAudioTokens && sent.some((block) => /audio|video/.test(mediaOf(block)))) ||
    (!usage.outputAudioTokens && !usage.outputImageTokens && makesMedia) ||
    // A whole Responses reply lists its hosted tools' calls.
    (metadata.object !== 'response' && tools.some(isHostedTool)) ||
    PRICED_SETTINGS.some((name) => parameters[name]) ||
    (usage.cacheWriteTokens && [parameters, ...tools, ...sent].some(isKeptAnHour)) ||
    // Gemini's client adds up a cached count that each chunk may repeat.
    (isGemini && usage.cachedTokens && AIMessageChunk.isInstance(reply)) ||
    // Mistral caches prompts of any length, and has its own name for the count.
    (provider.startsWith('mistral') && usage.cachedTokens === undefined) ||
    // OpenRouter's charge is in the raw block.
    provider === 'openrouter';
  if (hidden) return 'partial';
  if (usage.cachedTokens === undefined && !TELLS_OF_CACHE.test(provider)) return 'no_cache_counts';
  return usage.cacheWriteTokens === undefined && metadata.model_provider === 'openai' ? 'no_cache_writes' : undefined;
}

/** All that names a block's kind, in any client's spelling. */
function mediaOf(block: Fields): string {
  const inner = fieldsOf(block.inlineData ?? block.fileData ?? block.image_url);
  const dataUri = /^data:\w+/.exec(textOf(block.url ?? inner.url ?? block.image_url));
  return [block.type, block.mimeType, block.mime_type, inner.mimeType, dataUri].join(' ');
}

const isGeneratedMedia = (block: Fields): boolean => /audio|image|video/.test(mediaOf(block));

/** A tool that the seller runs has no schema of the application's. */
function isHostedTool(tool: Fields): boolean {
  const schema = tool.function ?? tool.functionDeclarations ?? tool.input_schema ?? tool.parameters ?? tool.schema;
  return schema === undefined && tool.type !== 'custom';
}

const isKeptAnHour = ({ cache_control, cachePoint }: Fields): boolean =>
  fieldsOf(cache_control ?? cachePoint).ttl === '1h';
