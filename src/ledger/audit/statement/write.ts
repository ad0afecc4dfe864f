import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { missingCalls } from '../../queries/missing-calls.js';
import { spend } from '../../queries/spend.js';
import type { Snapshot } from '../../store/span-index.js';
import { type Checkpoint, signCheckpoint } from '../seals/checkpoint.js';
import { DAY_MILLIS } from '../seals/entries.js';
import type { Signer } from '../seals/signed-note.js';
import { tenantOriginOf } from '../seals/trust.js';
import { billedRows, COUNT_COLUMNS } from './billed-calls.js';
import { matchRows } from './match.js';
import { COLUMN, headerOf, idsOfRow, markupRow, type Row } from './rows.js';
import { Summary } from './summary.js';
import { linesOf, sealedCallsOf, type TenantTree } from './tenant-tree.js';
import { FILES, type Terms } from './terms.js';

export interface Order extends Pick<Terms, 'org' | 'from' | 'to' | 'markup'> {
  sealsFolder: string;
  checkpoint: Checkpoint;
  own: TenantTree;
  signer: Signer;
  /** It is emptied first. */
  folder: string;
  /** Whether a span outside the tenant's tree is sealed. Give it only once the record has passed its seals. */
  isSealed?(ids: string): boolean;
}

export interface Written {
  terms: Terms;
  summary: Summary;
}

/** Writes a statement, a day at a time. Without `isSealed`, it gives up at the first day that is not exactly as sealed. */
export async function writeStatement(snapshot: Snapshot, order: Order): Promise<Written | undefined> {
  const { org, from, to, markup, own, folder, isSealed } = order;
  const counts = COUNT_COLUMNS;
  const summary = new Summary({ markup, counts });
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  const append = (rows: Row[]): void => {
    for (const row of rows) summary.add(row);
    appendFileSync(join(folder, FILES.calls), stringify(rows));
  };
  rmSync(folder, { recursive: true, force: true });
  write(FILES.entries, own.entries.map((entry) => `${entry}\n`).join(''));
  append([headerOf(counts)]);

  const filter = { allowedOrg: org, from: Date.parse(from), to: Date.parse(to) + DAY_MILLIS };
  const billedDays = (await spend(snapshot, filter, ['day'])).map(({ keys }) => keys[0] as string);
  let repeats = 0;
  for (const day of [...new Set([...billedDays, ...own.batches.keys()])].sort()) {
    const sealed = sealedCallsOf(order.sealsFolder, own.batches.get(day));
    const rows = await billedRows(snapshot, org, day);
    const match = matchRows(rows, linesOf(sealed), counts);
    if (!isSealed && (match.unbilled.length > 0 || match.rows.some((how) => how !== 'figures'))) return undefined;
    for (const [index, row] of rows.entries()) {
      const how = match.rows[index];
      if (how !== 'figures') row[COLUMN.proof] = how || isSealed?.(idsOfRow(row)) ? 'signed' : 'unsealed';
    }
    repeats += match.unbilled.length;
    append(rows);
    if (sealed.length > 0) write(FILES.sealedCalls(day), sealed.join('\n'));
  }
  if (markup !== undefined) append([markupRow(summary.markup, counts)]);

  const missing = (await missingCalls(snapshot, filter))[0]?.calls ?? 0;
  const terms: Terms = { version: 1, org, from, to, markup, counts, rows: summary.digest(), repeats, missing };
  const { origin, sealedAt } = order.checkpoint;
  const head = {
    origin: tenantOriginOf(origin, own.id),
    size: own.tree.size,
    root: own.tree.root().toString('base64'),
    sealedAt,
  };
  write(FILES.summary, summary.text(terms, sealedAt));
  write(FILES.checkpoint, signCheckpoint(order.signer, head, { statement: terms }));
  return { terms, summary };
}
