import { SeenSpans } from '../ledger/files/seen.js';
import { SpendLedger } from '../ledger/queries/spend/ledger.js';
import type { Dimension } from '../ledger/queries/spend/row.js';
import { Input } from './input.js';
import { readPrices } from './prices.js';
import { REPORT_FORMATS } from './report-formats.js';
import type { Terminal } from './terminal.js';

interface ReportOptions {
  by: Dimension[];
  /** Unix milliseconds: `from` is included and `to` is not. */
  from?: number;
  to?: number;
  org?: string[];
  prices?: string;
  format: keyof typeof REPORT_FORMATS;
}

export async function report(paths: string[], options: ReportOptions, terminal: Terminal): Promise<number> {
  const { by, from = -Infinity, to = Infinity, org, format } = options;
  if (from >= to) throw new Error('--from must be before --to');
  const prices = options.prices === undefined ? undefined : readPrices(options.prices);
  const input = new Input(paths, terminal, org);
  const ledger = new SpendLedger(prices?.reprice);
  const seen = new SeenSpans();

  await input.read((span) => {
    const millis = span.endTime[0] * 1000 + Math.floor(span.endTime[1] / 1e6);
    if (millis < from || millis >= to) return;
    if (seen.add(span)) ledger.add(span);
  });

  if (prices?.unused.size) {
    const models = [...prices.unused].slice(0, 10).map((model) => JSON.stringify(model));
    terminal.tell('warning', `${prices.unused.size} model(s) of --prices matched no call: ${models.join(', ')}`);
  }
  await terminal.write(REPORT_FORMATS[format](ledger, by));
  return input.status;
}
