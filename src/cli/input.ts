import { statSync } from 'node:fs';
import type { OtlpSpan } from '../core/otlp/read-json.js';
import { findFiles } from '../ledger/files/find.js';
import { type FileProblem, readRequests } from '../ledger/files/read.js';
import type { Source } from '../ledger/store/catch-up.js';
import type { Reprice } from '../ledger/store/charge.js';
import { readStore } from '../ledger/store/read-store.js';
import type { Snapshot } from '../ledger/store/span-index.js';
import { Status } from './command.js';
import type { Terminal } from './terminal.js';

const STDIN = '-';
const MAX_MESSAGES = 100;

/** A command's files, folders and standard input, and what went wrong in reading them. */
export class Input {
  /** Those that may be a server's data folder. */
  readonly paths: string[];
  /** Whether a folder without trace files is allowed. */
  mayBeEmpty = false;
  /** Whether a query may rest on a server's index, which is not sealed. */
  usesIndex = true;
  readonly #piped: boolean;
  readonly #terminal: Terminal;
  readonly #orgDefault: string | undefined;
  #sources: Promise<Source[]> | undefined;
  #errors = 0;

  constructor(paths: string[], terminal: Terminal, orgDefault?: string) {
    if (paths.length === 0 && terminal.streams.stdin.isTTY) {
      throw new Error('Name a file or folder, such as .spanledger, or pipe OTLP JSON Lines in');
    }
    this.paths = paths.filter((path) => path !== STDIN);
    this.#piped = paths.length === 0 || paths.includes(STDIN);
    this.#terminal = terminal;
    this.#orgDefault = orgDefault;
  }

  get status(): number {
    return this.#errors > 0 ? Status.trouble : Status.ok;
  }

  sources(): Promise<Source[]> {
    this.#sources ??= this.#find();
    return this.#sources;
  }

  /** Answers a query over an index of the input. */
  async query<Answer>(query: (snapshot: Snapshot) => Promise<Answer>, reprice?: Reprice): Promise<Answer> {
    const progress = (bytes: number) => this.#terminal.progress(this.#piped ? undefined : bytes);
    const options = { sources: await this.sources(), folders: this.usesIndex ? this.paths : [], reprice, progress };
    const { answer, problems, empty } = await readStore(options, query);
    for (const problem of problems) this.#report(problem);
    this.#finish(empty);
    return answer;
  }

  /** Calls `onSpan` for every span, repeats too. Reading waits for `afterRequest`, and stops if that gives false. */
  async read(onSpan: (span: OtlpSpan, where: string) => void, afterRequest?: () => Promise<boolean>): Promise<void> {
    const sources = await this.sources();
    const size = sources.reduce((sum, { path, stream }) => sum + (stream ? 0 : statSync(path).size), 0);
    const options = {
      onBytes: this.#terminal.progress(this.#piped ? undefined : size),
      onProblem: (problem: FileProblem) => this.#report(problem),
    };
    const empty = new Set(sources.map(({ path }) => path));
    for (const { path, stream } of sources) {
      for await (const { spans, where } of readRequests(path, { ...options, stream })) {
        empty.delete(path);
        for (const span of spans) {
          try {
            onSpan(span, where);
          } catch (error) {
            this.#report({ message: `${where}: span ${span.spanId} could not be read: ${(error as Error).message}` });
          }
        }
        if (afterRequest && !(await afterRequest())) return;
      }
    }
    this.#finish([...empty]);
  }

  /** A typo must not pass for an empty bill. */
  warnOfUnknown(orgs: Iterable<string>): void {
    for (const org of orgs) this.#terminal.tell('warning', `--org ${JSON.stringify(org)} matched no span`);
  }

  async #find(): Promise<Source[]> {
    const { files, skipped } = await findFiles(this.paths);
    if (skipped.length > 0) {
      const message = `Skipped ${skipped.length} file(s) not named .json, .jsonl, .pb, .gz or the like, such as ${skipped[0]}`;
      this.#terminal.tell('warning', message);
    }
    if (files.length === 0 && this.paths.length > 0 && !this.mayBeEmpty)
      throw new Error(`No trace files in ${this.paths.join(', ')}`);
    const sources: Source[] = files.map((path) => ({ path }));
    if (this.#piped) sources.push({ path: '<stdin>', stream: this.#terminal.streams.stdin });
    return sources.map((source) => ({ ...source, orgDefault: this.#orgDefault }));
  }

  #report({ message, torn, fatal }: FileProblem): void {
    if (torn) this.#terminal.tell('warning', `${message}, and was skipped`);
    else if (++this.#errors <= MAX_MESSAGES || fatal) this.#terminal.tell('error', message);
  }

  #finish(empty: string[]): void {
    this.#terminal.endProgress();
    if (this.#errors > 0) {
      const count =
        this.#errors < MAX_MESSAGES ? `${this.#errors} fault(s)` : `${this.#errors} faults or more, not all shown`;
      this.#terminal.tell('error', `The result leaves out what could not be read (${count})`);
    } else if (empty.length > 0) {
      // An export that failed leaves an empty file, which must not pass for a quiet month.
      this.#terminal.tell('warning', `No spans in ${empty.slice(0, 10).join(', ')}`);
    }
  }
}
