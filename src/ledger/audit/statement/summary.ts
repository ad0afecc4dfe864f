// summary.md. The checker of a statement writes it again and compares, so it must stay as it is for version 1.
import { createHash } from 'node:crypto';
import { UNAVAILABLE } from '../../../core/events/attributes.js';
import { dollarsText } from '../../queries/figures.js';
import { printable } from '../../safe-text.js';
import { cellOf, dayOfRow, headerOf, picodollarsIn, type Row } from './rows.js';
import type { Terms } from './terms.js';

const TOKENS = ['input_tokens', 'output_tokens'];

interface Line {
  cells: [day: string, model: string, purpose: string];
  calls: number;
  tokens: number[];
  unpriced: number;
  picodollars: bigint;
}

/** Adds up the rows of calls.csv. */
export class Summary {
  /** Rounded for each call, as `report` rounds it. */
  markup = 0n;
  cost = 0n;
  calls = 0;
  readonly proofs = new Map<string, number>();
  readonly #lines = new Map<string, Line>();
  readonly #hash = createHash('sha256');
  readonly #tokenColumns: number[];
  #infra = 0n;

  constructor(private readonly terms: Pick<Terms, 'markup' | 'counts'>) {
    this.#tokenColumns = TOKENS.map((name) => headerOf(terms.counts).indexOf(name));
  }

  /** Takes every row of the file, in its order. */
  add(row: Row): void {
    this.#hash.update(`${JSON.stringify(row)}\n`);
    if (cellOf(row, 'line') !== 'call') return;
    const cells: Line['cells'] = [dayOfRow(row), cellOf(row, 'model'), cellOf(row, 'purpose')];
    const key = cells.join('\0');
    const line = this.#lines.get(key) ?? { cells, calls: 0, tokens: [0, 0], unpriced: 0, picodollars: 0n };
    this.#lines.set(key, line);
    const [calls, picodollars] = [Number(cellOf(row, 'calls')), picodollarsIn(cellOf(row, 'cost_usd'))];
    line.calls += calls;
    line.tokens = line.tokens.map((sum, at) => sum + Number(row[this.#tokenColumns[at] as number] ?? 0));
    line.unpriced += cellOf(row, 'cost_usd') === '' ? 1 : 0;
    line.picodollars += picodollars;
    this.calls += calls;
    this.cost += picodollars;
    this.markup += (picodollars * BigInt(this.terms.markup ?? 0) + 500_000n) / 1_000_000n;
    this.#infra += picodollarsIn(cellOf(row, 'infra_cost_usd'));
    this.proofs.set(cellOf(row, 'proof'), (this.proofs.get(cellOf(row, 'proof')) ?? 0) + 1);
  }

  digest(): string {
    return this.#hash.copy().digest('base64');
  }

  text(terms: Terms, sealedAt: string): string {
    const lines = [...this.#lines.keys()].sort().map((key) => this.#lines.get(key) as Line);
    const costOf = (purpose: string): bigint =>
      lines.reduce((sum, { cells, picodollars }) => (cells[2] === purpose ? sum + picodollars : sum), 0n);
    const amounts: [string, bigint][] = [['Model calls', costOf('agent')]];
    if (costOf('evaluation') > 0n) amounts.push(['Evaluations', costOf('evaluation')]);
    if (terms.markup !== undefined) amounts.push([`Markup of ${terms.markup / 10_000}%`, this.markup]);
    amounts.push(['Total', this.cost + this.markup]);
    return `${[
      `# Statement for ${plain(terms.org)}`,
      `${terms.from} to ${terms.to}, in UTC and US dollars, as sealed by ${sealedAt}.`,
      table(
        ['Item', 'USD'],
        amounts.map(([item, picodollars]) => [item, dollarsText(picodollars)]),
        1,
      ),
      ...this.#remarks(terms, lines),
      '## By day and model',
      table(
        ['Day', 'Model', 'Purpose', 'Calls', 'Input tokens', 'Output tokens', 'Without a price', 'USD'],
        lines.map(({ cells: [day, model, purpose], calls, tokens, unpriced, picodollars }) =>
          [
            day,
            plain(model),
            purpose,
            calls,
            ...tokens,
            unpriced,
            picodollars === 0n && unpriced > 0 ? UNAVAILABLE : dollarsText(picodollars),
          ].map(String),
        ),
        3,
      ),
      'calls.csv has every call. To check this folder, run `spanledger verify FOLDER --key KEY` with the key that\nits issuer has published.',
    ].join('\n\n')}\n`;
  }

  #remarks({ repeats, missing }: Terms, lines: Line[]): string[] {
    const remarks: [number | undefined, string][] = [
      [lines.reduce((sum, { unpriced }) => sum + unpriced, 0), 'have no known price, and add nothing to the total'],
      [missing, 'were made but never reached the store, and are not billed'],
      [repeats, 'that were sealed repeat or sum up others, and are not billed'],
      [this.proofs.get('signed'), 'got their tenant or their figures after sealing; only the signature covers that'],
      [this.proofs.get('unsealed'), 'are unsealed; only the signature covers them'],
    ];
    const infra =
      this.#infra > 0n ? [`Infrastructure cost $${dollarsText(this.#infra)}, which is not in the total.`] : [];
    return [...remarks.flatMap(([count, text]) => (count ? `${count} call(s) ${text}.` : [])), ...infra];
  }
}

/** A name must not become a link, a tag or another cell. */
const plain = (text: string): string => printable(text.toWellFormed()).replace(/[\\|<>[\]*`]/g, '\\$&');

function table(header: string[], rows: string[][], textColumns: number): string {
  const widths = header.map((title, at) =>
    rows.reduce((most, row) => Math.max(most, Math.min(60, row[at]?.length ?? 0)), title.length),
  );
  const pad = (cell: string, at: number) => cell[at < textColumns ? 'padEnd' : 'padStart'](widths[at] as number);
  const rule = widths.map((width, at) => '-'.repeat(width - 1) + (at < textColumns ? '-' : ':'));
  return [header, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n');
}
