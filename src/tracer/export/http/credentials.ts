import type { Destination } from './settings.js';

/** Names of headers and query parameters that hold a key. Honeycomb's is `x-honeycomb-team`. */
const KEY_NAME = /auth|key|token|secret|passw|signature|credential|cookie|dsn$|honeycomb-team/i;
const MIN_SECRET_LENGTH = 4;

const fieldsOf = ({ url, headers }: Destination): [string, string][] => [
  ...Object.entries(headers),
  ...url.searchParams,
];

/** Where spans go, apart from the key. Other headers are part of it, since one such as `x-scope-orgid` names an account. */
export function withoutKey(destination: Destination): unknown {
  const { origin, pathname } = destination.url;
  const others = fieldsOf(destination).filter(([name]) => !KEY_NAME.test(name));
  return [origin, pathname, others.sort()];
}

/** What a receiver might echo and a report must not repeat: the values that were sent with the spans. */
export function secretsOf(destination: Destination): string[] {
  const { username, password } = destination.url;
  const values = [username, password, ...fieldsOf(destination).map(([, value]) => value)];
  // The first of several words is a scheme, such as Bearer.
  return values.map((value) => value.replace(/^\w+ +/, '')).filter((value) => value.length >= MIN_SECRET_LENGTH);
}
