import { basename } from 'node:path';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { isRecordFile } from '../../files/rewrite.js';
import { type Findings, mismatched, type Source, unverifiable, VERIFIED } from '../findings.js';
import { type Checkpoint, readCheckpoint } from './checkpoint.js';
import { type BatchResult, DayCheck } from './day-check.js';
import { type Batch, DAY_MILLIS, dayOf, type Logged, type Notice, readLog } from './entries.js';
import { ownTenantOf } from './leaf.js';
import type { Part } from './sealed-day.js';
import { dayNumberOf, SealedDays } from './sealed-days.js';
import { TenantNames } from './tenant-names.js';

const NOT_YET = unverifiable('the span came after the last seal, and is unsealed');
const NEVER = unverifiable('the span is in no seal');
const REMOVED = unverifiable('the span was removed, as a signed note says');
const INSERTED = 'it is in no seal, so it was inserted or has come since; spanledger seal vouches for new spans';

export interface SealCheckOptions {
  /** `fail` takes a span without a seal for an insertion, unless a server has just stored it. `tails` allows more. */
  unsealed: 'fail' | 'tails' | 'allow';
  /** Leaves other tenants and days alone. */
  only?: { orgs: (string | undefined)[]; from: number; to: number };
  onEntry?(logged: Logged, text: string): void;
}

/** Compares spans, in any order and repeats too, with a folder of seals. */
export class SealCheck {
  readonly notices: Notice[] = [];
  readonly #days: SealedDays;
  readonly #checks = new Map<number, DayCheck>();
  readonly #names: TenantNames;
  /** For each erased tenant, how many parts each day had by then. */
  readonly #erased = new Map<string, Map<number, number>>();
  /** Unsealed spans at the end of the file that is being read. */
  #tail: { file: string; count: number; first: Source } | undefined;

  private constructor(
    private readonly folder: string,
    private readonly checkpoint: Checkpoint,
    private readonly findings: Findings,
    private readonly options: SealCheckOptions,
  ) {
    this.#days = new SealedDays(folder);
    this.#names = new TenantNames(folder, checkpoint.origin);
  }

  /** Rejects with a `BrokenSeal` if the log is not the one that was signed. */
  static async open(folder: string, checkpoint: Checkpoint, findings: Findings, options: SealCheckOptions) {
    const check = new SealCheck(folder, checkpoint, findings, options);
    await readLog(folder, checkpoint, (logged, text) => {
      check.#read(logged);
      options.onEntry?.(logged, text);
    });
    return check;
  }

  /** Takes a span as it was read, and tells whether it is sealed. */
  add(span: OtlpSpan, where: string): boolean {
    const day = dayNumberOf(span);
    const { only } = this.options;
    if (only && !(this.#covers(day) && only.orgs.includes(ownTenantOf(span)))) return false;
    const sighting = this.#checkOf(day).see(span);
    if (sighting === 'first' && this.#tail) this.#endTail(this.#tail.file !== fileOf(where));
    if (sighting === 'first' || sighting === 'repeat') return true;

    const source = { where, traceId: span.traceId, spanId: span.spanId, org: ownTenantOf(span), day: dayText(day) };
    if (this.#tail && this.#tail.file !== fileOf(where)) this.#endTail(true);
    if (this.#mayBeNew(fileOf(where))) {
      this.#tail ??= { file: fileOf(where), count: 0, first: source };
      this.#tail.count++;
    } else if (sighting === 'changed') this.findings.add('seals', mismatched('it is not as it was sealed'), source);
    else this.#addUnsealed(source, 1);
    return false;
  }

  /** Call once, when all spans are in. */
  finish(): void {
    this.#endTail(true);
    const names = this.#names.byId();
    const tenants = this.options.only?.orgs.map((org) => this.#names.idOf(org));
    for (const [day, parts] of this.#days.parts) {
      if (!this.#covers(day)) continue;
      const check = this.#checkOf(day);
      const indexes = new Map(parts.map((part, index) => [part, index]));
      const keepsCalls = (part: Part): boolean =>
        (indexes.get(part) as number) >= (this.#erased.get((part as Logged<Batch>).entry.tenant)?.get(day) ?? 0);
      const byTenant = new Map<string, BatchResult[]>();
      for (const result of check.results(keepsCalls)) {
        const { tenant } = result.batch;
        if ((tenants?.includes(tenant) ?? true) && !byTenant.get(tenant)?.push(result)) byTenant.set(tenant, [result]);
      }
      const source = { where: this.folder, day: dayText(day) };
      for (const [id, results] of byTenant)
        this.#addResults(results, { ...source, org: names.get(id) ?? (id || undefined) });
      this.findings.add('seals', mismatched('a note of erasure or expiry has been changed'), source, check.brokenNotes);
      this.#checks.delete(day);
    }
  }

  /** Whether spans have been removed since the checkpoint, so that files may have been read as they were afterwards. */
  async wasOvertaken(): Promise<boolean> {
    const latest = readCheckpoint(this.folder);
    let [index, removed] = [0, false];
    if (!latest || latest.size <= this.checkpoint.size) return false;
    await readLog(this.folder, latest, ({ entry }) => {
      if (index++ >= this.checkpoint.size && entry.type !== 'batch') removed = true;
    });
    return removed;
  }

  #addResults(results: BatchResult[], source: Source): void {
    const sum = (of: (result: BatchResult) => number): number => results.reduce((total, each) => total + of(each), 0);
    const [missing, forged] = [sum((each) => each.missing), sum((each) => (each.forged ? 1 : 0))];
    const add = this.findings.add.bind(this.findings, 'seals');
    add(mismatched(`${missing} sealed span(s) have been removed or changed`), source, missing);
    add(mismatched(`${forged} batch(es) of spans do not give the digests that were signed`), source, forged);
    add(
      VERIFIED,
      source,
      sum((each) => (each.forged ? 0 : each.found)),
    );
    add(
      REMOVED,
      source,
      sum((each) => each.removed),
    );
  }

  #read(logged: Logged): void {
    const { entry } = logged;
    this.#days.add(logged);
    if ('time' in entry) this.notices.push(entry);
    if (entry.type === 'erasure' && entry.scope === 'tenant') {
      this.#erased.set(entry.tenant, new Map(Array.from(this.#days.parts, ([day, parts]) => [day, parts.length])));
    }
  }

  #checkOf(day: number): DayCheck {
    if (!this.#checks.has(day)) this.#checks.set(day, new DayCheck(this.#days, day));
    return this.#checks.get(day) as DayCheck;
  }

  #covers(day: number): boolean {
    const { only } = this.options;
    return !only || (day * DAY_MILLIS >= only.from && day * DAY_MILLIS < only.to);
  }

  #mayBeNew(path: string): boolean {
    const { open } = this.checkpoint;
    if (this.options.unsealed === 'tails') return true;
    if (!open || !isRecordFile(path)) return false;
    const [file, marked] = [basename(path), open.file].map((name) => name.replace(/\.gz$/, '')) as [string, string];
    return file > marked || (file === marked && open.position !== undefined);
  }

  /** Writers only append, so a span before a sealed one did not come after the seal. */
  #endTail(isAtEnd: boolean): void {
    const tail = this.#tail;
    this.#tail = undefined;
    if (tail && isAtEnd) this.findings.add('seals', NOT_YET, tail.first, tail.count);
    else if (tail) this.#addUnsealed(tail.first, tail.count);
  }

  #addUnsealed(source: Source, count: number): void {
    this.findings.add('seals', this.options.unsealed === 'allow' ? NEVER : mismatched(INSERTED), source, count);
  }
}

const fileOf = (where: string): string => where.replace(/:\d+$/, '');
const dayText = (day: number): string => dayOf(day * DAY_MILLIS);
