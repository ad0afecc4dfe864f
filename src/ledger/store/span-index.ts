import pLimit from 'p-limit';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { stampOf } from '../files/stamp.js';
import { Database } from './database.js';
import { type IndexedFile, noteSpan } from './indexed-file.js';
import type { Manifest } from './manifest.js';
import { type Outline, outlineOf, type Reading } from './outline.js';
import { SEGMENT_SPANS, Segments } from './segments.js';
import { addToTraces, removeFromTraces } from './trace-table.js';

/** Spans enter the tables this many at a time, or when a query comes. */
const BATCH_SPANS = 10_000;

export interface IndexOptions extends Pick<Reading, 'reprice'> {
  /** DuckDB's. */
  settings: Record<string, string>;
  /** Where segments go. It is asked for only when there is one to write. */
  folder(): string;
  /** Keeps the list of what has been saved. Without it, the index lasts only until it is closed. */
  commit?(manifest: Manifest): void;
}

/** What a query may use. It sees one state of the index, with every span that was added before. */
export interface Snapshot {
  database: Database;
  files: ReadonlyMap<string, IndexedFile>;
  /** The Parquet files that the tables are read from. */
  paths: string[];
  /** The columns of `calls` that may hold a value. */
  callColumns(): Promise<ReadonlySet<string>>;
}

/** The index of some files: each span once, in tables. One thing is done to them at a time. */
export class SpanIndex {
  /** By absolute path. */
  readonly files: Map<string, IndexedFile>;
  /** Rises with every change. */
  version = 0;
  /** A change failed halfway, so the tables cannot be trusted. */
  broken = false;
  readonly #inTurn = pLimit(1);
  #arrived = new Map<string, Outline[]>();
  #arrivedSpans = 0;
  #savedVersion = 0;
  #hasRemoved = false;
  #lastFileId: number;

  private constructor(
    private readonly database: Database,
    readonly segments: Segments,
    files: IndexedFile[],
    readonly options: IndexOptions,
  ) {
    this.files = new Map(files.map((file) => [file.path, file]));
    this.#lastFileId = files.reduce((most, { id }) => Math.max(most, id), 0);
  }

  static async open({ files, segments: saved }: Manifest, options: IndexOptions): Promise<SpanIndex> {
    const database = await Database.open(options.settings);
    const segments = new Segments(database, saved);
    await segments.create().catch((error) => {
      database.close();
      throw error;
    });
    return new SpanIndex(database, segments, files, options);
  }

  /** Whether so much waits to be saved that no more should be added. */
  get isFull(): boolean {
    return this.#arrivedSpans + this.segments.recentSpans >= 2 * SEGMENT_SPANS;
  }

  fileAt(path: string, orgDefault?: string): IndexedFile {
    const known = this.files.get(path);
    const file = known ?? { id: ++this.#lastFileId, path, orgDefault, size: 0, done: 0, next: 0, problems: [] };
    this.files.set(path, file);
    return file;
  }

  /** Takes a request's spans, repeats too. Await `keepUp` now and then. */
  add(spans: readonly OtlpSpan[], file: IndexedFile, position: number): void {
    const reading = { file: file.id, position, orgDefault: file.orgDefault, reprice: this.options.reprice };
    for (const span of spans) {
      const outline = outlineOf(span, reading);
      noteSpan(file, outline);
      if (!this.#arrived.get(span.traceId)?.push(outline)) this.#arrived.set(span.traceId, [outline]);
    }
    this.#arrivedSpans += spans.length;
    this.version++;
  }

  /** Does the work that keeps memory bounded, if any is due. */
  async keepUp(): Promise<void> {
    if (this.#arrivedSpans < BATCH_SPANS) return;
    await this.#inTurn(async () => {
      if (this.#arrivedSpans >= BATCH_SPANS) await this.#enterArrived();
      if (this.segments.recentSpans >= SEGMENT_SPANS) await this.#save();
    });
  }

  /** Takes out all that came from a file. */
  remove(file: IndexedFile): Promise<void> {
    return this.#inTurn(async () => {
      this.files.delete(file.path);
      await this.#enterArrived();
      await this.#change(() => removeFromTraces(this.database, this.segments, file.id));
      this.#hasRemoved = true;
      this.version++;
    });
  }

  read<Answer>(query: (snapshot: Snapshot) => Promise<Answer>): Promise<Answer> {
    return this.#inTurn(async () => {
      await this.#enterArrived();
      const paths = this.segments.saved.flatMap(({ files }) => files.map(({ path }) => path));
      return query({
        database: this.database,
        files: this.files,
        paths,
        callColumns: () => this.segments.callColumns(),
      });
    });
  }

  /** Afterwards no byte of a removed file's spans is in the index's files. */
  async save(): Promise<void> {
    if (this.version !== this.#savedVersion) await this.#inTurn(() => this.#save());
  }

  close(): Promise<void> {
    return this.#inTurn(() => {
      this.broken = true;
      this.database.close();
    });
  }

  async #save(): Promise<void> {
    const { folder, commit } = this.options;
    // Spans go on arriving, so the files' progress is taken in the same moment as the spans that it covers.
    const { version } = this;
    const files = structuredClone([...this.files.values()]);
    await this.#enterArrived();
    for (const file of commit ? files : []) {
      if (file.next > (file.stamp?.size ?? 0)) {
        file.stamp = await stampOf(file.path).catch(() => file.stamp);
        this.fileAt(file.path).stamp = file.stamp;
      }
    }
    await this.segments.save(
      folder(),
      (segments) => commit?.({ files, segments }),
      this.#hasRemoved && commit !== undefined,
    );
    this.#hasRemoved = false;
    this.#savedVersion = version;
  }

  #enterArrived(): Promise<void> {
    const arrived = this.#arrived;
    [this.#arrived, this.#arrivedSpans] = [new Map(), 0];
    return this.#change(async () => {
      if (arrived.size > 0) await addToTraces(this.database, this.segments, arrived);
    });
  }

  async #change(work: () => Promise<void>): Promise<void> {
    if (this.broken) throw new Error('The index is being opened again');
    await work().catch((error) => {
      this.broken = true;
      throw error;
    });
  }
}
