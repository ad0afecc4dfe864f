import { unescape as percentDecode } from 'node:querystring';
import { isObject, type Json, type JsonObject, mapChildren } from '../json/json.js';
import { openJsonText } from '../json/json-text.js';
import { describeBinary } from '../json/snapshot.js';
import { type Fields, holdsFile, mayHoldBinary, mediaTypeOf } from './file-shapes.js';

const WHOLE = /^data:([\w.+-]+\/[\w.+-]+)?((?:;[\w.+=-]+){0,8}),/;
const EMBEDDED = /data:([\w.+-]+\/[\w.+-]+)?(?:;[\w.+=-]+){0,8};base64,([\w+/=-]+)/g;
const EMBEDDED_HASH = /(?<=, \d{1,15} bytes), sha256:[0-9a-f]{64}(?=\])/g;
const NOT_BASE64 = /[^\w+/=\r\n-]/;

/** The JSON text of `withoutBinary`. */
export function textWithoutBinary(json: Json): string {
  const text = JSON.stringify(json);
  const safe = mayHoldBinary(text) ? withoutBinary(json) : json;
  return safe === json ? text : JSON.stringify(safe);
}

/** Replaces each file, in any provider's shape, with its type, size and hash. Returns the same value if it holds none. */
export function withoutBinary(json: Json): Json {
  return describeFiles(json, '', describeInText);
}

/** Takes the hash out of each description. */
export function withoutBinaryHashes(json: Json): Json {
  if (typeof json === 'string') return json.includes(' bytes, sha256:') ? json.replace(EMBEDDED_HASH, '') : json;
  if (!isObject(json) || typeof json.size !== 'number' || !/^sha256:/.test(json.hash as string)) {
    return mapChildren(json, withoutBinaryHashes);
  }
  const { hash: _hash, ...rest } = json;
  return mapChildren(rest, withoutBinaryHashes);
}

/** The file that a message's block holds, as a data URI, for the conventions' `blob` part. */
export function inlineDataOf(block: Fields): string | undefined {
  const name = ['source', 'input_audio'].find((key) => isObject(block[key]));
  const holder = name ? (block[name] as Fields) : block;
  const key = ['data', 'value', 'image'].find((candidate) => holdsFile(holder, candidate, name ?? ''));
  if (!key) return undefined;
  const data = holder[key];
  if (typeof data === 'string' && data.startsWith('data:')) return data;
  // Only the start is read: the same long text may stand in thousands of blocks.
  const base64 = typeof data === 'string' ? !NOT_BASE64.test(data.slice(0, 1000)) && data : undefined;
  const body = base64 ?? bytesOf(data)?.toString('base64');
  return body ? `data:${mediaTypeOf(holder, key)};base64,${body}` : undefined;
}

function describeFiles(json: Json, name: string, inText: (text: string) => Json): Json {
  if (typeof json === 'string') return inText(json);
  const buffer = isObject(json) && json.type === 'Buffer' && bytesOf(json);
  if (buffer) return describeBinary('Buffer', buffer);
  return mapChildren(json, (child, key) => {
    const bytes = isObject(json) && holdsFile(json, key, name) && bytesOf(child);
    return bytes ? describeBinary(mediaTypeOf(json as JsonObject, key), bytes) : describeFiles(child, key, inText);
  });
}

/** Libraries serialise a caller's bytes as they come: as base64, a Buffer's JSON or an object of indices. */
function bytesOf(data: unknown): Buffer | undefined {
  if (typeof data === 'string') return data && !NOT_BASE64.test(data) ? Buffer.from(data, 'base64') : undefined;
  if (!isObject(data) || ArrayBuffer.isView(data)) return undefined;
  if (data.type === 'data') return bytesOf(data.data);
  const bytes = data.type === 'Buffer' ? data.data : typeof data[0] === 'number' && Object.values(data);
  return Array.isArray(bytes) && bytes.every((byte) => typeof byte === 'number') ? Buffer.from(bytes) : undefined;
}

/** Frameworks hand a tool's result to the model as JSON text, with any file in it. */
function describeInText(text: string): Json {
  if (!mayHoldBinary(text)) return text;
  const { value, close } = openJsonText(text);
  const described = describeFiles(value, '', describeUris);
  return described === value ? text : close(described);
}

function describeUris(text: string): Json {
  if (!text.includes('data:')) return text;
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
