import { hashJson } from '../../core/json/hash.js';
import { snapshot } from '../../core/json/snapshot.js';
import { reportToAll } from '../runtime/problems.js';

/** Hashes a string as its UTF-8 bytes, and anything else as RFC 8785 canonical JSON. Never throws. */
export function hashContext(value: unknown): string {
  const { json, cut } = snapshot(value === undefined ? '' : value);
  if (cut) reportToAll('content_shortened', 'hashContext was given too large a value, so its hash covers only a part');
  return hashJson(json);
}
