import { createReadStream, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { Findings, mismatched, STATEMENT_CHECKS, unverifiable, VERIFIED } from '../findings.js';
import { BrokenSeal, type Checkpoint, parseCheckpoint } from '../seals/checkpoint.js';
import { type Batch, tenantIdOf } from '../seals/entries.js';
import { digestOf, leafHash, rootOf } from '../seals/merkle.js';
import { asWritten } from '../seals/signed-note.js';
import { type Trust, TrustCheck } from '../seals/trust.js';
import { matchRows } from './match.js';
import { cellOf, dayOfRow, markupRow, type Row } from './rows.js';
import { Summary } from './summary.js';
import { linesOf } from './tenant-tree.js';
import { FILES, Terms } from './terms.js';

const SIGNED = unverifiable('the call got its tenant or its figures after sealing, and only the signature covers that');
const UNSEALED = unverifiable('the call is unsealed, and only the signature covers it');
const REPEAT = unverifiable('the issuer says that the sealed call repeats another, and has not billed it');
const MISSING = unverifiable('the call never reached the store, and is not billed');

export interface CheckedStatement {
  findings: Findings;
  terms?: Terms;
  summary?: Summary;
  consistencyProof?: string[];
}

export const isStatement = (path: string): boolean =>
  [FILES.checkpoint, FILES.entries].some((name) => existsSync(join(path, name))) ||
  [FILES.calls, FILES.summary].every((name) => existsSync(join(path, name)));

/** Checks a statement with nothing but its own folder. */
export async function checkStatement(folder: string, trust: Trust): Promise<CheckedStatement> {
  const result: CheckedStatement = { findings: new Findings(STATEMENT_CHECKS) };
  try {
    const checkpoint = parseCheckpoint(readText(folder, FILES.checkpoint));
    if (!checkpoint?.statement) throw new BrokenSeal(`${FILES.checkpoint} has been changed since it was signed`);
    result.terms = Terms.safeParse(checkpoint.statement).data;
    if (!result.terms) throw new Error('The statement is of a later version; check it with a newer spanledger');
    const check = new StatementCheck(folder, checkpoint, result.terms, result.findings);
    result.consistencyProof = check.readEntries(trust);
    result.summary = await check.readCalls();
  } catch (error) {
    if (!(error instanceof BrokenSeal || error instanceof CsvError)) throw error;
    const reason = error instanceof CsvError ? `${FILES.calls} has been changed: ${error.message}` : error.message;
    result.findings.add('proofs', mismatched(reason), { where: folder });
  }
  return result;
}

function readText(folder: string, name: string): string {
  if (!existsSync(join(folder, name))) throw new BrokenSeal(`${name} has been removed`);
  return asWritten(readFileSync(join(folder, name), 'utf8'));
}

class StatementCheck {
  /** The digests of each day's sealed calls, until the day has been checked. */
  readonly #digests = new Map<string, string[]>();
  #unbilled: { day: string; ids: string }[] = [];

  constructor(
    private readonly folder: string,
    private readonly checkpoint: Checkpoint,
    private readonly terms: Terms,
    private readonly findings: Findings,
  ) {}

  /** The tenant's whole tree is here, so it shows every batch of the period. */
  readEntries(trust: Trust): string[] | undefined {
    const { checkpoint, terms } = this;
    const texts = linesOf([readText(this.folder, FILES.entries)]);
    if (texts.length !== checkpoint.size || rootOf(texts.map(leafHash)).toString('base64') !== checkpoint.root) {
      throw new BrokenSeal(`${FILES.entries} has been changed since it was signed`);
    }
    const [, origin = '', tenant] = /^(.*)\/(\w+)$/.exec(checkpoint.origin) ?? [];
    if (tenant !== tenantIdOf(origin, terms.org)) throw new BrokenSeal("The proofs are of another tenant's tree");
    const trusted = new TrustCheck(checkpoint, trust);
    for (const text of texts) {
      const entry: Batch = JSON.parse(text);
      trusted.add({ entry }, text);
      const { day, calls } = entry;
      if (calls && day >= terms.from && day <= terms.to && !this.#digests.get(day)?.push(calls))
        this.#digests.set(day, [calls]);
    }
    this.#checkNames();
    return trusted.finish(this.findings, join(this.folder, FILES.checkpoint));
  }

  async readCalls(): Promise<Summary> {
    const { terms, folder } = this;
    if (!existsSync(join(folder, FILES.calls))) throw new BrokenSeal(`${FILES.calls} has been removed`);
    const summary = new Summary(terms);
    const markups: Row[] = [];
    const parser = parse({
      bom: true,
      skip_empty_lines: true,
      record_delimiter: ['\r\n', '\n'],
      max_record_size: 2 ** 24,
    });
    let ofDay: Row[] = [];
    // A failure destroys the parser, which is how the loop learns of it.
    const rows: AsyncIterable<Row> = pipeline(createReadStream(join(folder, FILES.calls)), parser, () => {});
    for await (const row of rows) {
      summary.add(row);
      if (cellOf(row, 'line') === 'markup') markups.push(row);
      if (cellOf(row, 'line') !== 'call') continue;
      if (ofDay[0] && dayOfRow(ofDay[0]) !== dayOfRow(row)) {
        this.#checkDay(dayOfRow(ofDay[0]), ofDay);
        ofDay = [];
      }
      ofDay.push(row);
    }
    if (ofDay[0]) this.#checkDay(dayOfRow(ofDay[0]), ofDay);
    for (const day of [...this.#digests.keys()]) this.#checkDay(day, []);
    this.#checkUnbilled();

    const expected = terms.markup === undefined ? [] : [markupRow(summary.markup, terms.counts)];
    const text = readText(folder, FILES.summary).trimEnd();
    this.#expect(summary.digest() === terms.rows, FILES.calls, 'its rows are not those that were signed');
    this.#expect(String(markups) === String(expected), FILES.calls, 'the markup does not follow from the calls');
    const follows = text === summary.text(terms, this.checkpoint.sealedAt).trimEnd();
    this.#expect(follows, FILES.summary, 'it does not follow from the calls');
    return summary;
  }

  #checkDay(day: string, rows: Row[]): void {
    const { findings, terms } = this;
    const digests = this.#digests.get(day) ?? [];
    this.#digests.delete(day);
    const batches = digests.length > 0 ? readText(this.folder, FILES.sealedCalls(day)).trim().split('\n\n') : [];
    if (String(batches.map((text) => digestOf(`${text}\n`).toString('base64'))) !== String(digests)) {
      throw new BrokenSeal(`${FILES.sealedCalls(day)} has been changed since it was sealed`);
    }
    const source = { where: join(this.folder, FILES.calls), org: terms.org, day };
    findings.add('proofs', VERIFIED, source, batches.length);
    const match = matchRows(rows, linesOf(batches), terms.counts);
    for (const [index, row] of rows.entries()) {
      const [how, proof] = [match.rows[index], cellOf(row, 'proof')];
      let verdict = mismatched(how ? 'it is not as it was sealed' : 'it is in no seal');
      if (day < terms.from || day > terms.to) verdict = mismatched('it is outside the period');
      else if (how === 'figures') verdict = VERIFIED;
      else if (proof !== 'sealed') verdict = proof === 'signed' ? SIGNED : UNSEALED;
      findings.add('calls', verdict, { ...source, traceId: cellOf(row, 'trace_id'), spanId: cellOf(row, 'span_id') });
    }
    for (const ids of match.unbilled) this.#unbilled.push({ day, ids });
  }

  #checkUnbilled(): void {
    const { org, repeats, missing } = this.terms;
    const where = join(this.folder, FILES.calls);
    for (const { day, ids } of this.#unbilled) {
      const verdict = this.#unbilled.length === repeats ? REPEAT : mismatched('it was sealed, and has been left out');
      this.findings.add('calls', verdict, { where, org, day, traceId: ids.slice(0, 32), spanId: ids.slice(32) });
    }
    this.findings.add('calls', MISSING, { where }, missing);
  }

  /** A file that someone has added must not pass for a part of the statement. */
  #checkNames(): void {
    const { sealedCalls, ...fixed } = FILES;
    const known = new Set([...Object.values(fixed), ...Array.from(this.#digests.keys(), sealedCalls)]);
    for (const path of readdirSync(this.folder, { recursive: true, encoding: 'utf8' })) {
      const name = path.replaceAll(sep, '/');
      if (known.has(name) || basename(name).startsWith('.') || statSync(join(this.folder, name)).isDirectory())
        continue;
      this.findings.add('proofs', mismatched('it is no part of the statement'), { where: join(this.folder, name) });
    }
  }

  #expect(holds: boolean, name: string, reason: string): void {
    this.findings.add('totals', holds ? VERIFIED : mismatched(reason), { where: join(this.folder, name) });
  }
}
