import type { IncomingMessage } from 'node:http';
import { isObject, parseOrKeep } from '../../../core/json/json.js';
import { decodeResponse, decodeStatus } from '../../../core/otlp/decode.js';
import { resultOfStatus, type SendResult, safeText } from '../send-result.js';
import { secretsOf } from './credentials.js';
import type { Destination } from './settings.js';

const MAX_RETRY_AFTER_MILLIS = 60 * 60 * 1000;

/** Without the user name, password and query, which can hold keys. */
export const nameOf = ({ url }: Destination): string => url.origin + url.pathname;

/** What a reply says of the spans that were sent. */
export function resultOfReply(reply: IncomingMessage, body: Buffer, destination: Destination): SendResult {
  const { statusCode = 0, headers, complete } = reply;
  const type = headers['content-type']?.toLowerCase() ?? '';
  const reason = `${nameOf(destination)} answered ${statusCode}`;
  const quote = (text: unknown) => safeText(text, secretsOf(destination));
  if (statusCode >= 300) {
    const result = resultOfStatus(statusCode, reason, retryAfter(headers['retry-after']));
    return { ...result, message: quote(messageIn(body, type)) };
  }
  if (!complete && body.length === 0) return { type: 'failed', reason: `${reason}, and then broke off` };
  const response = acknowledgementIn(body, type);
  if (!response) {
    return { type: 'refused', reason: `${reason}, but not in OTLP`, message: quote(messageIn(body, type)) };
  }
  const { rejectedSpans, errorMessage } = Object(response.partialSuccess);
  const rejected = Math.max(0, Math.trunc(Number(rejectedSpans)) || 0);
  return { type: 'accepted', rejectedSpans: rejected, reason, message: rejected > 0 ? quote(errorMessage) : '' };
}

/**
 * Real receivers answer in JSON whatever the request's type, or with nothing, and add fields of their own:
 * https://github.com/open-telemetry/opentelemetry-js/issues/5548, https://github.com/langfuse/langfuse/pull/16789,
 * https://github.com/cap-js/telemetry/issues/343
 */
function acknowledgementIn(body: Buffer, type: string): Record<string, unknown> | undefined {
  const text = body.toString().trim();
  if (text === '') return {};
  const json = parseOrKeep(text);
  if (Array.isArray(json)) return {};
  if (isObject(json)) return tellsOfError(json) ? undefined : json;
  const response = type.startsWith('text/') ? undefined : decoded(decodeResponse, body);
  // Text can pass for a message of unknown fields.
  return response?.partialSuccess || type.includes('protobuf') ? response : undefined;
}

function tellsOfError({ error, errors, success, ok, status }: Record<string, unknown>): boolean {
  return Boolean(error || Object(errors).length > 0) || success === false || ok === false || status === 'error';
}

/** The specification asks for a `google.rpc.Status`. Gateways answer with JSON, text or a page. */
function messageIn(body: Buffer, type: string): unknown {
  const status = type.includes('protobuf') ? decoded(decodeStatus, body) : undefined;
  if (status?.message) return status.message;
  const text = body.toString();
  const { message, error } = Object(parseOrKeep(text));
  const title = /<title>([^<]*)/i.exec(text)?.[1];
  return [message, error, error?.message, title, text].find((found) => typeof found === 'string' && found);
}

function decoded(decode: typeof decodeResponse, body: Buffer): Record<string, unknown> | undefined {
  try {
    return decode(body);
  } catch {
    return undefined;
  }
}

/** The header is a number of seconds or a date. */
function retryAfter(header = ''): number | undefined {
  const millis = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return millis > 0 ? Math.min(millis, MAX_RETRY_AFTER_MILLIS) : undefined;
}
