import { unescape as percentDecode } from 'node:querystring';
import type { Json, JsonObject } from '../json/json.js';
import { describeBinary } from '../json/snapshot.js';

const WHOLE = /^data:([\w.+-]+\/[\w.+-]+)?((?:;[\w.+=-]+){0,8}),/;
const EMBEDDED = /data:([\w.+-]+\/[\w.+-]+)?(?:;[\w.+=-]+){0,8};base64,([\w+/=-]+)/g;

/** Whether text can hold what `withoutDataUris` replaces. One scan is far quicker than walking the value. */
export function mayHoldData(text: string): boolean {
  return /data"?\s*:/.test(text);
}

/** The JSON text of `withoutDataUris`. */
export function textWithoutData(json: Json): string {
  const text = JSON.stringify(json);
  const safe = mayHoldData(text) ? withoutDataUris(json) : json;
  return safe === json ? text : JSON.stringify(safe);
}

/** Replaces each data URI with its type, size and hash. Returns the same value if it holds none. */
export function withoutDataUris(json: Json): Json {
  if (typeof json === 'string') return json.includes('data:') ? describeUris(json) : json;
  if (typeof json !== 'object' || json === null) return json;
  let copy: JsonObject | undefined;
  for (const key of Object.keys(json)) {
    const field = (json as JsonObject)[key] as Json;
    const replaced = (key === 'data' && describeBase64(json as JsonObject)) || withoutDataUris(field);
    if (replaced === field) continue;
    copy ??= (Array.isArray(json) ? [...json] : { ...json }) as JsonObject;
    copy[key] = replaced;
  }
  return copy ?? json;
}

/** Message blocks also carry files as bare base64, beside their media type. */
function describeBase64({ data, type, mime_type, media_type, mimeType, mediaType }: JsonObject): Json | undefined {
  const media = mime_type ?? media_type ?? mimeType ?? mediaType;
  if (typeof data !== 'string' || typeof media !== 'string' || type === 'text') return undefined;
  return /[^\w+/=\r\n-]/.test(data) ? undefined : describeBinary(media, Buffer.from(data, 'base64'));
}

function describeUris(text: string): Json {
  const [header, type = 'text/plain', parameters] = WHOLE.exec(text) ?? [];
  if (header) {
    const body = text.slice(header.length);
    if (!parameters?.endsWith(';base64')) return describeBinary(type, Buffer.from(percentDecode(body)));
    // Prose after the data makes it a text that merely starts with a URI.
    if (!/[^\w+/=\r\n-]/.test(body)) return describeBinary(type, Buffer.from(body, 'base64'));
  }
  return text.replace(EMBEDDED, (_uri, mediaType: string | undefined, body: string) => {
    const { size, hash } = describeBinary('', Buffer.from(body, 'base64'));
    return `[${mediaType ?? 'text/plain'}, ${size} bytes, ${hash}]`;
  });
}
