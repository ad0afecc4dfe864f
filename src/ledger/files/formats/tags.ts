// Jaeger and Zipkin keep a span's status and scope among its tags, and some or all of its values as text.
import { GenAi, LABEL_PREFIX, Spanledger } from '../../../core/events/attributes.js';
import { parseOrKeep } from '../../../core/json/json.js';
import type { Fields } from './format.js';
import type { PlainSpan } from './plain-span.js';

// The key decides, since a tenant or a prompt may be nothing but digits.
const NUMBER_KEY =
  /token_count\.|\.usage\.|(tokens|_usd|score\.value|call\.(number|first|last)|temperature|top_.|_penalty|seed|first_chunk)$/i;
const FLAG_KEYS: ReadonlySet<string> = new Set([
  Spanledger.standby,
  Spanledger.contentDropped,
  Spanledger.hashPartial,
  Spanledger.statePatchAltered,
  Spanledger.sourceEnableTrace,
]);
const LIST_KEYS: ReadonlySet<string> = new Set([Spanledger.eventTypes, GenAi.finishReasons]);

export function readTags(tags: Fields): Pick<PlainSpan, 'attributes' | 'status' | 'statusMessage' | 'scope'> {
  const { error, 'otel.status_code': status, 'otel.status_description': description, ...rest } = tags;
  const failed = error !== undefined && error !== false && error !== 'false';
  return {
    attributes: Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, typed(key, value)])),
    status: failed ? 'ERROR' : status,
    // Zipkin's error tag holds the message.
    statusMessage: description ?? (failed && typeof error === 'string' && error !== 'true' ? error : undefined),
    scope: tags['otel.scope.name'] ?? tags['otel.library.name'],
  };
}

function typed(key: string, value: unknown): unknown {
  if (typeof value !== 'string' || key.startsWith(LABEL_PREFIX)) return value;
  if (FLAG_KEYS.has(key)) return value.toLowerCase() === 'true';
  if (LIST_KEYS.has(key)) return parseOrKeep(value);
  return NUMBER_KEY.test(key) && /^-?\d/.test(value) && Number.isFinite(Number(value)) ? Number(value) : value;
}
