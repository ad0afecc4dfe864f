import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { carryOutPlans } from '../audit/erasure.js';
import { dayOf } from '../audit/seals/entries.js';
import { LiveSeals } from '../audit/seals/live-seals.js';
import { beginRemoval, type Removal } from '../audit/seals/removal.js';
import type { SealOptions } from '../audit/seals/seal-files.js';
import { Appender } from '../files/appender.js';
import type { SpanEdit } from '../files/edit-spans.js';
import { findFiles } from '../files/find.js';
import { isRecordFile } from '../files/rewrite.js';
import { QueryError } from '../query-error.js';
import { catchUp, compareFiles, type Source, unreadBytes } from './catch-up.js';
import type { IndexedFile } from './indexed-file.js';
import { lockFolder } from './lock.js';
import { areIntact, emptyManifest, indexFolderOf, readManifest, removeUnlisted, writeManifest } from './manifest.js';
import { cutoffsOf, expire, isDue, type Retention } from './retention.js';
import { type Snapshot, SpanIndex } from './span-index.js';

/** How often the index is saved, and compared with the files. */
const UPKEEP_MILLIS = 5000;
/** Opening waits this long for the index to catch up. */
const OPENING_MILLIS = 1500;
const ENGINE = { memory_limit: '200MB', threads: '2' };

export interface LiveStoreOptions extends Retention, SealOptions {
  dataDir: string;
  /** Further files and folders to index. They are never written. */
  open?: string[];
  /** The tenant of raw spans that get none otherwise. */
  orgDefault?: string;
  onWarning(message: string): void;
}

/** A data folder with its one writer. The record is the truth: whatever fails, the index is made again from it. */
export class LiveStore {
  seals!: LiveSeals;
  readonly #inTurn = pLimit(1);
  readonly #closing = new AbortController();
  readonly #folder: string;
  #index!: SpanIndex;
  /** The index, once it has been compared with the files. */
  #compared: SpanIndex | undefined;
  #pastVersions = 0;
  #timer: NodeJS.Timeout | undefined;
  #unlock = (): void => {};

  private constructor(
    private readonly appender: Appender,
    readonly options: LiveStoreOptions,
  ) {
    this.#folder = indexFolderOf(appender.folder);
  }

  /** Rejects if the folder cannot be written or has a writer, or if a path to open does not exist. */
  static async open(options: LiveStoreOptions): Promise<LiveStore> {
    await findFiles(options.open ?? []);
    const store = new LiveStore(new Appender(options.dataDir), options);
    store.#unlock = await lockFolder(store.#makeFolder());
    try {
      rmSync(join(store.#folder, 'spill'), { recursive: true, force: true });
      store.seals = await LiveSeals.open(store.appender.folder, options);
      store.#index = await store.#openIndex();
    } catch (error) {
      await store.seals?.close();
      store.#unlock();
      throw error;
    }
    store.#timer = setInterval(() => store.#wake(), UPKEEP_MILLIS).unref();
    await Promise.race([store.upkeep(), sleep(OPENING_MILLIS, undefined, { ref: false })]);
    return store;
  }

  /** Changes whenever an answer may have. */
  get version(): number {
    return this.#pastVersions + this.#index.version;
  }

  /** Whether answers may leave out spans that are in the record. */
  get catchingUp(): boolean {
    return this.#compared !== this.#index || unreadBytes(this.#index) > 0;
  }

  /** Stores a request, given as its line and as the spans in that. Rejects only if it is not in the record. */
  async append(line: Buffer, spans: readonly OtlpSpan[]): Promise<void> {
    const appended = this.appender.append(line);
    this.seals.add(spans, appended);
    const { path, position, end } = appended;
    const index = this.#index;
    const file = index.fileAt(path);
    file.size = end;
    // Otherwise upkeep reads it from the record, in its turn.
    if (file.next !== position || index.isFull || index.broken) return;
    try {
      index.add(spans, file, position);
      file.next = file.done = end;
      if (this.options.keepContentDays === 0) file.strippedBefore = cutoffsOf(this.options).content;
      await index.keepUp();
    } catch (error) {
      this.#warn(error);
    }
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
    const index = this.#index;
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
      await this.#catchUp().catch((error) => this.#warn(error));
      await this.#expire().catch(({ message }) => this.options.onWarning(`Old spans could not be removed: ${message}`));
      await this.#erase().catch(({ message }) => this.options.onWarning(`An erasure is not finished: ${message}`));
    });
  }

  /** Carries out the erasures that wait, while requests go on arriving. When it resolves, the index has followed. */
  erase(): Promise<void> {
    return this.#inTurn(() => this.#erase());
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    clearInterval(this.#timer);
    this.appender.close();
    await this.#inTurn(async () => {
      await this.seals.close();
      if (!this.#index.broken) await this.#index.save().catch((error) => this.#warn(error));
      await this.#index.close();
      this.#unlock();
    });
  }

  #recordFiles(): IndexedFile[] {
    return [...this.#index.files.values()].filter(
      ({ path }) => dirname(path) === this.appender.folder && isRecordFile(path),
    );
  }

  async #expire(): Promise<void> {
    const cutoffs = cutoffsOf(this.options);
    const dueFiles = () => this.#recordFiles().filter((file) => isDue(file, cutoffs));
    if (dueFiles().length === 0 || this.#closing.signal.aborted) return;
    await this.seals.ready();
    const due = dueFiles();
    const isPast = ({ newest = 0, done, size }: IndexedFile): boolean => newest < cutoffs.spans && done >= size;
    const [past, rest] = [due.filter(isPast), due.filter((file) => !isPast(file))];
    const time = new Date().toISOString();
    const removesSpans = due.some(({ oldest = Infinity }) => oldest < cutoffs.spans);
    const notice = removesSpans ? ({ type: 'expiry', before: dayOf(cutoffs.spans), time } as const) : undefined;
    this.appender.close();
    // Whole files go even if a full disk keeps the notice waiting.
    const removal = await beginRemoval(this.seals, `expiry ${cutoffs.content}`, notice).finally(() => {
      for (const { path } of past) rmSync(path, { force: true });
    });
    await this.#rewrite(rest, expire(cutoffs), removal);
    const edited = new Set(rest.map(({ path }) => path));
    for (const file of this.#recordFiles()) if (edited.has(file.path)) file.strippedBefore = cutoffs.content;
    this.#index.version++;
  }

  #erase(): Promise<void> {
    return carryOutPlans(this.seals, this.#closing.signal, async (notice, edit) => {
      await this.#catchUp();
      await this.seals.ready();
      this.appender.close();
      const files = this.#recordFiles();
      await this.#rewrite(files, edit, await beginRemoval(this.seals, notice.job, notice));
    });
  }

  async #rewrite(files: IndexedFile[], edit: SpanEdit, removal: Removal): Promise<void> {
    for (const { path } of files) {
      this.#closing.signal.throwIfAborted();
      const { changed, unreadable } = await removal.rewrite(path, edit);
      if (unreadable > 0) this.options.onWarning(`${path} was rewritten without ${unreadable} damaged part(s)`);
      if (changed) await this.#catchUp();
    }
    await removal.finish();
    await this.#catchUp();
  }

  #wake(): void {
    if (this.#inTurn.activeCount === 0) void this.upkeep();
  }

  async #catchUp(): Promise<void> {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    const old = this.#index;
    if (old.broken || !(await old.read(() => areIntact(old.segments.saved)))) {
      old.broken = true;
      this.#index = await this.#openIndex(true);
      this.#pastVersions += old.version + 1;
      await old.close();
    }
    const index = this.#index;
    if (index.isFull) await index.save();
    const sources = await compareFiles(index, () => this.#sources());
    if (this.#compared !== index) this.#pastVersions++;
    this.#compared = index;
    await catchUp(index, sources, { signal, onProblem: ({ message }) => this.options.onWarning(message) });
    await index.save();
  }

  async #sources(): Promise<Source[]> {
    const { open = [], orgDefault } = this.options;
    const filesIn = async (path: string) => (await findFiles([path], true)).files;
    const named = (await Promise.all(open.map(filesIn))).flat().map((path) => ({ path, orgDefault }));
    return [...(await filesIn(this.appender.folder)).map((path) => ({ path })), ...named];
  }

  async #openIndex(thorough = false): Promise<SpanIndex> {
    const folder = this.#folder;
    return SpanIndex.open((await readManifest(folder, thorough)) ?? emptyManifest(), {
      settings: { ...ENGINE, temp_directory: join(folder, 'spill') },
      folder: () => this.#makeFolder(),
      commit(manifest) {
        writeManifest(folder, manifest);
        removeUnlisted(folder, manifest.segments);
      },
    });
  }

  #makeFolder(): string {
    this.appender.makeFolder();
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return this.#folder;
  }

  #warn(error: unknown): void {
    this.options.onWarning(`The index could not be kept up, and will be later: ${(error as Error).message}`);
  }
}
