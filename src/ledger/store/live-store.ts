import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { LiveSeals } from '../audit/seals/live-seals.js';
import type { SealOptions } from '../audit/seals/seal-files.js';
import { Appender } from '../files/appender.js';
import { findFiles } from '../files/find.js';
import { QueryError } from '../query-error.js';
import { LiveIndex, type LiveIndexOptions } from './live-index.js';
import { lockFolder } from './lock.js';
import { areIntact } from './manifest.js';
import { Remover } from './remover.js';
import type { Snapshot } from './span-index.js';

/** How often the index is saved, and compared with the files. */
const UPKEEP_MILLIS = 5000;
/** Opening waits this long for the index to catch up. */
const OPENING_MILLIS = 1500;

export interface LiveStoreOptions extends LiveIndexOptions, SealOptions {
  dataDir: string;
}

/** A data folder with its one writer. */
export class LiveStore {
  seals!: LiveSeals;
  readonly #inTurn = pLimit(1);
  readonly #closing = new AbortController();
  readonly #index: LiveIndex;
  #remover!: Remover;
  #timer: NodeJS.Timeout | undefined;
  #unlock = (): void => {};

  private constructor(
    private readonly appender: Appender,
    readonly options: LiveStoreOptions,
  ) {
    this.#index = new LiveIndex(appender, options, this.#closing.signal);
  }

  /** Rejects if the folder cannot be written or has a writer, or if a path to open does not exist. */
  static async open(options: LiveStoreOptions): Promise<LiveStore> {
    await findFiles(options.open ?? []);
    const store = new LiveStore(new Appender(options.dataDir), options);
    store.#unlock = await lockFolder(store.#index.makeFolder());
    try {
      store.seals = await LiveSeals.open(store.appender.folder, options);
      await store.#index.start();
    } catch (error) {
      await store.seals?.close();
      store.#unlock();
      throw error;
    }
    store.#remover = new Remover(store.appender, store.seals, store.#index, options, store.#closing.signal);
    store.#timer = setInterval(() => store.#wake(), UPKEEP_MILLIS).unref();
    await Promise.race([store.upkeep(), sleep(OPENING_MILLIS, undefined, { ref: false })]);
    return store;
  }

  get version(): number {
    return this.#index.version;
  }

  get catchingUp(): boolean {
    return this.#index.catchingUp;
  }

  /** Stores a request, given as its line and as the spans in that. Rejects only if it is not in the record. */
  async append(line: Buffer, spans: readonly OtlpSpan[]): Promise<void> {
    const appended = this.appender.append(line);
    this.seals.add(spans, appended);
    await this.#index.add(spans, appended);
  }

  /** A query's answer, which says so if it may leave out stored spans. */
  answer<Answer extends object>(
    query: (snapshot: Snapshot) => Promise<Answer>,
  ): Promise<Answer & { catchingUp?: true }> {
    return this.read(async (snapshot) => {
      const { catchingUp } = this;
      try {
        return { ...(await query(snapshot)), catchingUp: catchingUp || undefined };
      } catch (error) {
        if (!catchingUp || !(error instanceof QueryError) || error.kind === 'invalid') throw error;
        throw new QueryError(error.kind, `${error.message}, but the index is still catching up`);
      }
    });
  }

  async read<Answer>(query: (snapshot: Snapshot) => Promise<Answer>, mayRepeat = true): Promise<Answer> {
    const index = this.#index.current;
    try {
      return await index.read(async (snapshot) => {
        if (!(await areIntact(index.segments.saved))) throw new Error('The index is damaged');
        return query(snapshot);
      });
    } catch (error) {
      if (error instanceof QueryError || !mayRepeat) throw error;
      index.broken ||= !(await areIntact(index.segments.saved, true));
      if (!index.broken) throw error;
      await Promise.race([this.upkeep(), sleep(OPENING_MILLIS, undefined, { ref: false })]);
      return this.read(query, false);
    }
  }

  /** Brings the index up to the files as they are now, saves it, and applies retention and erasures. It never rejects. */
  upkeep(): Promise<void> {
    return this.#inTurn(async () => {
      // Retention runs even if the index cannot be saved, since it may be what frees the disk.
      await this.#index.catchUp().catch((error) => this.#index.warn(error));
      await this.#remover
        .expire()
        .catch(({ message }) => this.options.onWarning(`Old spans could not be removed: ${message}`));
      await this.#remover
        .erase()
        .catch(({ message }) => this.options.onWarning(`An erasure is not finished: ${message}`));
    });
  }

  /** Carries out the erasures that wait, while requests go on arriving. When it resolves, the index has followed. */
  erase(): Promise<void> {
    return this.#inTurn(() => this.#remover.erase());
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    clearInterval(this.#timer);
    this.appender.close();
    await this.#inTurn(async () => {
      await this.seals.close();
      await this.#index.close();
      this.#unlock();
    });
  }

  #wake(): void {
    if (this.#inTurn.activeCount === 0) void this.upkeep();
  }
}
