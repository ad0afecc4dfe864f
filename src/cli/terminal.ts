import type { Readable, Writable } from 'node:stream';
import stringWidth from 'string-width';
import yoctoSpinner, { type Spinner } from 'yocto-spinner';
import { printable } from '../ledger/safe-text.js';

export interface Streams {
  stdin: Readable & { isTTY?: boolean };
  stdout: Writable;
  stderr: Writable & { isTTY?: boolean };
}

const MAX_CELL_LENGTH = 300;
/** Printable ASCII, without the bar. */
const PLAIN = /^[ -{}~]*$/;
const PROGRESS_DELAY_MILLIS = 500;

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2).split('\n').map(printable).join('\n')}\n`;
}

/**
 * A Markdown table. `textColumns` are aligned left, and the rest right; a number means so many first ones. It is laid
 * out here because markdown-table keeps several arrays for each cell, which took seconds for a large report.
 */
export function tableText(rows: string[][], textColumns: number | ((column: number) => boolean)): string {
  const isText = typeof textColumns === 'number' ? (column: number) => column < textColumns : textColumns;
  const columns = (rows[0] ?? []).map((_, index) => {
    let cells = rows.map((row) => row[index] ?? '');
    const isPlain = cells.every((cell) => cell.length <= MAX_CELL_LENGTH && PLAIN.test(cell));
    if (!isPlain) cells = cells.map(safeCell);
    const widthOf = (cell: string): number => (isPlain || PLAIN.test(cell) ? cell.length : stringWidth(cell));
    const width = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 2);
    const gaps = Array.from({ length: width + 1 }, (_, length) => ' '.repeat(length));
    const rule = isText(index) ? ':'.padEnd(width, '-') : ':'.padStart(width, '-');
    function padded(row: number): string {
      const cell = cells[row] as string;
      return isText(index) ? cell + gaps[width - widthOf(cell)] : gaps[width - widthOf(cell)] + cell;
    }
    return { rule, padded };
  });
  const lines = rows.map((_, row) => columns.map(({ padded }) => padded(row)).join(' | '));
  lines.splice(1, 0, columns.map(({ rule }) => rule).join(' | '));
  return `| ${lines.join(' |\n| ')} |\n`;
}

function safeCell(cell: string): string {
  // One long name would pad every row.
  const cut = cell.length > MAX_CELL_LENGTH ? `${cell.slice(0, MAX_CELL_LENGTH)}…` : cell;
  return printable(cut).replaceAll('|', '\\|');
}

/** A command's streams: results go to standard output, and messages and progress to standard error. */
export class Terminal {
  readonly streams: Streams;
  #spinner: Spinner | undefined;

  constructor(streams: Streams) {
    this.streams = streams;
    // `write` learns of failures from its callback; without a listener they would also crash the process.
    for (const stream of [streams.stdout, streams.stderr]) stream.on('error', () => {});
  }

  /** Resolves to false once the reader has gone, as `head` does. */
  write(text: string | Buffer): Promise<boolean> {
    if ('isTTY' in this.streams.stdout) this.endProgress();
    return new Promise((resolve, reject) => {
      this.streams.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
        if (!error || error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') resolve(!error);
        else reject(new Error(`The output could not be written: ${error.message}`));
      });
    });
  }

  tell(level: 'warning' | 'error', message: string): void {
    this.#spinner?.clear();
    this.streams.stderr.write(`${level}: ${printable(message)}\n`);
  }

  /** Returns a counter of bytes read, which shows progress on a terminal once the work has taken a while. */
  progress(totalBytes?: number): (bytes: number) => void {
    const start = performance.now();
    let read = 0;
    return (bytes) => {
      read += bytes;
      if (!this.streams.stderr.isTTY || performance.now() - start < PROGRESS_DELAY_MILLIS) return;
      const share = totalBytes ? ` (${Math.min(100, Math.floor((100 * read) / totalBytes))}%)` : '';
      const text = `Read ${Math.round(read / 2 ** 20)} MiB${share}`;
      this.#spinner ??= yoctoSpinner({ stream: this.streams.stderr, text }).start();
      this.#spinner.text = text;
    };
  }

  endProgress(): void {
    this.#spinner?.stop();
    this.#spinner = undefined;
  }
}
