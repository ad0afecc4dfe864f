import QuickLRU from 'quick-lru';
import { fieldsOf } from '../../core/genai/formats/fields.js';
import type { Outgoing, SentRequest } from '../../tracer/recorder/sent-request.js';
import { shared } from '../../tracer/runtime/globals.js';

/** A `background` response that has ended as a call without usage, which its retrieval will bring. */
export interface Unpaid {
  request: SentRequest;
  outgoing: Outgoing;
}

const RETRIEVAL = /^([^?#]*)\/responses\/([^/?#]+)(?:\/cancel)?(?:[?#]|$)/;

/** By host and response id. */
const unpaid = shared('background-responses', () => new QuickLRU<string, Unpaid>({ maxSize: 1000 }));

/** Remembers a background response until it has told its usage. */
export function noteBackground(request: SentRequest, outgoing: Outgoing): void {
  if (fieldsOf(outgoing.body).background !== true) return;
  const { id, usage } = request.reply();
  if (!id) return;
  const key = `${outgoing.asked.host} ${id}`;
  if (usage) unpaid.delete(key);
  else unpaid.set(key, { request, outgoing });
}

/** The response that this request retrieves, resumes or cancels, if it still lacks usage. */
export function unpaidAt(input: string | URL | Request): Unpaid | undefined {
  if (unpaid.size === 0) return undefined;
  const [, base = '', id] = RETRIEVAL.exec(String((input as Request).url ?? input)) ?? [];
  return URL.canParse(base) ? unpaid.get(`${new URL(base).hostname} ${id}`) : undefined;
}
