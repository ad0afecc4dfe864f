import { isObject, type Json, mapChildren } from '../json/json.js';
import { openJsonText } from '../json/json-text.js';

const SECRET =
  /(^|[._-])headers?($|\.)|authorization|cookie|(api|access|private)[._-]?key|secret|password|credential|(^|[._-]|access|api|auth|bearer|refresh|session)token$/i;

export function namesSecret(key: string): boolean {
  return SECRET.test(key);
}

/** Takes credentials out of settings, and out of any JSON text in them. */
export function withoutSecrets(settings: Json): Json {
  const { value, close } = openJsonText(settings);
  return close(withoutSecretFields(value));
}

/** A URL's user, password, query and fragment can each hold a key. Other text is left alone. */
export function withoutUrlSecrets(text: string): string {
  return /^[\w+.-]+:\/\//.test(text) ? text.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '') : text;
}

function withoutSecretFields(json: Json): Json {
  const kept = isObject(json) ? Object.fromEntries(Object.entries(json).filter(([key]) => !SECRET.test(key))) : json;
  return mapChildren(kept, withoutSecretFields);
}
