import { Spanledger } from '../../core/events/attributes.js';
import { isCall } from '../../core/events/call-numbers.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { type Gap, gapsInNumbers } from '../queries/missing-calls.js';
import { Database } from '../store/database.js';
import { numbersOf, senderOf } from '../store/outline.js';
import { type Findings, mismatched, type SpanSource, unverifiable, VERIFIED } from './findings.js';
import { IdTable, keyOf } from './id-table.js';
import { DAY_MILLIS } from './seals/entries.js';
import { dayNumberOf } from './seals/sealed-days.js';

const UNNUMBERED = unverifiable('the call has no number, so its neighbours could be missing');
const MAX_NUMBER = 2 ** 31 - 1;
const [SPAN, SEQUENCE, FIRST, LAST, DAY] = [0, 1, 2, 3, 4];

/** The numbers that one writer gave to one tenant's calls. */
interface Sequence {
  index: number;
  org: string;
  writer: string;
  /** Its tenant's token sent it, and could have sent any writer's id. */
  hasToken: boolean;
  calls: number;
  lowest: number;
  highest: number;
}

/** Finds calls that are missing, that share a number, or that have left the tenant under which they were numbered. */
export class Numbers {
  readonly #rows = new IdTable(5);
  readonly #sequences: Sequence[] = [];
  readonly #byWriter = new Map<string, Sequence[]>();

  constructor(private readonly findings: Findings) {}

  /** Takes repeats too. */
  add(span: OtlpSpan, source: SpanSource, isNew: boolean): void {
    const org = span.attributes[Spanledger.orgId];
    const numbers = numbersOf(span.attributes);
    if (!numbers || typeof org !== 'string' || (numbers.last ?? numbers.first) > MAX_NUMBER) {
      if (isNew && isCall(span.attributes)) this.findings.add('numbers', UNNUMBERED, source);
      return;
    }
    const { writer, first, last = 0 } = numbers;
    const sequence = this.#sequenceOf(writer, org, senderOf(span));
    const [key, [, spanKey]] = [keyOf(writer, ` ${sequence.index} ${first} ${last}`), keyOf(span.traceId, span.spanId)];
    const known = this.#rows.find(key);
    if (known >= 0) {
      if (!isNew || last > 0 || this.#rows.get(known, SPAN) === spanKey) return;
      this.findings.add('numbers', mismatched(`another call has its number, ${first} of writer ${writer}`), source);
      return;
    }
    const row = this.#rows.add(key);
    for (const [field, value] of [spanKey, sequence.index, first, last, dayNumberOf(span)].entries()) {
      this.#rows.set(row, field, value);
    }
    if (last === 0) sequence.calls++;
    sequence.lowest = Math.min(sequence.lowest, first);
    sequence.highest = Math.max(sequence.highest, first, last);
  }

  async check(): Promise<void> {
    for (const [writer, sequences] of this.#byWriter) {
      const [where, calls] = [`writer ${writer}`, sequences.reduce((sum, each) => sum + each.calls, 0)];
      const orgs = sequences.map(({ org }) => JSON.stringify(org)).join(' and ');
      if (sequences.filter(({ hasToken }) => !hasToken).length <= 1)
        this.findings.add('numbers', VERIFIED, { where }, calls);
      else
        this.findings.add('numbers', mismatched(`it serves one tenant, but calls have moved between ${orgs}`), {
          where,
        });
    }
    for (const { org, day, writer, first, last } of await this.#gaps()) {
      const reason = first === last ? `call ${first} is missing` : `calls ${first} to ${last} are missing`;
      this.findings.add('numbers', mismatched(reason), { where: `writer ${writer}`, org, day }, last - first + 1);
    }
  }

  #sequenceOf(writer: string, org: string, sender: string | undefined): Sequence {
    const known = this.#byWriter.get(writer)?.find((sequence) => sequence.org === org);
    if (known) return known;
    const sequence = {
      index: this.#sequences.length,
      org,
      writer,
      hasToken: sender !== undefined,
      calls: 0,
      lowest: Infinity,
      highest: 0,
    };
    this.#sequences.push(sequence);
    if (!this.#byWriter.get(writer)?.push(sequence)) this.#byWriter.set(writer, [sequence]);
    return sequence;
  }

  /** `report`'s own query decides. An unbroken sequence needs none, and so sound input needs no DuckDB. */
  async #gaps(): Promise<Gap[]> {
    const isBroken = ({ calls, lowest, highest }: Sequence): boolean => calls !== highest - lowest + 1;
    if (!this.#sequences.some(isBroken)) return [];
    const database = await Database.open({ threads: '1', temp_directory: '' });
    try {
      await database.run(`CREATE SCHEMA store; CREATE TABLE store.numbers
        (org VARCHAR, writer VARCHAR, first BIGINT, last BIGINT, started BIGINT, ended BIGINT)`);
      await database.append('store', 'numbers', (appender) => {
        for (let row = 0; row < this.#rows.size; row++) {
          const sequence = this.#sequences[this.#rows.get(row, SEQUENCE)] as Sequence;
          if (!isBroken(sequence)) continue;
          const millis = this.#rows.get(row, DAY) * DAY_MILLIS;
          appender.appendVarchar(sequence.org);
          appender.appendVarchar(sequence.writer);
          for (const value of [this.#rows.get(row, FIRST), this.#rows.get(row, LAST) || undefined, millis, millis]) {
            if (value === undefined) appender.appendNull();
            else appender.appendDouble(value);
          }
          appender.endRow();
        }
      });
      return await gapsInNumbers({ database }, { allowedOrg: undefined });
    } finally {
      database.close();
    }
  }
}
