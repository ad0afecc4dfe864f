import { createHmac, randomBytes } from 'node:crypto';
import type { Attributes } from '@opentelemetry/api';
import { Spanledger } from '../events/attributes.js';
import { contentOf } from '../events/readers.js';
import { hashJson, routeHash } from '../json/hash.js';
import type { Json } from '../json/json.js';
import type { SpanView } from '../otlp/span-view.js';

/** Hashes that tell nothing: of no context, and of the state that a thread starts from. */
const EMPTY = new Set<unknown>([hashJson(''), hashJson({})]);
const KEY = randomBytes(32);

/** The route's hash with the reason as it is recorded, which a redactor may have made any JSON. */
export function recordedRouteHash(from: unknown, to: unknown, reason: Json | undefined): string {
  return routeHash(String(from), String(to), typeof reason === 'string' ? reason : JSON.stringify(reason));
}

/**
 * For a span that was hashed before this redactor saw it. Beside redacted content, the original's hash would give back
 * what was removed to anyone who tries candidates.
 */
export function rehashRedacted(view: SpanView, hadContext: boolean): void {
  const { attributes } = view;
  if (attributes[Spanledger.handoffHash] !== undefined) rehashHandoff(attributes, hadContext);
  if (attributes[Spanledger.stateAfter] !== undefined) {
    putKeyed(attributes, Spanledger.stateBefore);
    putKeyed(attributes, Spanledger.stateAfter);
  }
}

function rehashHandoff(attributes: Attributes, hadContext: boolean): void {
  const put = (key: string, hash: string): void => {
    if (attributes[key] !== hash) attributes[Spanledger.hashForm] = 'redacted';
    attributes[key] = hash;
  };
  const reason = contentOf(attributes, Spanledger.handoffReason);
  const context = contentOf(attributes, Spanledger.handoffContext);
  const route = recordedRouteHash(attributes[Spanledger.handoffFrom], attributes[Spanledger.handoffTo], reason);
  put(Spanledger.handoffRouteHash, route);
  if (attributes[Spanledger.handoffBasis] === 'route') put(Spanledger.handoffHash, route);
  else if (!hadContext) putKeyed(attributes, Spanledger.handoffHash);
  else if (context === undefined) put(Spanledger.handoffHash, hashJson(''));
  else {
    put(Spanledger.handoffHash, hashJson(context));
    if (isShortened(context)) attributes[Spanledger.hashPartial] = true;
  }
}

function isShortened(context: Json): boolean {
  return /\[(shortened|Too large|Too deep)/.test(JSON.stringify(context));
}

/** Where the value is not at hand. Equal hashes stay equal, so chains link, but the key never leaves the process. */
function putKeyed(attributes: Attributes, key: string): void {
  const hash = attributes[key];
  if (typeof hash !== 'string' || EMPTY.has(hash)) return;
  attributes[key] = `sha256:${createHmac('sha256', KEY).update(hash).digest('hex')}`;
  attributes[Spanledger.hashForm] = 'keyed';
}
