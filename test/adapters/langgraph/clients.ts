import { Readable } from 'node:stream';
import { BedrockRuntimeClient } from '@aws-sdk/client-bedrock-runtime';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatBedrockConverse } from '@langchain/aws';
import { ChatGoogleGenerativeAI } from '@langchain/google-genai';
import { ChatOpenAI } from '@langchain/openai';
import { vi } from 'vitest';
import { LangGraphHandler } from '../../../src/adapters/langgraph/index.js';
import { httpReply } from '../../support/replies.js';
import { drain } from './graphs.js';

const apiKey = 'test';
let answer: () => Response;
const fetch = async () => answer();

const bedrock = new BedrockRuntimeClient({
  region: 'us-east-1',
  credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
  requestHandler: {
    async handle() {
      const { headers, body } = answer();
      return { response: { statusCode: 200, headers: Object.fromEntries(headers), body: Readable.fromWeb(body) } };
    },
  },
});

const openAi = ({ host, api, request_model: model, service_tier: tier }) =>
  new ChatOpenAI({
    model,
    apiKey,
    useResponsesApi: api === 'responses',
    service_tier: tier === 'flex' || tier === 'priority' ? tier : undefined,
    configuration: { baseURL: `https://${host}/v1`, fetch },
  });

const CLIENTS = {
  chat: openAi,
  responses: openAi,
  anthropic: ({ request_model: model }, fields) =>
    new ChatAnthropic({ ...fields, model, apiKey, maxTokens: 100, clientOptions: { fetch } }),
  converse: ({ host, request_model: model }) =>
    new ChatBedrockConverse({ model, client: bedrock, region: 'us-east-1', endpointHost: host }),
  gemini({ host, request_model: model, usage }) {
    // This client takes no `fetch`.
    vi.stubGlobal('fetch', fetch);
    const customHeaders = /FLEX/.test(usage.trafficType)
      ? { 'X-Vertex-AI-LLM-Shared-Request-Type': 'flex' }
      : undefined;
    return new ChatGoogleGenerativeAI({ model, apiKey, baseUrl: `https://${host}`, customHeaders });
  },
};

const wantsEvents = Object.assign(new LangGraphHandler(), { lc_prefer_chat_model_stream_events: true });

/** The three ways in which LangChain calls a client. LangGraph's newest `streamEvents` takes the last. */
export const ROUTES = {
  whole: (model, input, options) => model.invoke(input, { ...options, callbacks: [new LangGraphHandler()] }),
  chunks: (model, input, options) => drain(model.stream(input, { ...options, callbacks: [new LangGraphHandler()] })),
  events: (model, input, options) => model.invoke(input, { ...options, callbacks: [wantsEvents] }),
};

/** Calls LangChain's real client for a row's API and host, which is answered with the row. */
export function callClient(
  row,
  route,
  { input = 'Hi', options = {}, fields = {}, reply = undefined, client = undefined } = {},
) {
  answer = reply ?? (() => httpReply(row, { stream: route !== 'whole' }));
  return ROUTES[route](client?.(fetch) ?? CLIENTS[row.api](row, fields), input, options);
}
