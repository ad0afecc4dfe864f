import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import type { Appended } from '../../files/appender.js';
import { readRequests } from '../../files/read.js';
import { isRecordFile } from '../../files/rewrite.js';
import { lockFolder } from '../../store/lock.js';
import { checkpointPathOf, type Mark, makeSealsFolder, sealsFolderOf } from './checkpoint.js';
import type { Notice } from './entries.js';
import { readOrMakeSigner } from './key-file.js';
import { LogWriter, type NewEntry } from './log-writer.js';
import { Pending } from './pending.js';
import type { SealOptions } from './seal-files.js';

const SEAL_MILLIS = 30_000;

export interface SealState {
  /** `waiting`: some spans are newer than the last seal. `failing`: nothing is being sealed, for the `reason`. */
  status: 'sealed' | 'waiting' | 'failing';
  sealedAt?: string;
  /** The verifier key. */
  key?: string;
  reason?: string;
}

/** Seals what a server appends. Whatever fails, sealing goes on from the last checkpoint's mark, out of the record. */
export class LiveSeals {
  readonly folder: string;
  #log: LogWriter | undefined;
  #fault: Error | undefined;
  #pending = new Pending();
  /** All before this is sealed or pending. */
  #mark: Mark = { file: '' };
  /** The end of the last request, while earlier ones are still being read from the record. */
  #arrived: Mark | undefined;
  #owed: Notice | undefined;
  #starting: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #unlock = (): void => {};

  private constructor(
    private readonly dataFolder: string,
    private readonly options: SealOptions & { onWarning(message: string): void },
  ) {
    this.folder = sealsFolderOf(dataFolder);
  }

  /** Rejects only if someone else is sealing: spans matter more than their seals. */
  static async open(dataFolder: string, options: LiveSeals['options']): Promise<LiveSeals> {
    const seals = new LiveSeals(dataFolder, options);
    seals.#unlock = await lockFolder(makeSealsFolder(seals.folder), 'spanledger seal is at work in this data folder');
    seals.#mark = { file: seals.#recordFiles().at(-1) ?? '' };
    // Whoever removed the seals and changed the record must not get it sealed by a restart.
    if (seals.#mark.file && !existsSync(checkpointPathOf(seals.folder))) {
      options.onWarning(`The files in ${dataFolder} have no seals; to vouch for them, stop and run spanledger seal`);
    }
    seals.#start();
    seals.#timer = setInterval(() => seals.#tick(), SEAL_MILLIS).unref();
    return seals;
  }

  /** Reads no file. */
  get state(): SealState {
    const status = this.#fault ? 'failing' : this.#starting || this.#pending.size > 0 ? 'waiting' : 'sealed';
    return {
      status,
      sealedAt: this.#log?.sealedAt,
      key: this.#log?.signer.verifier.text,
      reason: this.#fault?.message,
    };
  }

  /** Takes a request that is in the record, before anything has normalised its spans. It never throws. */
  add(spans: readonly OtlpSpan[], { path, end }: Appended): void {
    if (this.#fault) return;
    try {
      for (const span of spans) this.#pending.add(span);
      const mark = { file: basename(path), position: end };
      if (this.#starting) this.#arrived = mark;
      else this.#mark = mark;
      if (this.#pending.isFull && !this.#starting) this.commit();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** The log, once all in the record is sealed or pending. Undefined while sealing fails. */
  async ready(): Promise<LogWriter | undefined> {
    await this.#starting;
    return this.#fault ? undefined : this.#log;
  }

  /**
   * Seals what is pending and the notice, when the appender has let go of its file. Gives the log, or undefined if
   * there are no seals and none can be made. An expiry that cannot be signed now is signed as soon as it can be.
   */
  announce(notice: Notice | undefined): LogWriter | undefined {
    if (this.#fault && !existsSync(checkpointPathOf(this.folder))) return undefined;
    if (notice?.type === 'expiry') this.#owed = notice;
    // A rewrite changes the positions in the file.
    if (!this.#fault) this.#mark = { file: this.#mark.file };
    this.commit(notice && notice.type !== 'expiry' ? [{ entry: notice }] : []);
    return this.#log;
  }

  /** Seals what is pending, and then these entries. */
  commit(entries: readonly NewEntry[] = [], isLast = false): void {
    if (this.#fault) throw new Error(`no note can be signed: ${this.#fault.message}`);
    const log = this.#log as LogWriter;
    try {
      const owed = this.#owed ? [{ entry: this.#owed }] : [];
      log.commit([...this.#pending.batches(log.names), ...entries, ...owed], isLast ? undefined : this.#mark);
      [this.#pending, this.#owed] = [new Pending(), undefined];
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  /** Removes what the seals kept of the spans that have expired. */
  prune(): void {
    for (const name of readdirSync(join(this.folder, 'days'))) {
      const [day = '', generation] = name.split('.');
      if (Number(generation) < (this.#log?.generationOf(day) ?? 0)) rmSync(join(this.folder, 'days', name));
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#starting;
    if (this.#fault) await this.#start();
    this.#sealQuietly(true);
    this.#unlock();
  }

  #tick(): void {
    if (this.#starting) return;
    if (this.#fault) this.#start();
    else this.#sealQuietly(false);
  }

  #sealQuietly(isLast: boolean): void {
    try {
      this.commit([], isLast);
    } catch {
      // `commit` has warned.
    }
  }

  #start(): Promise<void> {
    this.#starting = this.#resume()
      .catch((error) => this.#fail(error))
      .finally(() => {
        this.#starting = this.#arrived = undefined;
      });
    return this.#starting;
  }

  /** The checkpoint says `open` before this first waits, and so before any span is stored. */
  async #resume(): Promise<void> {
    const log = new LogWriter(this.folder, readOrMakeSigner(this.options, this.dataFolder), this.options.previousKey);
    const from = log.resumeAt ?? this.#mark;
    [this.#log, this.#mark, this.#fault] = [log, from, undefined];
    log.mark(from);
    const files = this.#recordFiles().filter((file) => file > from.file || (file === from.file && from.position));
    await log.load(from);
    for (const file of files) {
      const options = { from: file === from.file ? from.position : 0, onProblem() {} };
      for await (const { spans, end } of readRequests(join(this.dataFolder, file), options)) {
        for (const span of spans) this.#pending.add(span);
        this.#mark = { file, position: end };
        if (this.#pending.isFull) this.commit();
      }
    }
    this.#mark = this.#arrived ?? this.#mark;
    if (files.length > 0) this.commit();
  }

  #recordFiles(): string[] {
    return readdirSync(this.dataFolder).filter(isRecordFile).sort();
  }

  #fail(error: unknown): void {
    const { message } = error as Error;
    if (message !== this.#fault?.message) this.options.onWarning(`Spans are stored but not sealed: ${message}`);
    this.#fault = error as Error;
    this.#pending = new Pending();
  }
}
