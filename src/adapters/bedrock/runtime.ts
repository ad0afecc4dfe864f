import { context } from '@opentelemetry/api';
import { bedrockConverse } from '../../core/genai/formats/converse.js';
import { type Fields, fieldsOf, nameOf, parseBody } from '../../core/genai/formats/fields.js';
import type { Format, Reply } from '../../core/genai/formats/format.js';
import { invokeModelFormat, withCountedTokens } from '../../core/genai/formats/invoke-model.js';
import { providerOfHost } from '../../core/pricing/sellers.js';
import { type Outgoing, SentRequest } from '../../tracer/recorder/sent-request.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { CALL, type Command, observed, type Result } from './middleware.js';

/** Where a Runtime command has the format's request, reply and events. */
interface Api {
  format(modelId: string): Format;
  /** Of the command's input or output. */
  body(fields: Fields): Fields;
  streamField: string;
  event(event: Fields): unknown;
}

const CONVERSE: Api = {
  format: () => bedrockConverse,
  body: (fields) => fields,
  streamField: 'stream',
  event: (event) => event,
};
const INVOKE_MODEL: Api = {
  format: invokeModelFormat,
  body: ({ body }) => parseBody(body),
  streamField: 'body',
  event: ({ chunk }) => parseBody(fieldsOf(chunk).bytes),
};

export const converse = (command: Command): Promise<Result> => callModel(CONVERSE, command);
export const invokeModel = (command: Command): Promise<Result> => callModel(INVOKE_MODEL, command);

/** One attempt: the SDK's retries come here again. */
async function callModel(api: Api, command: Command): Promise<Result> {
  const { args, next, source, signal } = command;
  const outgoing = guarded(CALL, () => outgoingOf(api, command));
  const request = outgoing && guarded(CALL, () => new SentRequest(source, outgoing));
  if (!request) return next(args);
  if (request.refusal) throw request.refusal;
  let result: Result;
  try {
    result = await context.with(request.context, () => next(args));
  } catch (error) {
    request.fail(error, signal?.aborted === true);
    throw error;
  }

  const { output, response } = result;
  const { format } = outgoing;
  const withHeaders = (reply: Reply): Reply => withCountedTokens(reply, (name) => response?.headers?.[name]);
  const events = output[api.streamField];
  if (isStream(events)) {
    const stream = format.readStream(request.content);
    const soFar = (): Reply => withHeaders(stream.reply());
    const read = (event: Fields): void => {
      request.streaming(soFar);
      stream.add(api.event(event));
    };
    output[api.streamField] = observed(events, { read, end: (ending) => request.endStream(ending) }, signal);
  } else request.end(guarded(CALL, () => withHeaders(format.readReply(api.body(output), request.content))) ?? {});
  return result;
}

function outgoingOf(api: Api, { args }: Command): Outgoing {
  const input = fieldsOf(args.input);
  const model = nameOf(input.modelId);
  const format = api.format(model ?? '');
  const body = api.body(input);
  const host = args.request?.hostname;
  // This client speaks to nobody else, so any other endpoint is a proxy for Bedrock.
  const seller = host && !providerOfHost(host) ? 'aws.bedrock' : undefined;
  return { format, body, asked: { model, settings: format.readRequest(body, false).settings, host, seller } };
}

function isStream(value: unknown): value is AsyncIterable<Fields> {
  return Symbol.asyncIterator in Object(value);
}
