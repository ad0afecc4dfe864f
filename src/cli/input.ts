import { statSync } from 'node:fs';
import { Spanledger } from '../core/events/attributes.js';
import type { OtlpSpan } from '../core/otlp/read-json.js';
import { findFiles } from '../ledger/files/find.js';
import { type FileProblem, readRequests } from '../ledger/files/read.js';
import { Status } from './command.js';
import type { Terminal } from './terminal.js';

const STDIN = '-';
const MAX_MESSAGES = 100;

/** The spans of a command's files, folders and standard input, and what went wrong in reading them. */
export class Input {
  readonly #paths: string[];
  readonly #terminal: Terminal;
  readonly #orgs: ReadonlySet<unknown> | undefined;
  #errors = 0;

  /** With `orgs`, only those tenants' spans are read. */
  constructor(paths: string[], terminal: Terminal, orgs?: string[]) {
    if (paths.length === 0 && terminal.streams.stdin.isTTY) {
      throw new Error('Name a file or folder, such as .spanledger, or pipe OTLP JSON Lines in');
    }
    this.#paths = paths.length > 0 ? paths : [STDIN];
    this.#terminal = terminal;
    this.#orgs = orgs && new Set(orgs);
  }

  get status(): number {
    return this.#errors > 0 ? Status.trouble : Status.ok;
  }

  /** Calls `onSpan` for every span, repeats too. Reading waits for `afterRequest`, and stops if that gives false. */
  async read(onSpan: (span: OtlpSpan, where: string) => void, afterRequest?: () => Promise<boolean>): Promise<void> {
    const files = await this.#find();
    const piped = this.#paths.includes(STDIN);
    const size = files.reduce((sum, file) => sum + statSync(file).size, 0);
    const options = {
      onBytes: this.#terminal.progress(piped ? undefined : size),
      onProblem: (problem: FileProblem) => this.#report(problem),
    };
    const sources = files.map((name) => ({ name, requests: readRequests(name, options) }));
    const { stdin: stream } = this.#terminal.streams;
    if (piped) sources.push({ name: '<stdin>', requests: readRequests('<stdin>', { ...options, stream }) });
    const empty = new Set(sources.map(({ name }) => name));
    const unmatchedOrgs = new Set(this.#orgs);
    for (const { name, requests } of sources) {
      for await (const { spans, where } of requests) {
        empty.delete(name);
        for (const span of spans) {
          if (this.#orgs) {
            const org = span.attributes[Spanledger.orgId];
            if (!this.#orgs.has(org)) continue;
            unmatchedOrgs.delete(org);
          }
          try {
            onSpan(span, where);
          } catch (error) {
            this.#report({ message: `${where}: span ${span.spanId} could not be read: ${(error as Error).message}` });
          }
        }
        if (afterRequest && !(await afterRequest())) return;
      }
    }
    this.#terminal.endProgress();
    for (const org of unmatchedOrgs) this.#terminal.tell('warning', `--org ${JSON.stringify(org)} matched no span`);
    if (this.#errors === 0) {
      // An export that failed leaves an empty file, which must not pass for a quiet month.
      if (empty.size > 0) this.#terminal.tell('warning', `No spans in ${[...empty].slice(0, 10).join(', ')}`);
      return;
    }
    const shown = this.#errors > MAX_MESSAGES ? ', not all of them shown' : '';
    this.#terminal.tell('error', `The result leaves out what could not be read (${this.#errors} fault(s)${shown})`);
  }

  async #find(): Promise<string[]> {
    const paths = this.#paths.filter((path) => path !== STDIN);
    const { files, skipped } = await findFiles(paths);
    if (skipped.length > 0) {
      const message = `Skipped ${skipped.length} file(s) not named .jsonl, .ndjson, .json or .gz, such as ${skipped[0]}`;
      this.#terminal.tell('warning', message);
    }
    if (files.length === 0 && paths.length > 0) throw new Error(`No trace files in ${paths.join(', ')}`);
    return files;
  }

  #report({ message, torn, fatal }: FileProblem): void {
    if (torn) this.#terminal.tell('warning', `${message}, and was skipped`);
    else if (++this.#errors <= MAX_MESSAGES || fatal) this.#terminal.tell('error', message);
  }
}
