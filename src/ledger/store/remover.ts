import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { carryOutPlans } from '../audit/erasure.js';
import { dayOf } from '../audit/seals/entries.js';
import type { LiveSeals } from '../audit/seals/live-seals.js';
import { beginRemoval, type Removal } from '../audit/seals/removal.js';
import type { Appender } from '../files/appender.js';
import type { SpanEdit } from '../files/edit-spans.js';
import { isRecordFile } from '../files/rewrite.js';
import type { IndexedFile } from './indexed-file.js';
import type { LiveIndex } from './live-index.js';
import { cutoffsOf, expire, isDue, type Retention } from './retention.js';

/** Takes spans and content out of a server's record, for retention and erasure. The seals and the index follow. */
export class Remover {
  constructor(
    private readonly appender: Appender,
    private readonly seals: LiveSeals,
    private readonly index: LiveIndex,
    private readonly options: Retention & { onWarning(message: string): void },
    private readonly signal: AbortSignal,
  ) {}

  async expire(): Promise<void> {
    const cutoffs = cutoffsOf(this.options);
    const dueFiles = () => this.#recordFiles().filter((file) => isDue(file, cutoffs));
    if (dueFiles().length === 0 || this.signal.aborted) return;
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
    this.index.current.version++;
  }

  erase(): Promise<void> {
    return carryOutPlans(this.seals, this.signal, async (notice, edit) => {
      await this.index.catchUp();
      await this.seals.ready();
      this.appender.close();
      const files = this.#recordFiles();
      await this.#rewrite(files, edit, await beginRemoval(this.seals, notice.job, notice));
    });
  }

  async #rewrite(files: IndexedFile[], edit: SpanEdit, removal: Removal): Promise<void> {
    for (const { path } of files) {
      this.signal.throwIfAborted();
      const { changed, unreadable } = await removal.rewrite(path, edit);
      if (unreadable > 0) this.options.onWarning(`${path} was rewritten without ${unreadable} damaged part(s)`);
      if (changed) await this.index.catchUp();
    }
    await removal.finish();
    await this.index.catchUp();
  }

  #recordFiles(): IndexedFile[] {
    return [...this.index.current.files.values()].filter(
      ({ path }) => dirname(path) === this.appender.folder && isRecordFile(path),
    );
  }
}
