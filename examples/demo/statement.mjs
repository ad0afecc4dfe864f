import { cpSync, readFileSync, writeFileSync } from 'node:fs';

const dayOf = (millis) => new Date(millis).toISOString().slice(0, 10);

/** Bills one tenant, checks the statement as the tenant would, and then checks a copy with one cost raised. */
export function showStatement(spanledger, key) {
  const period = ['--from', dayOf(Date.now() - 86_400_000), '--to', dayOf(Date.now())];
  spanledger(['statement', 'data', '--org', 'acme', ...period, '--markup', '20', '--out', 'acme']);
  console.log(readFileSync('acme/summary.md', 'utf8'));
  spanledger(['verify', 'acme', '--key', key]);

  cpSync('acme', 'edited', { recursive: true });
  writeFileSync('edited/calls.csv', readFileSync('acme/calls.csv', 'utf8').replace(',1,0.', ',1,9.'));
  console.log('Now a copy in which one call costs $9 more:');
  spanledger(['verify', 'edited', '--key', key], 1);
}
