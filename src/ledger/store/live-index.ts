import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { Appended, Appender } from '../files/appender.js';
import { findFiles } from '../files/find.js';
import { catchUp, compareFiles, type Source, unreadBytes } from './catch-up.js';
import { areIntact, emptyManifest, indexFolderOf, readManifest, removeUnlisted, writeManifest } from './manifest.js';
import { cutoffsOf, type Retention } from './retention.js';
import { SpanIndex } from './span-index.js';

const ENGINE = { memory_limit: '200MB', threads: '2' };

export interface LiveIndexOptions extends Retention {
  /** Further files and folders to index. They are never written. */
  open?: string[];
  /** The tenant of raw spans that get none otherwise. */
  orgDefault?: string;
  onWarning(message: string): void;
}

/** Keeps a server's index up with its files. The record is the truth: whatever fails, the index is made again from it. */
export class LiveIndex {
  current!: SpanIndex;
  readonly #folder: string;
  /** The index, once it has been compared with the files. */
  #compared: SpanIndex | undefined;
  #pastVersions = 0;

  constructor(
    private readonly appender: Appender,
    private readonly options: LiveIndexOptions,
    private readonly signal: AbortSignal,
  ) {
    this.#folder = indexFolderOf(appender.folder);
  }

  /** Changes whenever an answer may have. */
  get version(): number {
    return this.#pastVersions + this.current.version;
  }

  /** Whether answers may leave out spans that are in the record. */
  get catchingUp(): boolean {
    return this.#compared !== this.current || unreadBytes(this.current) > 0;
  }

  /** The folder must be locked. */
  async start(): Promise<void> {
    rmSync(join(this.#folder, 'spill'), { recursive: true, force: true });
    this.current = await this.#open();
  }

  /** Takes a request that is in the record. It never rejects. */
  async add(spans: readonly OtlpSpan[], { path, position, end }: Appended): Promise<void> {
    const index = this.current;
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
      this.warn(error);
    }
  }

  async close(): Promise<void> {
    if (!this.current.broken) await this.current.save().catch((error) => this.warn(error));
    await this.current.close();
  }

  /** Reads what it lacks of the files as they are now, and saves. A damaged index is opened again first. */
  async catchUp(): Promise<void> {
    const { signal } = this;
    if (signal.aborted) return;
    const old = this.current;
    if (old.broken || !(await old.read(() => areIntact(old.segments.saved)))) {
      old.broken = true;
      this.current = await this.#open(true);
      this.#pastVersions += old.version + 1;
      await old.close();
    }
    const index = this.current;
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

  async #open(thorough = false): Promise<SpanIndex> {
    const folder = this.#folder;
    return SpanIndex.open((await readManifest(folder, thorough)) ?? emptyManifest(), {
      settings: { ...ENGINE, temp_directory: join(folder, 'spill') },
      folder: () => this.makeFolder(),
      commit(manifest) {
        writeManifest(folder, manifest);
        removeUnlisted(folder, manifest.segments);
      },
    });
  }

  makeFolder(): string {
    this.appender.makeFolder();
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return this.#folder;
  }

  warn(error: unknown): void {
    this.options.onWarning(`The index could not be kept up, and will be later: ${(error as Error).message}`);
  }
}
