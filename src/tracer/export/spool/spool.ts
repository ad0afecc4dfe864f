import { BufferPool } from '../../../core/otlp/buffer-pool.js';
import type { FinishedSpan } from '../../../core/otlp/span.js';
import { total } from '../../../core/total.js';
import { untraced } from '../../runtime/background.js';
import type { HttpSender } from '../http/http-sender.js';
import { type Batch, emptyBatch, type Ledger, type Outbox } from '../outbox.js';
import type { Outcome } from '../outcome.js';
import { isMissing, pathOf, type SpoolFile, type SpoolFolder } from './folder.js';
import { NO_OWNER, stateOfOwner } from './owner.js';
import { type Chunk, chunkOf, fileParts, readRecords, type SpooledOrigin, type SpooledSpan } from './records.js';
import { SpanBuffer } from './span-buffer.js';

const MIB = 1024 * 1024;
/** Under the 1 MB that many proxies allow a request. */
const SEGMENT_BYTES = 1_000_000;
const CHUNK_BYTES = 240_000;
/** Spans wait to be encoded together: up to this many, or as many as the last group says will make this size. */
const MAX_SPANS_AT_ONCE = 64;
const ENCODE_BYTES = 64_000;
/** Spooled spans also stay in memory up to this size, so that a healthy exporter never reads the disk. */
const CACHE_BYTES = 8 * MIB;
/** While the receiver is not accepting, copies in memory would only grow old. */
const BACKLOG_CACHE_BYTES = MIB;
const MAX_MEMORY_ONLY_BYTES = 64 * MIB;
/** The age at which a file is taken from an owner in each state. A running one may be frozen, or a dead worker. */
const ABANDONED_AFTER_MILLIS = { gone: Number.NEGATIVE_INFINITY, elsewhere: 30_000, running: 600_000 };

/** One request's spans: in a file, in memory, or both. */
export interface Segment extends Batch {
  file?: SpoolFile;
  /** All of its span records, or nothing. */
  memory?: Buffer[];
  origins: Set<SpooledOrigin>;
  damageReported?: boolean;
}

interface SpoolParts {
  folder: SpoolFolder | undefined;
  sender: HttpSender;
  ledger: Ledger;
  maxBytes: number;
  timeoutMillis: number;
}

const byAge = (a: SpoolFile, b: SpoolFile): number => (a.id < b.id ? -1 : 1);

/** Spans are written here, then sent, then removed. What the disk refuses waits in memory. */
export class Spool implements Outbox<Segment> {
  batches: Segment[] = [];
  readonly concurrency = 4;
  readonly timeoutMillis: number;
  readonly #folder: SpoolFolder | undefined;
  readonly #sender: HttpSender;
  readonly #ledger: Ledger;
  readonly #maxBytes: number;
  readonly #segmentBytes: number;
  readonly #maxMemoryBytes: number;
  readonly #maxSpanBytes: number;
  readonly #buffer = new SpanBuffer();
  readonly #pool = new BufferPool();
  /** Files that are not ours but count towards the bound: other processes', and those of other destinations. */
  #neighbours: SpoolFile[] = [];
  #orphans: SpoolFile[] = [];
  #cacheBytes = BACKLOG_CACHE_BYTES;
  readonly #unencoded: FinishedSpan[] = [];
  #spansAtOnce = 1;
  #recovered = false;
  #saidUnavailable = false;

  constructor({ folder, sender, ledger, maxBytes, timeoutMillis }: SpoolParts) {
    this.#folder = folder;
    this.#sender = sender;
    this.#ledger = ledger;
    this.#maxBytes = maxBytes;
    // A small spool has small segments, so that dropping one is a small loss.
    this.#segmentBytes = Math.min(SEGMENT_BYTES, maxBytes / 8);
    this.#maxMemoryBytes = Math.min(maxBytes, MAX_MEMORY_ONLY_BYTES);
    // A larger span would push out every other, and then itself.
    this.#maxSpanBytes = (folder ? maxBytes : this.#maxMemoryBytes) - this.#segmentBytes;
    this.timeoutMillis = timeoutMillis;
  }

  add(span: FinishedSpan): void {
    if (this.#unencoded.push(span) >= this.#spansAtOnce) this.#encode();
  }

  /** A few dozen spans in a row encode twice as fast as one at a time between the application's work. */
  #encode(): void {
    let [count, bytes] = [0, 0];
    // The others stay in the list, where a report's handler that flushes or exits finds them.
    for (let span = this.#unencoded.shift(); span; span = this.#unencoded.shift()) {
      try {
        bytes += this.#buffer.add(span, this.#maxSpanBytes);
        count++;
      } catch (error) {
        this.#ledger.drop(1, `it could not be spooled: ${Object(error).message}`, error);
      }
      if (this.#buffer.bytes >= Math.min(CHUNK_BYTES, this.#segmentBytes)) untraced(() => this.#store());
    }
    if (count === 0) return;
    // Groups grow slowly, so that one small span among large ones does not make many of those wait.
    this.#spansAtOnce = Math.min(MAX_SPANS_AT_ONCE, 2 * this.#spansAtOnce, Math.ceil((ENCODE_BYTES * count) / bytes));
  }

  pending(): number {
    return this.#unencoded.length + this.#buffer.count + total(this.batches, (segment) => segment.count);
  }

  volatile(): number {
    return this.pending() - total(this.batches, (segment) => (segment.file ? segment.count : 0));
  }

  canWait(segment: Segment): boolean {
    return segment === this.batches.at(-1) && segment.file !== undefined && segment.memory !== undefined;
  }

  persist(): void {
    this.#encode();
    this.#store();
  }

  retryDisk(): void {
    for (const segment of this.batches) {
      const { file, memory, count, origins } = segment;
      if (!this.#folder || file || !memory) continue;
      try {
        segment.file = this.#folder.create(fileParts({ records: Buffer.concat(memory), count, origins }), count);
      } catch {
        break;
      }
      segment.bytes = segment.file.bytes;
      segment.memory = undefined;
    }
    this.#keepBounds();
  }

  /** Moves the encoded spans to a segment. */
  #store(): void {
    if (this.#buffer.count > 0 && !this.#recovered) this.recover();
    // Checked after recovery, because a report's handler may have flushed.
    if (this.#buffer.count === 0) return;
    const chunk = this.#buffer.take();
    const parts = this.#folder ? fileParts(chunk) : [];
    let failure: unknown;
    if (!this.#appendToNewest(chunk, parts)) {
      const segment: Segment = { ...emptyBatch(), memory: [], origins: new Set() };
      failure = this.#fill(segment, chunk, parts);
      this.batches.push(segment);
      this.#neighbours = this.#listNeighbours();
    }
    this.#keepBounds();
    this.#sayUnavailable(failure);
  }

  recover(): void {
    const folder = this.#folder;
    if (!folder) return;
    const first = !this.#recovered;
    this.#recovered = true;
    const idle = this.batches.length === 0;
    const states = new Map<string, ReturnType<typeof stateOfOwner>>();
    const stateOf = ({ owner }: SpoolFile) => {
      const state = states.get(owner) ?? stateOfOwner(owner);
      states.set(owner, state);
      // At start-up, another host's files are most likely those of the container that this one replaces.
      return state === 'elsewhere' && first ? 'gone' : state;
    };
    const isAbandoned = (file: SpoolFile) =>
      (idle || stateOf(file) === 'gone') &&
      Date.now() - Number.parseInt(file.id, 10) > ABANDONED_AFTER_MILLIS[stateOf(file)];

    const adopted: Segment[] = [];
    this.#neighbours = this.#listNeighbours().filter((left) => {
      const file = isAbandoned(left) && folder.handTo(folder.owner, left);
      if (file) adopted.push({ ...emptyBatch(), count: file.count, bytes: file.bytes, file, origins: new Set() });
      return !file;
    });
    this.batches = [...adopted, ...this.batches];
    if (!first) return;

    this.#orphans = folder.listOtherDestinations().filter((file) => stateOf(file) === 'gone');
    if (this.#orphans.length === 0) return;
    const folders = [...new Set(this.#orphans.map((file) => file.folder))].join(', ');
    this.#ledger.report(
      'spool_orphaned',
      `${total(this.#orphans, (file) => file.count)} spans wait for an exporter with another endpoint or other headers. ` +
        `If none will run again, give an OtlpExporter their folder as spoolDir: ${folders}`,
    );
  }

  async send(segment: Segment, signal: AbortSignal): Promise<Outcome> {
    for (const { detected } of segment.origins) if (detected) await detected;
    if (signal.aborted) return { type: 'withdrawn' };
    const spans = this.#load(segment);
    if (!Array.isArray(spans)) return spans;
    const outcome = await this.#sender.send(spans, signal);
    this.#cacheBytes = outcome.type === 'accepted' ? CACHE_BYTES : BACKLOG_CACHE_BYTES;
    return outcome;
  }

  split(segment: Segment, required: boolean): void {
    const spans = this.#load(segment);
    if (!Array.isArray(spans) || spans.length < 2) return;
    let failure: unknown;
    const middle = spans.length >> 1;
    const halves = [spans.slice(0, middle), spans.slice(middle)].map((half) => {
      const chunk = chunkOf(half);
      const part: Segment = { ...segment, count: 0, bytes: 0, file: undefined, memory: [], origins: new Set() };
      failure = this.#fill(part, chunk, this.#folder ? fileParts(chunk) : [], segment.file) ?? failure;
      return part;
    });
    if (failure !== undefined && segment.file && !required) {
      // The spans are safer in their file than as halves in memory.
      for (const half of halves) this.remove(half);
      return;
    }
    this.batches.splice(this.batches.indexOf(segment), 0, ...halves);
    this.remove(segment);
    this.retryDisk();
    this.#sayUnavailable(failure);
  }

  remove(segment: Segment): void {
    this.batches = this.batches.filter((other) => other !== segment);
    for (const records of segment.memory?.splice(0) ?? []) this.#pool.give(records);
    if (segment.file) this.#folder?.remove(segment.file);
  }

  close(): Promise<void> {
    this.batches = this.batches.filter((segment) => segment.file);
    for (const segment of this.batches) {
      segment.memory = undefined;
      if (segment.file) this.#folder?.handTo(NO_OWNER, segment.file);
    }
    return this.#sender.close();
  }

  /** Also fills an earlier process's file, so that many short runs without a receiver do not leave a file each. */
  #appendToNewest(chunk: Chunk, parts: Buffer[]): boolean {
    const newest = this.batches.at(-1);
    if (!newest || newest.sending || newest.failures > 0) return false;
    if (newest.bytes + chunk.records.length > this.#segmentBytes) return false;
    try {
      if (newest.file) newest.file = this.#folder?.append(newest.file, parts, chunk.count);
    } catch {
      return false;
    }
    this.#remember(newest, chunk);
    return true;
  }

  /** Gives a new segment its first chunk, and returns the disk's error, if any. */
  #fill(segment: Segment, chunk: Chunk, parts: Buffer[], createdLike?: SpoolFile): unknown {
    try {
      segment.file = this.#folder?.create(parts, chunk.count, createdLike);
      return undefined;
    } catch (error) {
      return error;
    } finally {
      this.#remember(segment, chunk);
    }
  }

  #remember(segment: Segment, { records, count, origins }: Chunk): void {
    const cached = total(this.batches, (other) => (other.memory ? other.bytes : 0));
    if (segment.file && cached + records.length > this.#cacheBytes) segment.memory = undefined;
    segment.memory?.push(this.#pool.take(records.length).fill(records));
    segment.count += count;
    segment.bytes = segment.file?.bytes ?? segment.bytes + records.length;
    for (const origin of origins) segment.origins.add(origin);
  }

  /** The segment's spans, or why there are none to send. */
  #load(segment: Segment): SpooledSpan[] | Outcome {
    const { file, memory, origins, count } = segment;
    if (memory) return memory.flatMap((records) => readRecords(records, origins, true).spans);
    if (!file || !this.#folder) return { type: 'withdrawn' };
    let bytes: Buffer;
    try {
      bytes = this.#folder.read(file);
    } catch (cause) {
      if (!isMissing(cause)) return { type: 'failed', reason: `${pathOf(file)} cannot be read`, cause };
      this.remove(segment);
      this.#ledger.report(
        'spool_damaged',
        `${pathOf(file)} is gone with ${count} spans: another process took it over or dropped it, or it was deleted`,
      );
      return { type: 'withdrawn' };
    }
    const { spans, damagedBytes } = readRecords(bytes, origins);
    const isNews = !segment.damageReported && (damagedBytes > 0 || spans.length < count);
    segment.damageReported ||= isNews;
    segment.count = spans.length;
    if (spans.length === 0) this.remove(segment);
    if (isNews) this.#ledger.report('spool_damaged', `${pathOf(file)} is damaged; ${spans.length} spans were saved`);
    this.#ledger.drop(Math.max(0, count - spans.length), 'a spool file is damaged');
    return spans.length > 0 ? spans : { type: 'withdrawn' };
  }

  #listNeighbours(): SpoolFile[] {
    const others = this.#folder?.list().filter((file) => file.owner !== this.#folder?.owner);
    return others?.sort(byAge) ?? [];
  }

  #keepBounds(): void {
    let dropped = 0;
    const inMemory = this.batches.filter((segment) => !segment.file);
    let excess = total(inMemory, (segment) => segment.bytes) - this.#maxMemoryBytes;
    for (const segment of inMemory) {
      if (excess <= 0 || segment.sending) continue;
      this.remove(segment);
      excess -= segment.bytes;
      dropped += segment.count;
    }
    this.#ledger.drop(dropped, 'the memory queue is full');
    this.#ledger.drop(this.#trimFiles(), `the spool is at its bound of ${this.#maxBytes} bytes`);
  }

  /** Deletes the oldest files until the rest fit, and returns how many spans they held. */
  #trimFiles(): number {
    const files = [...this.#orphans, ...this.#neighbours, ...this.batches.flatMap((segment) => segment.file ?? [])];
    let excess = total(files, (file) => file.bytes) - this.#maxBytes;
    let dropped = 0;
    for (const file of excess > 0 ? files.sort(byAge) : []) {
      if (excess <= 0) break;
      const segment = this.batches.find((own) => own.file === file);
      if (segment?.sending) continue;
      excess -= file.bytes;
      // Whoever deletes a file counts it, so that processes sharing the spool count each drop once.
      if (this.#folder?.remove(file)) dropped += segment?.count ?? file.count;
      if (segment) this.remove(segment);
      this.#orphans = this.#orphans.filter((other) => other !== file);
      this.#neighbours = this.#neighbours.filter((other) => other !== file);
    }
    return dropped;
  }

  #sayUnavailable(failure: unknown): void {
    if (failure === undefined || this.#saidUnavailable) return;
    this.#saidUnavailable = true;
    const message = `The spool cannot be written, so spans wait in memory and a crash loses them: ${failure}`;
    this.#ledger.report('spool_unavailable', message, failure);
  }
}
