import { unescape as percentDecode } from 'node:querystring';
import { isObject, type Json, type JsonObject } from '../json/json.js';
import { describeBinary } from '../json/snapshot.js';

const WHOLE = /^data:([\w.+-]+\/[\w.+-]+)?((?:;[\w.+=-]+){0,8}),/;
const EMBEDDED = /data:([\w.+-]+\/[\w.+-]+)?(?:;[\w.+=-]+){0,8};base64,([\w+/=-]+)/g;
const NOT_BASE64 = /[^\w+/=\r\n-]/;

/** Whether text can hold what `withoutDataUris` replaces. One scan is far quicker than walking the value. */
export function mayHoldData(text: string): boolean {
  return /data"?\s*:|(mime|media)_?[tT]ype"/.test(text);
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
    const replaced = withoutDataUris(bareDataAt(json as JsonObject, key) ?? field);
    if (replaced === field) continue;
    copy ??= (Array.isArray(json) ? [...json] : { ...json }) as JsonObject;
    copy[key] = replaced;
  }
  return copy ?? json;
}

/** The file that a message's block holds, in any provider's or framework's shape, as a data URI. */
export function inlineDataOf(block: Record<string, unknown>): string | undefined {
  const holder = [block.source, block.input_audio, block].find(isObject) ?? block;
  const isFile = block.type === 'file' || block.type === 'image';
  const mediaType = mediaTypeOf(holder) ?? (holder.format && `audio/${holder.format}`);
  const data = holder.data ?? (holder.type === 'data' ? holder.value : isFile ? holder.image : undefined);
  if (holder.type === 'text' || !(mediaType || isFile)) return undefined;
  return typeof data === 'string' && data.startsWith('data:') ? data : dataUri(mediaType, data);
}

/** Anywhere in a value, a file can be bare base64 beside its media type. */
function bareDataAt(holder: JsonObject, key: string): string | undefined {
  const holdsData = key === 'data' || key === 'image' || (key === 'content' && holder.type === 'blob');
  const mediaType = holdsData && holder.type !== 'text' && mediaTypeOf(holder);
  return typeof mediaType === 'string' ? dataUri(mediaType, holder[key]) : undefined;
}

function mediaTypeOf(holder: Record<string, unknown>): unknown {
  return holder.media_type ?? holder.mime_type ?? holder.mimeType ?? holder.mediaType;
}

function dataUri(mediaType: unknown, data: unknown): string | undefined {
  const base64 = base64Of(data);
  return base64 && `data:${mediaType ?? 'application/octet-stream'};base64,${base64}`;
}

/** The AI SDK serialises a caller's bytes as they come: as base64, a Buffer's JSON or an object of indices. */
function base64Of(data: unknown): string | undefined {
  if (typeof data === 'string') return NOT_BASE64.test(data) ? undefined : data;
  if (!isObject(data)) return undefined;
  if (data.type === 'data') return base64Of(data.data);
  const bytes = data.type === 'Buffer' ? data.data : typeof data[0] === 'number' && Object.values(data);
  return Array.isArray(bytes) ? Buffer.from(bytes).toString('base64') : undefined;
}

function describeUris(text: string): Json {
  const [header, type = 'text/plain', parameters] = WHOLE.exec(text) ?? [];
  if (header) {
    const body = text.slice(header.length);
    if (!parameters?.endsWith(';base64')) return describeBinary(type, Buffer.from(percentDecode(body)));
    // Prose after the data makes it a text that merely starts with a URI.
    if (!NOT_BASE64.test(body)) return describeBinary(type, Buffer.from(body, 'base64'));
  }
  return text.replace(EMBEDDED, (_uri, mediaType: string | undefined, body: string) => {
    const { size, hash } = describeBinary('', Buffer.from(body, 'base64'));
    return `[${mediaType ?? 'text/plain'}, ${size} bytes, ${hash}]`;
  });
}
