import { unescape as decodePath } from 'node:querystring';
import QuickLRU from 'quick-lru';
import { anthropicMessages } from '../../core/genai/formats/anthropic.js';
import { chatCompletions } from '../../core/genai/formats/chat.js';
import { bedrockConverse } from '../../core/genai/formats/converse.js';
import { embeddings } from '../../core/genai/formats/embeddings.js';
import { nameOf, parseBody } from '../../core/genai/formats/fields.js';
import type { Format } from '../../core/genai/formats/format.js';
import { gemini } from '../../core/genai/formats/gemini.js';
import { interactions } from '../../core/genai/formats/interactions.js';
import { invokeModelFormat } from '../../core/genai/formats/invoke-model.js';
import { decisions, images, speech, transcription, unmetered } from '../../core/genai/formats/media.js';
import { responses } from '../../core/genai/formats/responses.js';
import { providerOfHost } from '../../core/pricing/sellers.js';
import type { Outgoing } from '../../tracer/recorder/sent-request.js';

/** The paths of model calls. The first match counts. */
const FORMATS: readonly [RegExp, Format | ((model: string) => Format)][] = [
  [/\/completions$/, chatCompletions],
  [/\/responses(\/compact)?$/, responses],
  [/\/messages$|\/publishers\/anthropic\/.+:(streamR|r)awPredict$/, anthropicMessages],
  [/:(streamR|r)awPredict$/, chatCompletions],
  [/:(streamG|g)enerateContent$/, gemini],
  [/\/embeddings$|:(embedContent|batchEmbedContents)$/, embeddings],
  [/\/model\/[^/]+\/converse(-stream)?$/, bedrockConverse],
  [/\/model\/[^/]+\/invoke(-with-response-stream)?$/, invokeModelFormat],
  [/\/images\/(generations|edits|variations)$/, images],
  [/\/audio\/(transcriptions|translations)$/, transcription],
  [/\/audio\/speech$/, speech],
  [/\/decisions$/, decisions],
  [/\/interactions$/, interactions],
  [/\/(batches|rerank|ocr|videos(\/[^/]+\/remix)?)$|:(predict(LongRunning)?|batchGenerateContent)$/, unmetered],
];

/** These end like a model call's path, and are free. */
const NO_MODEL_CALL = /\/threads\/[^/]+\/messages$|\/count-tokens:/;
/** Azure's deployment, Bedrock's model id, and Google's. */
const MODEL_IN_PATH = /\/(?:deployments|model)\/([^/]+)\/|\/(?:models|tunedModels|endpoints)\/([^/]+):\w+$/;
/** Other services have `/messages` and `/responses` too, so any other path counts only if the request names a model. */
const SURELY_A_MODEL = /\/chat\/completions$|\/v1\/(responses|embeddings|audio\/(transcriptions|translations))$/;

interface Route {
  format: Format;
  host: string;
  provider: string | undefined;
  model: string | undefined;
  sure: boolean;
}

const routes = new QuickLRU<string, Route | undefined>({ maxSize: 200 });

/** Reads a `fetch` call's arguments and leaves them as they are. Undefined if they are not a model call's. */
export function modelCallOf(
  input: string | URL | Request,
  init: RequestInit | undefined,
  seller: string | undefined,
): Outgoing | undefined {
  const request = typeof input === 'object' && 'url' in input ? input : undefined;
  if ((init?.method ?? request?.method)?.toUpperCase() !== 'POST') return undefined;
  // The query may hold a key.
  const [url = ''] = String(request?.url ?? input).split(/[?#]/, 1);
  if (!routes.has(url)) routes.set(url, routeOf(url));
  const route = routes.get(url);
  if (!route) return undefined;

  const { format, host, provider } = route;
  // A body that is a stream, as a `Request`'s is, can be read only once.
  const body = init?.body instanceof FormData ? Object.fromEntries(init.body) : parseBody(init?.body);
  const { model, settings } = format.readRequest(body, false);
  if (!route.sure && !model) return undefined;

  return { format, body, asked: { model: route.model ?? model, settings, host, provider, seller } };
}

function routeOf(url: string): Route | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname: host, pathname } = new URL(url);
  const path = pathname.replace(/\/$/, '');
  const format = FORMATS.find(([pattern]) => pattern.test(path))?.[1];
  if (!format || NO_MODEL_CALL.test(path)) return undefined;
  const [, deployed, published] = MODEL_IN_PATH.exec(path) ?? [];
  const model = nameOf(decodePath(deployed ?? published ?? ''));
  const provider = providerOfHost(host, path);
  const sure = model !== undefined || provider !== undefined || SURELY_A_MODEL.test(path);
  return { format: typeof format === 'function' ? format(model ?? '') : format, host, provider, model, sure };
}
