import { seeded } from './random.mjs';

/** What each run does. The application plays it, and the check adds it up. */
export function scriptOf(runs) {
  const random = seeded(2027);
  return Array.from({ length: runs }, () => ({
    org: `tenant-${random(100)}`,
    source: random(20),
    inputTokens: 1 + random(5000),
    outputTokens: 1 + random(500),
    ending: ['fail', 'abandon'][random(20)] ?? 'ok',
  }));
}
